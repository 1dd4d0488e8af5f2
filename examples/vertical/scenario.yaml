apiVersion: stowage.dev/v1alpha1
kind: Scenario
metadata: {name: vertical}
spec:
  steps:
  - {load: deployment/api, cpu: 6, memory: 4Gi}

  # The pods are replaced one at a time by larger ones, which need a second node.
  - wait: 1h
  - expect: {pods: app=api, phase: Running, count: 4}
  - expect: {nodes: stowage.dev/pool=general, count: 2}
