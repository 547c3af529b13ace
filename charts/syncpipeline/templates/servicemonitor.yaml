{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "syncpipeline.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "syncpipeline.labels" . | fromYaml | merge (dict) .Values.serviceMonitor.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "syncpipeline.selectorLabels" . | nindent 6 }}
  endpoints:
    - port: http
      interval: {{ .Values.serviceMonitor.interval }}
      # A pipeline's series keep its namespace, which would otherwise give way to the operator's.
      honorLabels: true
{{- end }}
