# Prometheus reads this file as it is. Every rule drops the pod's labels, so that an alert outlives a change of leader.
groups:
  - name: syncpipeline
    rules:
      - alert: SyncPipelineBacklogGrowing
        expr: |
          max by (namespace, pipeline, group) (syncpipeline_group_produced_per_second)
            - max by (namespace, pipeline, group) (syncpipeline_group_consumed_per_second)
            > 0.1 * max by (namespace, pipeline, group) (syncpipeline_group_produced_per_second)
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Group {{ $labels.group }} of {{ $labels.namespace }}/{{ $labels.pipeline }} falls behind by {{ $value | humanize }} records a second.
          description: &describe Run `kubectl -n {{ $labels.namespace }} describe sp {{ $labels.pipeline }}` for the cause and what to edit.

      - alert: SyncPipelineBehind
        expr: max by (namespace, pipeline) (syncpipeline_condition{type="KeepingUp", status="False"})
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Records of {{ $labels.namespace }}/{{ $labels.pipeline }} arrive later than capacity.maxLag allows.
          description: *describe

      # Kafka shows no lag when the source is stuck, so no alert on lag can see it.
      - alert: SyncPipelineSourceStuck
        expr: max by (namespace, pipeline) (syncpipeline_bottleneck{stage="Source"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: The source of {{ $labels.namespace }}/{{ $labels.pipeline }} is not getting its records into Kafka.
          description: *describe

      - alert: SyncPipelineCanalDelayed
        expr: max by (namespace, pipeline) (syncpipeline_canal_delay_seconds) > 300
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: Canal of {{ $labels.namespace }}/{{ $labels.pipeline }} is {{ $value | humanizeDuration }} behind MySQL.
          description: *describe

      # It lasts until someone acknowledges the loss.
      - alert: SyncPipelineRecordsLost
        expr: max by (namespace, pipeline) (syncpipeline_lost_records_total) > 0
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.namespace }}/{{ $labels.pipeline }} has lost up to {{ $value | humanize }} records.'
          description: *describe

      - alert: SyncPipelineError
        expr: max by (namespace, pipeline, code) (syncpipeline_finding{severity="error", code!="RecordsLost"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.namespace }}/{{ $labels.pipeline }} reports {{ $labels.code }}.'
          description: *describe

      - alert: SyncPipelineNotReady
        expr: |
          max by (namespace, pipeline) (syncpipeline_condition{type="Ready", status!="True", reason!="Suspended"})
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: The spec of {{ $labels.namespace }}/{{ $labels.pipeline }} has not been in force for 30 minutes.
          description: *describe

      - alert: SyncPipelineUnmeasured
        expr: max by (namespace, pipeline) (syncpipeline_bottleneck{stage="Unknown"})
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.namespace }}/{{ $labels.pipeline }} has no fresh figures, so its other alerts cannot fire.'
          description: *describe

  - name: syncpipeline-operator
    rules:
      - alert: SyncPipelineOperatorNoLeader
        expr: |
          max by (namespace, job) (max_over_time(syncpipeline_leader[1h]))
            unless max by (namespace, job) (syncpipeline_leader) == 1
            or absent(max_over_time(syncpipeline_leader[1h]))
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No SyncPipeline operator leads.
          description: Logstash and Canal keep running, but nothing is measured or resized. Read the operator's log.

      - alert: SyncPipelineOperatorFailing
        expr: |
          sum by (namespace, job) (rate(syncpipeline_passes_total{result="error"}[5m]))
            / sum by (namespace, job) (rate(syncpipeline_passes_total[5m])) > 0.25
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of the SyncPipeline operator's passes fail."
          description: The lines `pass failed` in the operator's log name each pipeline and cause.
