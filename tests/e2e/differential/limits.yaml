apiVersion: v1
kind: LimitRange
metadata: {name: sizes}
spec:
  limits: [{type: Container, max: {cpu: 800m}, defaultRequest: {cpu: 100m}}]
