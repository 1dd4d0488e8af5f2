# Each case sets some fields of its group's object, at the path `at`. scripts/record_api_cases.py asks a real API server
# about them and writes api_cases.json, which the tests read. With `update` the object is created first.
metadata:
  object: &deployment
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: a}
    spec: &workload
      selector: {matchLabels: {app: a}}
      template: {metadata: {labels: {app: a}}, spec: {containers: [&c {name: c, image: "nginx:1"}]}}
  at: [metadata]
  cases:
    plain: {}
    no name: {name: ""}
    capital in name: {name: Web}
    dots in name: {name: a.b}
    label with a space: {labels: {a: b c}}
    label key with two slashes: {labels: {a/b/c: d}}
    empty label: {labels: {a: ""}}
    long label: {labels: {a: aaaaaaaaaabbbbbbbbbbccccccccccddddddddddeeeeeeeeeeffffffffffgggg}}
    number as label: {labels: {a: 1}}
    capitals in annotation key: {annotations: {Example.com/a: b c}}
    bad annotation key: {annotations: {a b: c}}
    owner without uid: {ownerReferences: [{apiVersion: v1, kind: X, name: x}]}
deployment:
  object: *deployment
  at: [spec]
  cases:
    negative replicas: {replicas: -1}
    quoted replicas: {replicas: "3"}
    replicas as a whole float: {replicas: 3.0}
    replicas beyond int32: {replicas: 3000000000}
    no selector: {selector: null}
    empty selector: {selector: {}}
    other selector: {selector: {matchLabels: {app: b}}}
    matching expressions: {selector: {matchExpressions: [{key: app, operator: In, values: [a]}, {key: x, operator: NotIn, values: [a]}]}}
    other expression: {selector: {matchExpressions: [{key: app, operator: DoesNotExist}]}}
    null label: {template: {metadata: {labels: {app: a, b: null}, annotations: {c: null}}, spec: {containers: [*c]}}}
    no template: {template: null}
    recreate: {strategy: {type: Recreate}}
    recreate with rolling update: {strategy: {type: Recreate, rollingUpdate: {maxSurge: 1}}}
    unknown strategy: {strategy: {type: Rolling}}
    no room to roll: {strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 0%}}}
    large surge: {strategy: {rollingUpdate: {maxSurge: 200%}}}
    large unavailable: {strategy: {rollingUpdate: {maxUnavailable: 101%}}}
    quoted surge: {strategy: {rollingUpdate: {maxSurge: "1"}}}
    deadline before ready: {minReadySeconds: 600}
