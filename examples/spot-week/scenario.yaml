apiVersion: stowage.dev/v1alpha1
kind: Scenario
metadata: {name: spot-week}
spec:
  steps:
  - {load: deployment/web, curve: day.csv, repeat: true}

  # Each day from 13:00 to 16:00, as the traffic climbs to its peak, there are no spot machines to be had.
  - wait: 13h
  - stockOut: pool/pool-pe
  - wait: 3h
  - restock: pool/pool-pe
  - wait: 21h
  - stockOut: pool/pool-pe
  - wait: 3h
  - restock: pool/pool-pe
  - wait: 21h
  - stockOut: pool/pool-pe
  - wait: 3h
  - restock: pool/pool-pe
  - wait: 21h
  - stockOut: pool/pool-pe
  - wait: 3h
  - restock: pool/pool-pe
  - wait: 21h
  - stockOut: pool/pool-pe
  - wait: 3h
  - restock: pool/pool-pe
  - wait: 21h
  - stockOut: pool/pool-pe
  - wait: 3h
  - restock: pool/pool-pe
  - wait: 21h
  - stockOut: pool/pool-pe
  - wait: 3h
  - restock: pool/pool-pe

  - wait: 4h
  - expect: {pods: app=web, phase: Running, count: 120}
  - wait: 4h
