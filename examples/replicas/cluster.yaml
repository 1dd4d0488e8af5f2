apiVersion: stowage.dev/v1alpha1
kind: NodePool
metadata: {name: default-pool}
spec:
  machineType: n1-standard-1
  zones: [asia-northeast1-a]
  minNodes: 3
  maxNodes: 3
  systemRequests: {cpu: 200m}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: orders}
spec:
  replicas: 3
  selector: {matchLabels: {app: orders}}
  template:
    metadata: {labels: {app: orders}}
    spec:
      containers:
      - name: orders
        image: nginx:1.27
