apiVersion: stowage.dev/v1alpha1
kind: NodePool
metadata: {name: standard-workers}
spec:
  machineType: t3.medium
  zones: [ap-northeast-1c, ap-northeast-1d]
  minNodes: 1  # for each zone
  maxNodes: 1
  systemRequests: {cpu: 150m}
---
apiVersion: v1
kind: Pod
metadata: {name: nginx, labels: {app: nginx}}
spec:
  nodeSelector: {disktype: ssd}
  containers: [{name: nginx, image: "nginx:1.27"}]
