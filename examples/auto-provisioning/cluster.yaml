# Run it with --node-autoprovisioning-enabled. Without that flag, `cache` and `trainer` stay Pending.
apiVersion: stowage.dev/v1alpha1
kind: NodePool
metadata: {name: general}
spec:
  machineType: e2-standard-2
  zones: [us-central1-a]
  minNodes: 1
  maxNodes: 5
  systemRequests: {cpu: 200m, memory: 300Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: web
        image: example.com/web:1.0
        resources: {requests: {cpu: 500m, memory: 512Mi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cache}
spec:
  replicas: 1
  selector: {matchLabels: {app: cache}}
  template:
    metadata: {labels: {app: cache}}
    spec:
      containers:
      - name: cache
        image: example.com/cache:1.0
        resources: {requests: {cpu: "2", memory: 40Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: trainer}
spec:
  replicas: 1
  selector: {matchLabels: {app: trainer}}
  template:
    metadata: {labels: {app: trainer}}
    spec:
      containers:
      - name: trainer
        image: example.com/trainer:1.0
        resources: {requests: {cpu: "3", memory: 12Gi}, limits: {nvidia.com/gpu: 1}}