container:
  object: *deployment
  at: [spec, template, spec, containers, 0]
  cases:
    no image: {image: null}
    untagged image: {image: "localhost:5000/nginx"}
    latest image: {image: "nginx:latest"}
    image by digest: {image: "nginx@sha256:0000000000000000000000000000000000000000000000000000000000000000"}
    image with a space: {image: " nginx:1"}
    bad name: {name: my_app}
    quantities: {resources: {requests: {cpu: 0.5, memory: 1.5Gi, ephemeral-storage: 1024Mi}, limits: {cpu: 2000m, memory: "2e9"}}}
    tiny quantities: {resources: {requests: {cpu: 0.00001, memory: 1.1Gi, ephemeral-storage: 2000}}}
    padded quantity: {resources: {requests: {cpu: " 1"}}}
    null quantity: {resources: {requests: {cpu: null}}}
    gigabytes: {resources: {requests: {memory: 1GB}}}
    request above limit: {resources: {requests: {cpu: 2}, limits: {cpu: 1}}}
    negative request: {resources: {requests: {cpu: -1}}}
    unknown resource: {resources: {limits: {gpu: 1}}}
    gpu limit: {resources: {limits: {nvidia.com/gpu: 1}}}
    gpu request alone: {resources: {requests: {nvidia.com/gpu: 1}}}
    gpu request below limit: {resources: {requests: {nvidia.com/gpu: 1}, limits: {nvidia.com/gpu: 2}}}
    half a gpu: {resources: {limits: {nvidia.com/gpu: 0.5}}}
    huge pages alone: {resources: {limits: {hugepages-2Mi: 4Mi}}}
    huge pages: {resources: {limits: {hugepages-2Mi: 4Mi, memory: 1Gi}}}
    empty values: {args: [], env: [{name: A, value: ""}], tty: false, workingDir: "", resources: {limits: {}}, securityContext: {privileged: false}}
    ports: {ports: [{containerPort: 53, hostPort: 53}, {containerPort: 53, hostPort: 53, protocol: UDP}, {containerPort: 80, hostPort: 0}]}
    port out of range: {ports: [{containerPort: 70000}]}
    no port: {ports: [{name: http}]}
    long port name: {ports: [{name: http-metrics-port, containerPort: 80}]}
    host port twice: {ports: [{containerPort: 1, hostPort: 80}, {containerPort: 2, hostPort: 80}]}
    lowercase protocol: {ports: [{containerPort: 1, protocol: tcp}]}
    odd variable names: {env: [{name: "1 a.b"}, {name: A}, {name: A}]}
    variable with equals: {env: [{name: A=b}]}
    number as variable: {env: [{name: A, value: 1}]}
    variable sources: {env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}, {name: B, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}]}
    value and source: {env: [{name: A, value: a, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]}
    secret without key: {env: [{name: A, valueFrom: {secretKeyRef: {name: s}}}]}
    mount of no volume: {volumeMounts: [{name: v, mountPath: /v}]}
    probes: {livenessProbe: {httpGet: {port: http}, initialDelaySeconds: 0, timeoutSeconds: 0}, readinessProbe: {grpc: {port: 1}, successThreshold: 2}, lifecycle: {preStop: {httpGet: {port: 80}}}}
    probe without handler: {livenessProbe: {periodSeconds: 1}}
    probe with quoted port: {livenessProbe: {tcpSocket: {port: "80"}}}
    liveness threshold: {livenessProbe: {tcpSocket: {port: 80}, successThreshold: 2}}
    pull policy: {imagePullPolicy: always}
    null argument: {args: [a, null]}
template:
  object: *deployment
  at: [spec, template, spec]
  cases:
    no containers: {containers: []}
    name twice: {initContainers: [*c]}
    sidecar: {initContainers: [{name: i, image: i, restartPolicy: Always, startupProbe: {exec: {command: [a]}}}]}
    init probe: {initContainers: [{name: i, image: i, startupProbe: {exec: {command: [a]}}}]}
    never restarts: {restartPolicy: Never}
    deadline: {activeDeadlineSeconds: 5}
    old service account: {serviceAccount: a}
    empty values: {hostNetwork: false, nodeSelector: {}, tolerations: [], affinity: {}, priorityClassName: "", automountServiceAccountToken: false}
    host network: {hostNetwork: true, containers: [{<<: *c, ports: [{containerPort: 80}]}]}
    host network with other port: {hostNetwork: true, containers: [{<<: *c, ports: [{containerPort: 80, hostPort: 81}]}]}
    volumes: {volumes: [{name: a}, {name: b, secret: {secretName: s}}, {name: c, hostPath: {path: /}}, {name: d, emptyDir: {sizeLimit: 0.5Gi}}, {name: e, projected: {sources: [{serviceAccountToken: {path: t}}, {downwardAPI: {items: [{path: p, fieldRef: {fieldPath: metadata.name}}]}}]}}]}
    ephemeral volume: {volumes: [{name: a, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}}}}]}
    volume twice: {volumes: [{name: a}, {name: a}]}
    two sources: {volumes: [{name: a, emptyDir: {}, hostPath: {path: /}}]}
    claim without name: {volumes: [{name: a, persistentVolumeClaim: {}}]}
    path mounted twice: {volumes: [{name: a}], containers: [{<<: *c, volumeMounts: [{name: a, mountPath: /a}, {name: a, mountPath: /a}]}]}
    boolean in node selector: {nodeSelector: {spot: true}}
    null in node selector: {nodeSelector: {spot: null}}
    bad node selector: {nodeSelector: {a: b c}}
    tolerations: {tolerations: [{operator: Exists}, {key: a}, {key: a, value: b, effect: NoExecute, tolerationSeconds: -1}]}
    toleration without key: {tolerations: [{effect: NoSchedule}]}
    toleration exists with value: {tolerations: [{key: a, operator: Exists, value: b}]}
    toleration seconds: {tolerations: [{key: a, tolerationSeconds: 1}]}
    toleration effect: {tolerations: [{key: a, effect: NoShedule}]}
    toleration operator: {tolerations: [{key: a, operator: Equals}]}
    gate twice: {schedulingGates: [{name: a}, {name: a}]}
    gate and node: {schedulingGates: [{name: a}], nodeName: n1}
    pod resources: {resources: {requests: {cpu: 1}, limits: {cpu: 2000m}}}
    pod gpu: {resources: {limits: {nvidia.com/gpu: 1}}}
    pod request below containers: {resources: {requests: {cpu: 1}}, containers: [{<<: *c, resources: {requests: {cpu: 2}}}]}
    pod limit below container: {resources: {limits: {cpu: 1}}, containers: [{<<: *c, resources: {limits: {cpu: 2}}}]}
    no dns config: {dnsPolicy: None}
