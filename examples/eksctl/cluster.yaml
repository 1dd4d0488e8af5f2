apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: us-east-1}
availabilityZones: [us-east-1a, us-east-1b]
managedNodeGroups:
- {name: general, instanceType: m6i.large, minSize: 2, maxSize: 6, desiredCapacity: 3}
- name: batch
  instanceType: c6i.2xlarge
  minSize: 0
  maxSize: 4
  labels: {role: batch}
  taints: [{key: role, value: batch, effect: NoSchedule}]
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
        image: example.com/web:1.0
        resources: {requests: {cpu: 700m, memory: 1Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: encoder}
spec:
  replicas: 4
  selector: {matchLabels: {app: encoder}}
  template:
    metadata: {labels: {app: encoder}}
    spec:
      nodeSelector: {role: batch}
      tolerations: [{key: role, value: batch}]
      containers:
      - name: encoder
        image: example.com/encoder:1.0
        resources: {requests: {cpu: "3", memory: 4Gi}}
