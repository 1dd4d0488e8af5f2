apiVersion: v1
kind: Pod
metadata: {name: solo, labels: {app: solo, tier: front}}
spec:
  terminationGracePeriodSeconds: 0
  containers:
  - name: main
    image: nginx:1.27
    resources: {limits: {cpu: 1000m, memory: 0.5Gi}}
