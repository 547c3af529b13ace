{{- if .Values.podDisruptionBudget.enabled }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "syncpipeline.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "syncpipeline.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "syncpipeline.selectorLabels" . | nindent 6 }}
{{- end }}