pod:
  object: {apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [*c]}}
  at: [spec]
  cases:
    plain: {restartPolicy: Never, activeDeadlineSeconds: 5}
    gate and node: {schedulingGates: [{name: a}], nodeName: n1}
    image with a space: {containers: [{name: c, image: "nginx "}]}
    host network port twice: {hostNetwork: true, containers: [{<<: *c, ports: [{containerPort: 80}, {containerPort: 80}]}]}
    init that never restarts: {initContainers: [{name: i, image: i, restartPolicy: Never}]}
    container that always restarts: {containers: [{<<: *c, restartPolicy: Always}]}
    init shares a host port: {initContainers: [{name: i, image: i, ports: &p [{containerPort: 80, hostPort: 80}]}], containers: [{<<: *c, ports: *p}]}
affinity:
  object: {<<: *deployment, spec: {<<: *workload, template: {metadata: {labels: {app: a}}, spec: {containers: [*c], affinity: {}}}}}
  at: [spec, template, spec, affinity]
  cases:
    no node terms: {nodeAffinity: {&req requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: []}}}
    empty node term: {nodeAffinity: {*req : {nodeSelectorTerms: [{}]}}}
    in without values: {nodeAffinity: {*req : {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: In}]}]}}}
    exists with values: {nodeAffinity: {*req : {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists, values: [b]}]}]}}}
    greater than a word: {nodeAffinity: {*req : {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Gt, values: [b]}]}]}}}
    greater than a negative: {nodeAffinity: {*req : {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Gt, values: ["-1"]}]}]}}}
    greater than two: {nodeAffinity: {*req : {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Gt, values: ["1", "2"]}]}]}}}
    bad required value: {nodeAffinity: {*req : {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: In, values: [b c]}]}]}}}
    two node names: {nodeAffinity: {*req : {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [a, b]}]}]}}}
    other node field: {nodeAffinity: {*req : {nodeSelectorTerms: [{matchFields: [{key: spec.x, operator: In, values: [a]}]}]}}}
    bad preferred value: {nodeAffinity: {&pref preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {matchExpressions: [{key: a, operator: In, values: [b c]}]}}]}}
    weight of zero: {nodeAffinity: {*pref : [{weight: 0, preference: {}}]}}
    weight of 101: {nodeAffinity: {*pref : [{weight: 101, preference: {}}]}}
    no topology key: {podAffinity: {*req : [{labelSelector: {}}]}}
    no label selector: {podAntiAffinity: {*req : [{topologyKey: a, namespaceSelector: {}}]}}
    unwrapped preferred term: {podAntiAffinity: {*pref : [{labelSelector: {}, topologyKey: a}]}}
    label keys: {podAffinity: {*req : [{topologyKey: a, labelSelector: {}, matchLabelKeys: [a], mismatchLabelKeys: [b]}]}}
    label keys without selector: {podAffinity: {*req : [{topologyKey: a, matchLabelKeys: [a]}]}}
    label key in both: {podAffinity: {*req : [{topologyKey: a, labelSelector: {}, matchLabelKeys: [a], mismatchLabelKeys: [a]}]}}
    greater than for pods: {podAffinity: {*req : [{topologyKey: a, labelSelector: {matchExpressions: [{key: a, operator: Gt, values: ["1"]}]}}]}}
