apiVersion: cloud.google.com/v1
kind: ComputeClass
metadata: {name: batch}
spec:
  nodePoolAutoCreation: {enabled: true}
  priorities:
  - {machineFamily: n2d, spot: true}
  - {machineFamily: n2, minCores: 8}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker}
spec:
  replicas: 2
  selector: {matchLabels: {app: worker}}
  template:
    metadata: {labels: {app: worker}}
    spec:
      nodeSelector: {cloud.google.com/compute-class: batch}
      containers:
      - name: worker
        image: example.com/worker:1.0
        resources: {requests: {cpu: "3", memory: 8Gi}}
