image:
  # Required. No image is published: build the repository's Dockerfile, and push it to your registry.
  repository: ''
  # Default: the chart's appVersion.
  tag: ''
  pullPolicy: IfNotPresent
imagePullSecrets: []

# One leads, and the others stand by.
replicas: 2
podDisruptionBudget:
  enabled: true

# Watch this namespace alone, with a Role in place of a ClusterRole. Default: every namespace.
watchNamespace: ''
# Watch only the SyncPipelines that match this label selector, such as `shard=a`.
selector: ''

crd:
  # Turn off where another release, or an administrator, owns the CRD.
  install: true

logLevel: info
extraArgs: []
env: []

resources:
  requests: { cpu: 100m, memory: 192Mi }
  limits: { memory: 512Mi }

# Where the platform assigns ids, as OpenShift does, set runAsUser and runAsGroup to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  seccompProfile: { type: RuntimeDefault }

podLabels: {}
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ''

# Runs `syncpipeline audit` under a read-only account. The report is the Job's log, and an error fails the Job.
audit:
  enabled: false
  schedule: '0 6 1 * *'
  timeZone: Etc/UTC
  output: markdown

# These two need the Prometheus Operator's CRDs. `labels` are those that your Prometheus selects by.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}
# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  labels: { grafana_dashboard: '1' }
