apiVersion: stowage.dev/v1alpha1
kind: NodePool
metadata: {name: default-pool}
spec:
  machineType: n1-standard-1
  zones: [asia-northeast1-a, asia-northeast1-b, asia-northeast1-c]
  minNodes: 1  # for each zone
  maxNodes: 1
  systemRequests: {cpu: 200m}
---
apiVersion: stowage.dev/v1alpha1
kind: NodePool
metadata: {name: pool-1}
spec:
  machineType: n1-standard-2
  zones: [asia-northeast1-a, asia-northeast1-b, asia-northeast1-c]
  minNodes: 0
  maxNodes: 3
  spot: true
  systemRequests: {cpu: 200m}
