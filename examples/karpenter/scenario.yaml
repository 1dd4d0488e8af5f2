apiVersion: stowage.dev/v1alpha1
kind: Scenario
metadata: {name: karpenter}
spec:
  steps:
  - wait: 5m
  - expect: {pods: app=web, onNodes: karpenter.sh/capacity-type=on-demand, count: 3}
  - expect: {pods: app=web, onNodes: karpenter.sh/capacity-type=spot, count: 9}
