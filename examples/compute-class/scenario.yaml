apiVersion: stowage.dev/v1alpha1
kind: Scenario
metadata: {name: compute-class}
spec:
  steps:
  - wait: 5m
  - expect: {pods: app=worker, onNodes: cloud.google.com/gke-spot=true, count: 2}

  # The first priority runs out, so further pods get the second.
  - stockOut: pool/batch-1
  - {scale: deployment/worker, replicas: 4}
  - wait: 10m
  - expect: {pods: app=worker, onNodes: cloud.google.com/machine-family=n2, count: 2}
