# One pool that starts empty, and the class of its disks.
apiVersion: stowage.dev/v1alpha1
kind: NodePool
metadata: {name: general}
spec:
  machineType: e2-standard-2
  zones: [us-central1-a, us-central1-b]
  minNodes: 0  # for each zone
  maxNodes: 5
  systemRequests: {cpu: 200m, memory: 300Mi}  # stands in for kube-proxy and the cloud's agents
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: standard-rwo
  annotations: {storageclass.kubernetes.io/is-default-class: "true"}
provisioner: pd.csi.storage.gke.io
volumeBindingMode: WaitForFirstConsumer
