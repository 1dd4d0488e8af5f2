apiVersion: stowage.dev/v1alpha1
kind: Scenario
metadata: {name: replicas}
spec:
  steps:
  - wait: 1m
  - expect: {pods: app=orders, phase: Running, count: 3}

  # More replicas than nodes: some nodes get two.
  - {scale: deployment/orders, replicas: 5}
  - wait: 1m
  - expect: {pods: app=orders, phase: Running, count: 5}
  - expect: {nodes: stowage.dev/pool=default-pool, count: 3}

  # Two nodes are left empty, and the pool's minimum keeps them.
  - {scale: deployment/orders, replicas: 1}
  - wait: 1h
  - expect: {nodes: stowage.dev/pool=default-pool, count: 3}

  # With a lower minimum they go, after ten minutes.
  - apply:
      apiVersion: stowage.dev/v1alpha1
      kind: NodePool
      metadata: {name: default-pool}
      spec:
        machineType: n1-standard-1
        zones: [asia-northeast1-a]
        minNodes: 1
        maxNodes: 3
        systemRequests: {cpu: 200m}
  - wait: 15m
  - expect: {nodes: stowage.dev/pool=default-pool, count: 1}
  - expect: {pods: app=orders, phase: Running, count: 1}
