apiVersion: stowage.dev/v1alpha1
kind: Scenario
metadata: {name: scale-to-zero}
spec:
  steps:
  - wait: 1m
  - expect: {nodes: stowage.dev/pool=pool-1, count: 0}

  # 4Gi is more than a node of default-pool has.
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: pi}
      spec:
        template:
          metadata:
            labels: {app: pi}
            annotations: {stowage.dev/run-time: 2m}
          spec:
            restartPolicy: Never
            containers:
            - name: pi
              image: perl:5.40
              resources: {requests: {memory: 4Gi}}
  - wait: 2m
  - expect: {pods: app=pi, phase: Running, onNodes: stowage.dev/pool=pool-1, count: 1}
  - expect: {nodes: stowage.dev/pool=pool-1, count: 1}

  # The Job is done, and its node has not been idle for ten minutes yet.
  - wait: 10m
  - expect: {pods: app=pi, phase: Succeeded, count: 1}
  - expect: {nodes: stowage.dev/pool=pool-1, count: 1}

  - wait: 4m
  - expect: {nodes: stowage.dev/pool=pool-1, count: 0}
