apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {app.kubernetes.io/name: stowage, app.kubernetes.io/instance: {{ .Release.Name | quote }}}
  template:
    metadata:
      labels: {app.kubernetes.io/name: stowage, app.kubernetes.io/instance: {{ .Release.Name | quote }}}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8085"}
    spec:
      serviceAccountName: {{ .Release.Name }}
      priorityClassName: {{ .Values.priorityClassName | quote }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels: {app.kubernetes.io/name: stowage, app.kubernetes.io/instance: {{ .Release.Name | quote }}}
      containers:
      - name: stowage
        image: {{ .Values.image | quote }}
        args:
        - run
        - --leader-elect
        - --leader-elect-resource-name={{ .Release.Name }}
        - --monitor-address=0.0.0.0:8085
        {{- if .Values.steer }}
        - --steer
        {{- else }}
        {{- range .Values.schedulerNames }}
        - --scheduler-name={{ . }}
        {{- end }}
        {{- end }}
        {{- if .Values.provider }}
        - --provider={{ .Values.provider }}
        {{- end }}
        {{- if .Values.cloudConfigSecret }}
        - --cloud-config=/etc/stowage/cloud/config
        {{- end }}
        {{- if .Values.dryRun }}
        - --dry-run
        {{- end }}
        {{- range .Values.extraArgs }}
        - {{ . | quote }}
        {{- end }}
        ports: [{name: monitor, containerPort: 8085}]
        livenessProbe: {httpGet: {path: /healthz, port: monitor}}
        readinessProbe: {httpGet: {path: /readyz, port: monitor}}
        resources: {{ toJson .Values.resources }}
        securityContext:
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
          readOnlyRootFilesystem: true
          runAsNonRoot: true
          seccompProfile: {type: RuntimeDefault}
        {{- if .Values.cloudConfigSecret }}
        volumeMounts: [{name: cloud, mountPath: /etc/stowage/cloud, readOnly: true}]
      volumes: [{name: cloud, secret: {secretName: {{ .Values.cloudConfigSecret | quote }}}}]
        {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: stowage, app.kubernetes.io/instance: {{ .Release.Name | quote }}}
{{- if .Values.steer }}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: stowage-placeholder
value: -5
preemptionPolicy: Never
description: Pods that raise capacity before Stowage moves a workload's pods to it.
{{- end }}
