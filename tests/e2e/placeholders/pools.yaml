apiVersion: stowage.dev/v1alpha1
kind: NodePool
metadata: {name: spot}
spec:
  machineType: e2-standard-2
  zones: [us-central1-a]
  maxNodes: 10
  spot: true
  systemRequests: {cpu: 200m, memory: 300Mi}
