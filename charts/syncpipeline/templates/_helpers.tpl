{{/* At most 46 characters, since a CronJob's name, which adds "-audit", may have 52. */}}
{{- define "syncpipeline.fullname" -}}
{{- $name := contains "syncpipeline" .Release.Name | ternary .Release.Name (printf "%s-syncpipeline" .Release.Name) -}}
{{- $name | trunc 46 | trimSuffix "-" -}}
{{- end -}}

{{- define "syncpipeline.releaseLabels" -}}
app.kubernetes.io/name: syncpipeline
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "syncpipeline.selectorLabels" -}}
{{ include "syncpipeline.releaseLabels" . }}
app.kubernetes.io/component: operator
{{- end -}}

{{- define "syncpipeline.labels" -}}
{{ include "syncpipeline.releaseLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{/* What the operator's pods and the audit's share. Both pass the restricted Pod Security Standard. */}}
{{- define "syncpipeline.pod" -}}
securityContext: {{- toYaml .Values.podSecurityContext | nindent 2 }}
{{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{- with get $.Values $field }}
{{ $field }}: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "syncpipeline.container" -}}
{{- $repository := required "Set image.repository: no image is published, so build one from the Dockerfile and push it" .Values.image.repository -}}
image: {{ printf "%s:%s" $repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
resources: {{- toYaml .Values.resources | nindent 2 }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
{{- with .Values.env }}
env: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end -}}

{{/* Takes root, name and rules. Grants the rules to the account of that name, wherever pipelines are watched. */}}
{{- define "syncpipeline.account" -}}
{{- $namespace := .root.Values.watchNamespace -}}
{{- $kind := empty $namespace | ternary "ClusterRole" "Role" -}}
{{- /* Releases of one name in two namespaces must not share a role. */ -}}
{{- $role := printf "%s:%s" .root.Release.Namespace .name -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .name }}
  namespace: {{ .root.Release.Namespace | quote }}
  labels: {{- include "syncpipeline.labels" .root | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $role }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "syncpipeline.labels" .root | nindent 4 }}
rules: {{- .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ $role }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "syncpipeline.labels" .root | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $role }}
subjects:
  - kind: ServiceAccount
    name: {{ .name }}
    namespace: {{ .root.Release.Namespace | quote }}
{{- end -}}