spread:
  object: {<<: *deployment, spec: {<<: *workload, template: {metadata: {labels: {app: a}}, spec: {containers: [*c], topologySpreadConstraints: [
    {maxSkew: 1, topologyKey: a, whenUnsatisfiable: DoNotSchedule}, {maxSkew: 1, topologyKey: b, whenUnsatisfiable: DoNotSchedule}]}}}}
  at: [spec, template, spec, topologySpreadConstraints, 1]
  cases:
    same key, other action: {topologyKey: a, whenUnsatisfiable: ScheduleAnyway}
    same key and action: {topologyKey: a}
    odd key: {topologyKey: a b}
    no skew: {maxSkew: 0}
    no action: {whenUnsatisfiable: null}
    soft minimum of domains: {minDomains: 2, whenUnsatisfiable: ScheduleAnyway}
    zero domains: {minDomains: 0}
    unknown policy: {nodeTaintsPolicy: Honour}
    label keys without selector: {matchLabelKeys: [a]}
stateful set:
  object: {<<: *deployment, kind: StatefulSet}
  at: [spec]
  cases:
    plain: {}
    typed strategy: {updateStrategy: {type: RollingUpdate}}
    on delete with partition: {updateStrategy: {type: OnDelete, rollingUpdate: {partition: 1}}}
    negative partition: {updateStrategy: {rollingUpdate: {partition: -1}}}
    negative ordinal: {ordinals: {start: -1}}
    bad service name: {serviceName: A_b}
    claims:
      volumeClaimTemplates: [{metadata: {name: v}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}}]
      template: &mounting {metadata: {labels: {app: a}}, spec: {containers: [{<<: *c, volumeMounts: [{name: v, mountPath: /v}]}]}}
    mount of no claim: {template: *mounting}
    claim without size: {volumeClaimTemplates: [{metadata: {name: v}, spec: {accessModes: [ReadWriteOnce]}}]}
    no image: {template: {metadata: {labels: {app: a}}, spec: {containers: [{name: c}]}}}
daemon set:
  object: {<<: *deployment, kind: DaemonSet}
  at: [spec]
  cases:
    plain: {}
    surge alone: {updateStrategy: {rollingUpdate: {maxSurge: 1}}}
    surge: {updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}}
    on delete: {updateStrategy: {type: OnDelete, rollingUpdate: {maxUnavailable: 1}}}
job:
  object: {apiVersion: batch/v1, kind: Job, metadata: {name: a}, spec: &job {template: {spec: {restartPolicy: Never, containers: [*c]}}}}
  at: [spec]
  cases:
    plain: {}
    parallel: {parallelism: 3}
    counted: {completions: 3}
    indexed: {completionMode: Indexed, completions: 3, backoffLimitPerIndex: 1}
    indexed without completions: {completionMode: Indexed, parallelism: 3}
    always restarts: {template: {spec: {containers: [*c]}}}
    negative parallelism: {parallelism: -1}
    failure policy: {podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}}
    manual without selector: {manualSelector: true}
    own selector: {selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: {restartPolicy: Never, containers: [*c]}}}
cron job:
  object: {apiVersion: batch/v1, kind: CronJob, metadata: {name: a}, spec: {schedule: "0 3 * * *", jobTemplate: {spec: *job}}}
  at: [spec]
  cases:
    plain: {}
    no schedule: {schedule: null}
    descriptor: {schedule: "@daily"}
    six fields: {schedule: "0 0 3 * * *"}
    zone in schedule: {schedule: "TZ=UTC 0 3 * * *"}
    unknown policy: {concurrencyPolicy: Deny}
    indexed: {jobTemplate: {spec: {<<: *job, completionMode: Indexed}}}
budget:
  object: {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: A}, spec: {}}
  at: [spec]
  cases:
    empty: {}
    both: {minAvailable: 1, maxUnavailable: 1}
    over all: {minAvailable: 101%}
    negative: {maxUnavailable: -1}
    quoted: {maxUnavailable: "1"}
autoscaler:
  object: {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: a}, spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}}
  at: [spec]
  cases:
    plain: {}
    minimum above maximum: {minReplicas: 4}
    minimum of zero: {minReplicas: 0}
    behavior: {behavior: {scaleDown: {stabilizationWindowSeconds: 60}}}
    long window: {behavior: {scaleDown: {stabilizationWindowSeconds: 4000}}}
    average value: {metrics: [{type: Resource, resource: {name: cpu, target: {type: AverageValue, averageValue: 0.5}}}]}
    no target: {metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization}}}]}
service:
  object: {apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{port: 80}]}}
  at: [spec]
  cases:
    plain: {}
    load balancer: {type: LoadBalancer, sessionAffinity: ClientIP}
    no ports: {ports: null}
    headless: {ports: null, clusterIP: None}
    unnamed ports: {ports: [{port: 1}, {port: 2}]}
    external name: {type: ExternalName, externalName: a.example, ports: null}
