apiVersion: v1
kind: Node
metadata:
  name: worker
  labels: {kubernetes.io/hostname: worker, node-role.kubernetes.io/worker: ""}
spec:
  taints: [{key: reserved, effect: NoSchedule}]
status:
  capacity: {cpu: "4", memory: 8Gi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
  addresses: [{type: InternalIP, address: 10.0.0.7}]
  nodeInfo: {kubeletVersion: v1.34.3, osImage: Linux, kernelVersion: "6.1", containerRuntimeVersion: "containerd://2"}
