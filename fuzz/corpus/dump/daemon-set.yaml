apiVersion: v1
items:
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      batch.kubernetes.io/job-completion-index: "1"
      example.com/ip: 10.0.0.1
    creationTimestamp: "2025-03-11T10:00:00Z"
    labels:
      app: db
      example.com/index: "1"
    name: db-1
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: DaemonSet
      name: db
      uid: o
    resourceVersion: "101"
    uid: uid-1
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchFields:
            - key: metadata.name
              operator: In
              values:
              - node-1
    containers:
    - image: db:1
      name: c
      volumeMounts:
      - mountPath: /t
        name: kube-api-access-x1
    nodeName: node-1
    schedulerName: other
    volumes:
    - name: kube-api-access-x1
      projected: {}
    - name: data
      persistentVolumeClaim:
        claimName: data
  status:
    conditions:
    - lastTransitionTime: "2025-03-11T10:00:09Z"
      status: "True"
      type: Ready
    containerStatuses:
    - containerID: containerd://111
      name: c
      restartCount: 1
    phase: Running
    startTime: "2025-03-11T10:00:01Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      batch.kubernetes.io/job-completion-index: "2"
      example.com/ip: 10.0.0.2
    creationTimestamp: "2025-03-12T10:00:00Z"
    labels:
      app: db
      example.com/index: "2"
    name: db-2
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: DaemonSet
      name: db
      uid: o
    resourceVersion: "102"
    uid: uid-2
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchFields:
            - key: metadata.name
              operator: In
              values:
              - node-2
    containers:
    - image: db:1
      name: c
      volumeMounts:
      - mountPath: /t
        name: kube-api-access-x2
    nodeName: node-2
    schedulerName: other
    volumes:
    - name: kube-api-access-x2
      projected: {}
    - name: data
      persistentVolumeClaim:
        claimName: data
  status:
    conditions:
    - lastTransitionTime: "2025-03-12T10:00:09Z"
      status: "True"
      type: Ready
    containerStatuses:
    - containerID: containerd://222
      name: c
      restartCount: 2
    phase: Running
    startTime: "2025-03-12T10:00:01Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      batch.kubernetes.io/job-completion-index: "3"
      example.com/ip: 10.0.0.3
    creationTimestamp: "2025-03-13T10:00:00Z"
    labels:
      app: db
      example.com/index: "3"
    name: db-3
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: DaemonSet
      name: db
      uid: o
    resourceVersion: "103"
    uid: uid-3
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchFields:
            - key: metadata.name
              operator: In
              values:
              - node-3
    containers:
    - image: db:1
      name: c
      volumeMounts:
      - mountPath: /t
        name: kube-api-access-x3
    nodeName: node-3
    schedulerName: other
    volumes:
    - name: kube-api-access-x3
      projected: {}
    - name: data
      persistentVolumeClaim:
        claimName: data
  status:
    conditions:
    - lastTransitionTime: "2025-03-13T10:00:09Z"
      status: "True"
      type: Ready
    containerStatuses:
    - containerID: containerd://333
      name: c
      restartCount: 3
    phase: Running
    startTime: "2025-03-13T10:00:01Z"
kind: List
