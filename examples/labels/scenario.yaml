apiVersion: stowage.dev/v1alpha1
kind: Scenario
metadata: {name: labels}
spec:
  steps:
  # The cloud has labelled its nodes already, but none says disktype.
  - wait: 1m
  - expect: {nodes: "kubernetes.io/os=linux,eks.amazonaws.com/nodegroup=standard-workers", count: 2}
  - expect: {pods: app=nginx, phase: Pending, count: 1}

  - {label: zone/ap-northeast-1d, with: {disktype: ssd}}
  - wait: 1m
  - expect: {pods: app=nginx, phase: Running, onNodes: disktype=ssd, count: 1}

  # A selector counts when the pod is scheduled, and never again.
  - {label: zone/ap-northeast-1d, with: disktype-}
  - wait: 10m
  - expect: {pods: app=nginx, phase: Running, count: 1}
