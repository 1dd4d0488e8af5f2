# One object of each typed kind, with its typed fields away from their defaults.
{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {team: a}}}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 9, preemptionPolicy: Never}
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: kata}
handler: kata
overhead: {podFixed: {cpu: 250m}}
scheduling: {nodeSelector: {vm: "yes"}, tolerations: [{key: vm, operator: Exists}]}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: ssd, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
provisioner: ebs.csi.aws.com
volumeBindingMode: WaitForFirstConsumer
reclaimPolicy: Retain
allowedTopologies: [{matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [a]}]}]
---
apiVersion: stowage.dev/v1alpha1
kind: NodePool
metadata: {name: main}
spec: {machineType: e2-medium, zones: [a, b], minNodes: 0, maxNodes: 3, initialNodes: 1, spot: true, labels: {a: b},
       taints: [{key: k, effect: NoSchedule}], diskSize: 50Gi, maxPods: 30, gpus: 1, systemRequests: {cpu: 200m},
       pricePerHour: 0.02, provisionTime: 90s, priority: 4}
---
apiVersion: v1
kind: Node
metadata: {name: n1, labels: {stowage.dev/pool: main}}
spec: {unschedulable: true, providerID: "test://n1", taints: [{key: k, value: v, effect: NoExecute}]}
status: {capacity: {cpu: 4, memory: 8Gi, pods: 110}, images: [{names: ["app:1"], sizeBytes: 99}]}
---
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata: {name: n1}
spec: {drivers: [{name: ebs.csi.aws.com, nodeID: n1, allocatable: {count: 25}, topologyKeys: [zone]}]}
---
{apiVersion: v1, kind: LimitRange, metadata: {name: l, namespace: shop}, spec: {limits: [{type: Container, max: {cpu: 2}}]}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web, namespace: shop}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 9
  metrics: [{type: ContainerResource, containerResource: {name: memory, container: web, target: {type: AverageValue, averageValue: 1Gi}}}]
  behavior: {scaleDown: {selectPolicy: Min, tolerance: 0.05, policies: [{type: Pods, value: 2, periodSeconds: 60}]}}
status: {currentReplicas: 2, desiredReplicas: 2, currentMetrics: [{type: ""}], conditions: [{type: AbleToScale, status: "True"}]}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: q, namespace: shop}, spec: {hard: {pods: 9}, scopes: [BestEffort]}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: disk}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 5Gi}
  storageClassName: ssd
  csi: {driver: ebs.csi.aws.com, volumeHandle: vol-1}
  claimRef: {namespace: default, name: data}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]}}
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, annotations: {volume.kubernetes.io/selected-node: n1}}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: ssd, volumeName: disk}
status: {phase: Bound}
---
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: all}, spec: {selector: {}, maxUnavailable: 10%}}
---
apiVersion: v1
kind: List
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web}
  spec:
    replicas: 3
    minReadySeconds: 5
    strategy: {rollingUpdate: {maxSurge: 2, maxUnavailable: 0}}
    selector: {matchLabels: {app: web}}
    template: &template
      metadata: {labels: {app: web}, annotations: {stowage.dev/start-time: 5s}}
      spec: &pod
        priorityClassName: high
        runtimeClassName: kata
        hostNetwork: true
        terminationGracePeriodSeconds: 0
        nodeSelector: {disk: ssd}
        resources: {limits: {cpu: 3}}
        tolerations: [{key: k, value: v, effect: NoExecute, tolerationSeconds: 0}]
        initContainers: [{name: proxy, image: "proxy:1", restartPolicy: Always}]
        containers: [{name: main, image: "app:1", ports: [{containerPort: 80}], resources: {limits: {cpu: 1}}}]
        volumes:
        - {name: data, persistentVolumeClaim: {claimName: data, readOnly: true}}
        - {name: scratch, emptyDir: {}}
        - {name: logs, hostPath: {path: /var/log}}
        - {name: old, gcePersistentDisk: {pdName: old}}
        - name: own
          ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}
        topologySpreadConstraints:
        - {maxSkew: 2, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, minDomains: 2, nodeTaintsPolicy: Honor,
           labelSelector: {}, matchLabelKeys: [app]}
        affinity:
          nodeAffinity:
            preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 6, preference: {matchExpressions: [{key: cores, operator: Gt, values: ["4"]}]}}
          podAntiAffinity:
            preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 3
              podAffinityTerm: {topologyKey: zone, labelSelector: {}, namespaceSelector: {}, mismatchLabelKeys: [app]}
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: db}
  spec:
    serviceName: db
    podManagementPolicy: Parallel
    ordinals: {start: 2}
    updateStrategy: {rollingUpdate: {partition: 1}}
    selector: {matchLabels: {app: web}}
    template: *template
    volumeClaimTemplates:
    - {metadata: {name: wal}, spec: {accessModes: [ReadWriteOncePod], resources: {requests: {storage: 1Gi}}}}
- apiVersion: apps/v1
  kind: DaemonSet
  metadata: {name: agent}
  spec: {selector: {matchLabels: {app: web}}, updateStrategy: {type: OnDelete}, template: *template}
- {apiVersion: v1, kind: ReplicationController, metadata: {name: old}, spec: {template: *template}}
- apiVersion: batch/v1
  kind: Job
  metadata: {name: once}
  spec: &job
    parallelism: 2
    completions: 4
    completionMode: Indexed
    ttlSecondsAfterFinished: 0
    template: {spec: {restartPolicy: Never, containers: [{name: main, image: "app:1"}]}}
- apiVersion: batch/v1
  kind: CronJob
  metadata: {name: nightly}
  spec: {schedule: "0 3 * * *", concurrencyPolicy: Forbid, jobTemplate: {metadata: {labels: {a: b}}, spec: *job}}
- apiVersion: v1
  kind: Pod
  metadata: {name: bare, labels: {app: web}}
  spec: {<<: *pod, nodeName: n1}
  status: {phase: Running}
- apiVersion: events.k8s.io/v1
  kind: Event
  metadata: {name: e}
  eventTime: "2025-03-01T00:00:00.000000Z"
  regarding: {kind: Pod, namespace: default, name: bare}
  reason: Pulled
  note: the image is there
  type: Normal
  reportingController: kubelet
