apiVersion: stowage.dev/v1alpha1
kind: NodePool
metadata: {name: spot}
spec:
  machineType: e2-standard-4
  zones: [us-central1-a]
  minNodes: 1
  maxNodes: 10
  spot: true
  interruptionsPerDay: 0.2
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 6
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: web
        image: nginx:1.27
        resources: {requests: {cpu: 500m, memory: 512Mi}}
---
# At 60% of 500m, a pod serves 0.3 cores of the load.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 4
  maxReplicas: 60
  metrics:
  - type: Resource
    resource:
      name: cpu
      target: {type: Utilization, averageUtilization: 60}
