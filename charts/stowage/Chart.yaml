apiVersion: v2
name: stowage
description: Schedules and autoscales a cluster, or keeps its pool ratios beside the stock scheduler and autoscaler
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
