apiVersion: v1
items:
- a: &a 1
- b: *a
kind: List
metadata:
  resourceVersion: ""
