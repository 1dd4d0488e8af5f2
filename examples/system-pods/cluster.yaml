# Three nodes that run nothing but Kubernetes' own pods.
apiVersion: stowage.dev/v1alpha1
kind: NodePool
metadata: {name: default-pool}
spec:
  machineType: n1-standard-1
  zones: [asia-northeast1-a, asia-northeast1-b, asia-northeast1-c]
  minNodes: 0
  maxNodes: 1
---
apiVersion: v1
kind: Node
metadata:
  name: a
  labels: {kubernetes.io/hostname: a, stowage.dev/pool: default-pool, topology.kubernetes.io/zone: asia-northeast1-a}
status:
  allocatable: {cpu: 940m, memory: 2702252Ki, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata:
  name: b
  labels: {kubernetes.io/hostname: b, stowage.dev/pool: default-pool, topology.kubernetes.io/zone: asia-northeast1-b}
status:
  allocatable: {cpu: 940m, memory: 2702252Ki, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata:
  name: c
  labels: {kubernetes.io/hostname: c, stowage.dev/pool: default-pool, topology.kubernetes.io/zone: asia-northeast1-c}
status:
  allocatable: {cpu: 940m, memory: 2702252Ki, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: fluentd, namespace: kube-system}
spec:
  selector: {matchLabels: {app: fluentd}}
  template:
    metadata: {labels: {app: fluentd}}
    spec:
      containers:
      - name: fluentd
        image: fluentd
        resources: {requests: {cpu: 100m}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: monitor, namespace: kube-system}
spec:
  selector: {matchLabels: {app: monitor}}
  template:
    metadata: {labels: {app: monitor}}
    spec:
      containers:
      - name: monitor
        image: monitor
        resources: {requests: {cpu: 1m}}
---
apiVersion: v1
kind: List
items:
- <<: &pod
    apiVersion: v1
    kind: Pod
    status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
  metadata:
    name: kube-proxy-a
    namespace: kube-system
    labels: {k8s-app: kube-proxy}
    annotations: {kubernetes.io/config.mirror: a}
  spec: {nodeName: a, containers: [{name: main, image: kube-proxy, resources: {requests: {cpu: 100m}}}]}
- <<: *pod
  metadata:
    name: kube-dns-a
    namespace: kube-system
    labels: {k8s-app: kube-dns}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: kube-dns, uid: kube-dns, controller: true}]
  spec: {nodeName: a, containers: [{name: main, image: kube-dns, resources: {requests: {cpu: 260m}}}]}
- <<: *pod
  metadata:
    name: dns-autoscaler-a
    namespace: kube-system
    labels: {k8s-app: dns-autoscaler}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: dns-autoscaler, uid: dns-autoscaler, controller: true}]
  spec: {nodeName: a, containers: [{name: main, image: dns-autoscaler, resources: {requests: {cpu: 20m}}}]}
- <<: *pod
  metadata:
    name: kube-proxy-b
    namespace: kube-system
    labels: {k8s-app: kube-proxy}
    annotations: {kubernetes.io/config.mirror: b}
  spec: {nodeName: b, containers: [{name: main, image: kube-proxy, resources: {requests: {cpu: 100m}}}]}
- <<: *pod
  metadata:
    name: kube-dns-b
    namespace: kube-system
    labels: {k8s-app: kube-dns}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: kube-dns, uid: kube-dns, controller: true}]
  spec: {nodeName: b, containers: [{name: main, image: kube-dns, resources: {requests: {cpu: 260m}}}]}
- <<: *pod
  metadata:
    name: heapster-b
    namespace: kube-system
    labels: {k8s-app: heapster}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: heapster, uid: heapster, controller: true}]
  spec: {nodeName: b, containers: [{name: main, image: heapster, resources: {requests: {cpu: 73m}}}]}
- <<: *pod
  metadata:
    name: kube-proxy-c
    namespace: kube-system
    labels: {k8s-app: kube-proxy}
    annotations: {kubernetes.io/config.mirror: c}
  spec: {nodeName: c, containers: [{name: main, image: kube-proxy, resources: {requests: {cpu: 100m}}}]}
- <<: *pod
  metadata:
    name: metrics-server-c
    namespace: kube-system
    labels: {k8s-app: metrics-server}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: metrics-server, uid: metrics-server, controller: true}]
  spec: {nodeName: c, containers: [{name: main, image: metrics-server, resources: {requests: {cpu: 88m}}}]}