limit range:
  object: {apiVersion: v1, kind: LimitRange, metadata: {name: a}, spec: {limits: [{type: Container}]}}
  at: [spec, limits, 0]
  cases:
    inherited defaults: {max: {cpu: 2000m}, min: {cpu: 0.1, memory: 1Mi}}
    minimum above maximum: {max: {cpu: 1}, min: {cpu: 2}}
    request above default: {default: {cpu: 1}, defaultRequest: {cpu: 2}}
    default for pods: {type: Pod, default: {cpu: 1}}
    unknown type: {type: Containers}
    claim without bounds: {type: PersistentVolumeClaim}
    low ratio: {maxLimitRequestRatio: {cpu: 0.5}}
priority class:
  object: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: a}, value: -5}
  cases:
    plain: {}
    too high: {value: 1000000001}
    reserved name: {metadata: {name: system-a}}
runtime class:
  object: {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: a}, handler: a}
  cases:
    overhead: {overhead: {podFixed: {cpu: 0.25}}}
    no handler: {handler: null}
node:
  object: {apiVersion: v1, kind: Node, metadata: {name: a}, spec: {}}
  cases:
    taints: {spec: {taints: [{key: a, effect: NoSchedule}, {key: a, effect: NoExecute}]}}
    taint twice: {spec: {taints: [{key: a, effect: NoSchedule}, {key: a, value: b, effect: NoSchedule}]}}
    taint without effect: {spec: {taints: [{key: a}]}}
    negative capacity: {status: {capacity: {cpu: -1}}}
    half a gpu: {status: {allocatable: {nvidia.com/gpu: 0.5}}}
claim:
  object: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: a}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}}
  at: [spec]
  cases:
    no class: {storageClassName: ""}
    no modes: {accessModes: []}
    exclusive and shared: {accessModes: [ReadWriteOncePod, ReadOnlyMany]}
    no size: {resources: {requests: {storage: 0}}}
volume:
  object: {apiVersion: v1, kind: PersistentVolume, metadata: {name: a}, spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1024Mi}}}
  at: [spec]
  cases:
    no source: {}
    host path: {hostPath: {path: /a}}
    local without node: {local: {path: /a}}
    no handle: {csi: {driver: a}}
    affinity without required: {hostPath: {path: /a}, nodeAffinity: {}}
storage class:
  object: {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: a}, provisioner: Example.com/a}
  cases:
    plain: {}
    no provisioner: {provisioner: null}
    unknown mode: {volumeBindingMode: WaitForConsumer}
stored service:
  object: {apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{port: 80}]}}
  at: [spec]
  cases:
    node port on a cluster IP: {ports: [{port: 80, nodePort: 30080}]}
    same port twice: {ports: [{name: a, port: 80}, {name: b, port: 80}]}
    external name missing: {type: ExternalName}
    unknown affinity: {sessionAffinity: Sticky}
    headless node port: {type: NodePort, clusterIP: None}
stored config map:
  object: &settings {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: b}}
  cases:
    key with a space: {data: {a b: c}}
    key in both maps: {binaryData: {a: Yg==}}
    empty data: {data: {}}
stored secret:
  object: &secret {apiVersion: v1, kind: Secret, metadata: {name: a}, data: {a: Yg==}}
  cases:
    plain text wins: {stringData: {a: c, d: e}}
    key with a slash: {data: {a/b: Yg==}}
    certificate without key: {type: kubernetes.io/tls, data: {tls.crt: Yg==}}
    registry login missing: {type: kubernetes.io/dockerconfigjson}
stored role:
  object: {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: "a:b"}}
  cases:
    plain: {rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}
    empty rule: {rules: [{}]}
stored role binding:
  object: &binding
    {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: a}, roleRef: {kind: Role, name: r}}
  cases:
    groups of subjects: {subjects: [{kind: User, name: u}, {kind: Group, name: g}, {kind: ServiceAccount, name: s}]}
    unknown subject: {subjects: [{kind: Robot}]}
    unknown role: {roleRef: {kind: Part}}
