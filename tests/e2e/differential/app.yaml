apiVersion: apps/v1
kind: Deployment
metadata: {name: app, labels: {app: app}}
spec:
  replicas: 2
  selector: {matchLabels: {app: app}}
  strategy: {type: Recreate}
  template:
    metadata: {labels: {app: app}}
    spec:
      containers:
      - name: main
        image: nginx:1.27
        env: [{name: A, value: "1"}, {name: B, value: "2"}]
        ports: [{containerPort: 80, name: http}]
        resources: {requests: {cpu: 0.5, memory: 1.5Gi}}
        readinessProbe: {httpGet: {port: http}}
        volumeMounts: [{name: scratch, mountPath: /scratch}]
      - {name: side, image: busybox}
      volumes: [{name: scratch, emptyDir: {}}]
---
apiVersion: v1
kind: Service
metadata: {name: app, labels: {app: app}}
spec:
  clusterIP: 10.96.0.20
  selector: {app: app}
  ports: [{name: http, port: 80, targetPort: http}, {name: dns, port: 53, protocol: UDP}]
