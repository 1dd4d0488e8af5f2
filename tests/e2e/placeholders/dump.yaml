apiVersion: stowage.dev/v1alpha1
kind: NodePool
metadata: {name: spot}
spec:
  machineType: e2-standard-2
  zones: [us-central1-a]
  maxNodes: 10
  spot: true
  systemRequests: {cpu: 200m, memory: 300Mi}
---
apiVersion: v1
kind: Node
metadata:
  name: worker-1
  labels: {stowage.dev/pool: spot, topology.kubernetes.io/zone: us-central1-a}
status:
  allocatable: {cpu: 1930m, memory: 6Gi, pods: 110}
---
apiVersion: v1
kind: Pod
metadata: {name: web-6b8f7c9d4-x2x4z}
spec:
  containers:
  - {name: web, image: nginx, resources: {requests: {cpu: 3}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - {name: web, image: nginx, resources: {requests: {cpu: 500m, memory: 512Mi}}}
