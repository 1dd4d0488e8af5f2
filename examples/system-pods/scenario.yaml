apiVersion: stowage.dev/v1alpha1
kind: Scenario
metadata: {name: system-pods}
spec:
  steps:
  # A budget lets the autoscaler move a kube-system pod.
  - apply:
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: kube-dns}
      spec: {maxUnavailable: 1, selector: {matchLabels: {k8s-app: kube-dns}}}
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: dns-autoscaler}
      spec: {maxUnavailable: 1, selector: {matchLabels: {k8s-app: dns-autoscaler}}}
    namespace: kube-system

  # Node a stays all the same: 481m of 940m is 51%.
  - wait: 20m
  - expect: {nodes: kubernetes.io/hostname=a, count: 1}

  # Without kube-dns it is at 23%, and goes ten minutes later.
  - cordon: node/a
  - {delete: pod/kube-dns-a, namespace: kube-system}
  - wait: 9m
  - expect: {nodes: kubernetes.io/hostname=a, count: 1}
  - wait: 5m
  - expect: {nodes: kubernetes.io/hostname=a, count: 0}
  - expect: {pods: k8s-app=kube-dns, phase: Running, count: 2}
  - expect: {pods: k8s-app=dns-autoscaler, phase: Running, count: 1}
