apiVersion: stowage.dev/v1alpha1
kind: Scenario
metadata: {name: traffic}
spec:
  steps:
  - {load: deployment/web, curve: day.csv, repeat: true}

  # The evening's 12 cores need about 40 pods.
  - wait: 20h
  - expect: {pods: app=web, min: 36, max: 44}

  # The next night, the pods and their nodes have gone again.
  - wait: 8h
  - expect: {pods: app=web, max: 6}
  - expect: {nodes: stowage.dev/pool=spot, max: 2}
