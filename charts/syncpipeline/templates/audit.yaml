{{- if .Values.audit.enabled }}
{{- $name := printf "%s-audit" (include "syncpipeline.fullname" .) -}}
{{ include "syncpipeline.account" (dict "root" . "name" $name "rules" (include "syncpipeline.readRules" .)) }}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "syncpipeline.labels" . | nindent 4 }}
spec:
  schedule: {{ quote .Values.audit.schedule }}
  timeZone: {{ quote .Values.audit.timeZone }}
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 3
  failedJobsHistoryLimit: 3
  jobTemplate:
    spec:
      # A finding of severity error fails the Job, and would only be found again.
      backoffLimit: 0
      activeDeadlineSeconds: 3600
      template:
        metadata:
          {{- $labels := merge (dict "app.kubernetes.io/component" "audit") (include "syncpipeline.releaseLabels" . | fromYaml) }}
          labels: {{- merge $labels .Values.podLabels | toYaml | nindent 12 }}
          {{- with .Values.podAnnotations }}
          annotations: {{- toYaml . | nindent 12 }}
          {{- end }}
        spec:
          serviceAccountName: {{ $name }}
          restartPolicy: Never
          {{- include "syncpipeline.pod" . | nindent 10 }}
          containers:
            - name: audit
              {{- include "syncpipeline.container" . | nindent 14 }}
              args:
                - audit
                - --output={{ .Values.audit.output }}
                {{- with .Values.watchNamespace }}
                - {{ printf "--namespace=%s" . | quote }}
                {{- end }}
{{- end }}
