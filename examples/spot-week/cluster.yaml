apiVersion: stowage.dev/v1alpha1
kind: NodePool
metadata: {name: pool-1}
spec: {machineType: n1-standard-2, zones: [asia-northeast1-a], minNodes: 5, maxNodes: 30}
---
apiVersion: stowage.dev/v1alpha1
kind: NodePool
metadata: {name: pool-pe}
spec: {machineType: n1-standard-2, zones: [asia-northeast1-a], minNodes: 5, maxNodes: 30, spot: true}
---
# Four pods fill a node. The weights are scores, as in stock Kubernetes, until ../spot-week.order.yaml or
# ../spot-week.ratio.yaml is laid over this.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 40
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 1
            preference: {matchExpressions: [{key: cloud.google.com/gke-nodepool, operator: In, values: [pool-1]}]}
          - weight: 3
            preference: {matchExpressions: [{key: cloud.google.com/gke-nodepool, operator: In, values: [pool-pe]}]}
      containers:
      - name: web
        image: nginx:1.27
        resources: {requests: {cpu: 400m, memory: 512Mi}}
---
# At 50% of 400m, a pod serves 0.2 cores of the load: 40 pods at night and 120 at the peak.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 40
  maxReplicas: 120
  metrics:
  - type: Resource
    resource:
      name: cpu
      target: {type: Utilization, averageUtilization: 50}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  maxUnavailable: 10%
