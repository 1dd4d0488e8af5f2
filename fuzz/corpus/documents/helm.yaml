WARNING: a
---
# Source: c/a.yaml
a: &a {b: 0x1F, on: !!binary aGk=}
c:
  <<: [*a]
  d: |
    {{ .e }}
NOTES:
f: g: h
