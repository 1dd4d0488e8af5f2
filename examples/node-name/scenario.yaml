apiVersion: stowage.dev/v1alpha1
kind: Scenario
metadata: {name: node-name}
spec:
  steps:
  - cordon: node/worker-1

  # The scheduler keeps off a cordoned node. A pod with a nodeName never meets the scheduler.
  - {scale: deployment/web, replicas: 2}
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: pinned, labels: {app: pinned}}
      spec:
        nodeName: worker-1
        containers: [{name: nginx, image: "nginx:1.27"}]
  - wait: 1m
  - expect: {pods: app=web, phase: Running, onNodes: kubernetes.io/hostname=worker-2, count: 2}
  - expect: {pods: app=pinned, phase: Running, onNodes: kubernetes.io/hostname=worker-1, count: 1}

  # On a stopped node there is no kubelet to start it.
  - stop: node/worker-1
  - wait: 2m
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: late, labels: {app: late}}
      spec:
        nodeName: worker-1
        containers: [{name: nginx, image: "nginx:1.27"}]
  - wait: 1m
  - expect: {pods: app=late, phase: Pending, count: 1}
