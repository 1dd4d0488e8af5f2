apiVersion: v1
kind: Node
metadata:
  name: ssd-1
  labels: {kubernetes.io/hostname: ssd-1, disktype: ssd}
status:
  allocatable: {cpu: "2", memory: 4Gi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata:
  name: ssd-2
  labels: {kubernetes.io/hostname: ssd-2, disktype: ssd, gpu: t4}
status:
  allocatable: {cpu: "2", memory: 4Gi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata:
  name: hdd-1
  labels: {kubernetes.io/hostname: hdd-1, disktype: hdd}
status:
  allocatable: {cpu: "2", memory: 4Gi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
