apiVersion: v1
kind: Service
metadata:
  name: {{ include "syncpipeline.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "syncpipeline.labels" . | nindent 4 }}
    app.kubernetes.io/component: operator
spec:
  selector: {{- include "syncpipeline.selectorLabels" . | nindent 4 }}
  ports:
    - name: http
      port: 8080
      targetPort: http