stored ingress:
  object: {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: a}, spec: {}}
  at: [spec]
  cases:
    plain: {rules: [{http: {paths: [{path: /, pathType: Prefix, backend: &to {service: {name: a, port: {number: 80}}}}]}}]}
    no path type: {rules: [{http: {paths: [{path: /, backend: *to}]}}]}
    relative path: {rules: [{http: {paths: [{path: a, pathType: Prefix, backend: *to}]}}]}
stored network policy:
  object: {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: a}, spec: {podSelector: {}}}
  at: [spec]
  cases:
    ingress by default: {}
    egress by its rules: {egress: [{ports: [{port: 53}]}]}
stored endpoints:
  object: {apiVersion: v1, kind: Endpoints, metadata: {name: a}}
  cases:
    protocol: {subsets: [{addresses: [{ip: 10.0.0.1}], ports: [{port: 80}]}]}
stored webhook:
  object: {apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: a}}
  cases:
    plain:
      webhooks:
      - {name: a.example.com, admissionReviewVersions: [v1], sideEffects: None,
         clientConfig: {service: {name: a, namespace: b}},
         rules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [things]}]}
stored definition:
  object:
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: things.example.com}
    spec:
      group: example.com
      scope: Namespaced
      names: {kind: Thing, plural: things}
      versions: [{name: v1, served: true, storage: true, schema: &any {openAPIV3Schema: {type: object}}}]
  at: [spec]
  cases:
    plain: {}
    other plural: {names: {kind: Thing, plural: items}}
    no kind: {names: {plural: things}}
    unknown scope: {scope: Global}
    no schema: {versions: [{name: v1, served: true, storage: true}]}
    nothing stored: {versions: [{name: v1, served: true, storage: false, schema: *any}]}
changed deployment:
  update: true
  object: *deployment
  at: [spec]
  cases:
    replicas: {replicas: 2}
    selector: {selector: {matchExpressions: [{key: app, operator: Exists}]}}
    negative replicas: {replicas: -2}
changed stateful set:
  update: true
  object: {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: a}, spec: *workload}
  at: [spec]
  cases:
    replicas: {replicas: 2}
    service: {serviceName: b}
changed job:
  update: true
  object:
    {apiVersion: batch/v1, kind: Job, metadata: {name: a}, spec: {template: {spec: {restartPolicy: Never, containers: [*c]}}}}
  at: [spec]
  cases:
    parallelism: {parallelism: 2}
    completions: {completions: 2}
    mode: {completionMode: Indexed}
changed pod:
  update: true
  object: {apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [*c], schedulingGates: [{name: g}]}}
  at: [spec]
  cases:
    gate lifted: {schedulingGates: []}
    gate added: {schedulingGates: [{name: g}, {name: h}]}
    selector while gated: {nodeSelector: {a: b}}
    deadline: {activeDeadlineSeconds: 5}
    restart policy: {restartPolicy: Never}
    container added: {containers: [*c, {name: d, image: "d:1"}]}
changed service:
  update: true
  object: {apiVersion: v1, kind: Service, metadata: {name: a}, spec: {clusterIP: 10.96.0.9, ports: [{port: 80}]}}
  at: [spec]
  cases:
    address: {clusterIP: 10.96.0.8, clusterIPs: [10.96.0.8]}
changed config map:
  update: true
  object: {<<: *settings, immutable: true}
  cases:
    data: {data: {a: c}}
    unlocked: {immutable: false}
changed secret:
  update: true
  object: *secret
  cases:
    data: {data: {a: Yw==}}
    type: {type: example.com/other}
changed role binding:
  update: true
  object: *binding
  cases:
    role: {roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: s}}
changed priority class:
  update: true
  object: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: a}, value: 1}
  cases:
    value: {value: 2}
    policy: {preemptionPolicy: Never}
changed storage class:
  update: true
  object: {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: a}, provisioner: a}
  cases:
    all: {provisioner: b, parameters: {a: b}, reclaimPolicy: Retain, volumeBindingMode: WaitForFirstConsumer}
changed claim:
  update: true
  object:
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: changed}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  at: [spec]
  cases:
    access: {accessModes: [ReadWriteMany]}
    first volume: {volumeName: v}
changed node:
  update: true
  object: {apiVersion: v1, kind: Node, metadata: {name: a}, spec: {providerID: a, podCIDR: 10.0.0.0/24}}
  at: [spec]
  cases:
    provider: {providerID: b}
    cordon: {unschedulable: true}
