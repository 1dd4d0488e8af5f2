# The Deployment of spot-week/, with one annotation more. Give it after that folder.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 40
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web}
      annotations: {stowage.dev/weights: ratio}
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
