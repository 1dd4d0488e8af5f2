# Build it from the project's Dockerfile, and push it where your cluster can pull.
image: stowage:0.1.0

# true: only pin gated pods to their terms, beside the stock scheduler and autoscaler.
steer: false
# Otherwise: the schedulerNames to serve, and where nodes come from ("", simulated, clusterapi or externalgrpc).
schedulerNames: [stowage]
provider: ""
# A Secret that is mounted at /etc/stowage/cloud. Its key `config` is given as --cloud-config.
cloudConfigSecret: ""

dryRun: false
# Further flags of `stowage run`, such as --expander=priority.
extraArgs: []

# One leads and the other stands by. Gated pods, and those that name Stowage, wait while none runs.
replicas: 2
resources:
  requests: {cpu: 100m, memory: 256Mi}
priorityClassName: system-cluster-critical
nodeSelector: {}
tolerations: []
