apiVersion: stowage.dev/v1alpha1
kind: Scenario
metadata: {name: affinity}
spec:
  steps:
  - wait: 1m
  - expect: {pods: app=db, phase: Running, onNodes: disktype=ssd, count: 1}
  - expect: {pods: app=trainer, phase: Running, onNodes: gpu=t4, count: 2}
  - expect: {pods: app=archive, phase: Running, onNodes: disktype=hdd, count: 2}
  - expect: {pods: app=cache, phase: Running, onNodes: disktype=ssd, count: 2}
  - expect: {pods: app=web, phase: Running, onNodes: kubernetes.io/hostname=hdd-1, count: 1}

  # One to a node, and there are three nodes.
  - {scale: deployment/web, replicas: 4}
  - wait: 1m
  - expect: {pods: app=web, phase: Running, count: 3}
  - expect: {pods: app=web, phase: Pending, count: 1}
