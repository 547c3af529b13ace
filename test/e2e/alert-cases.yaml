# For `promtool test rules`. An entry without exp_alerts says that the alert does not fire.
rule_files: [../../charts/syncpipeline/files/alerts.yaml]

tests:
  - name: the backlog, where 2.6M records a minute come in and 1.8M go out
    interval: 1m
    input_series:
      - series: syncpipeline_group_produced_per_second{namespace="shop", pipeline="logs", group="main"}
        values: 43300x40
      - series: syncpipeline_group_consumed_per_second{namespace="shop", pipeline="logs", group="main"}
        values: 30000x29 86700x10
      - series: syncpipeline_condition{namespace="shop", pipeline="logs", type="KeepingUp", status="False"}
        values: _x16 1x24
    alert_rule_test:
      - eval_time: 9m
        alertname: SyncPipelineBacklogGrowing
      - eval_time: 10m
        alertname: SyncPipelineBacklogGrowing
        exp_alerts:
          - exp_labels: { namespace: shop, pipeline: logs, group: main, severity: warning }
            exp_annotations:
              summary: Group main of shop/logs falls behind by 13.3k records a second.
              description: Run `kubectl -n shop describe sp logs` for the cause and what to edit.
      - eval_time: 20m
        alertname: SyncPipelineBehind
      - eval_time: 21m
        alertname: SyncPipelineBehind
        exp_alerts:
          - exp_labels: { namespace: shop, pipeline: logs, severity: critical }
            exp_annotations:
              summary: Records of shop/logs arrive later than capacity.maxLag allows.
              description: Run `kubectl -n shop describe sp logs` for the cause and what to edit.
      - eval_time: 31m
        alertname: SyncPipelineBacklogGrowing

  - name: the large row, where Canal retries for ever and Kafka shows no lag, across a change of leader
    interval: 1m
    input_series:
      - series: syncpipeline_group_produced_per_second{namespace="shop", pipeline="logs", group="main"}
        values: 0x20
      - series: syncpipeline_group_consumed_per_second{namespace="shop", pipeline="logs", group="main"}
        values: 0x20
      - series: syncpipeline_bottleneck{namespace="shop", pipeline="logs", stage="Source", instance="a"}
        values: 1 stale
      - series: syncpipeline_bottleneck{namespace="shop", pipeline="logs", stage="Source", instance="b"}
        values: _ 1x20
      - series: syncpipeline_canal_delay_seconds{namespace="shop", pipeline="logs"}
        values: 0+60x20
      - series: syncpipeline_finding{namespace="shop", pipeline="logs", code="RecordTooLarge", severity="error"}
        values: 1x20
    alert_rule_test:
      - eval_time: 1m
        alertname: SyncPipelineSourceStuck
      - eval_time: 2m
        alertname: SyncPipelineSourceStuck
        exp_alerts:
          - exp_labels: { namespace: shop, pipeline: logs, severity: critical }
            exp_annotations:
              summary: The source of shop/logs is not getting its records into Kafka.
              description: Run `kubectl -n shop describe sp logs` for the cause and what to edit.
      - eval_time: 2m
        alertname: SyncPipelineError
        exp_alerts:
          - exp_labels: { namespace: shop, pipeline: logs, code: RecordTooLarge, severity: critical }
            exp_annotations:
              summary: shop/logs reports RecordTooLarge.
              description: Run `kubectl -n shop describe sp logs` for the cause and what to edit.
      - eval_time: 7m
        alertname: SyncPipelineCanalDelayed
      - eval_time: 8m
        alertname: SyncPipelineCanalDelayed
        exp_alerts:
          - exp_labels: { namespace: shop, pipeline: logs, severity: warning }
            exp_annotations:
              summary: Canal of shop/logs is 8m 0s behind MySQL.
              description: Run `kubectl -n shop describe sp logs` for the cause and what to edit.
      - eval_time: 20m
        alertname: SyncPipelineBacklogGrowing

  - name: records are lost, and acknowledged ten minutes later
    interval: 1m
    input_series:
      - series: syncpipeline_lost_records_total{namespace="shop", pipeline="logs"}
        values: 0x4 4500x9 0x5
    alert_rule_test:
      - eval_time: 4m
        alertname: SyncPipelineRecordsLost
      - eval_time: 14m
        alertname: SyncPipelineRecordsLost
        exp_alerts:
          - exp_labels: { namespace: shop, pipeline: logs, severity: critical }
            exp_annotations:
              summary: shop/logs has lost up to 4.5k records.
              description: Run `kubectl -n shop describe sp logs` for the cause and what to edit.
      - eval_time: 15m
        alertname: SyncPipelineRecordsLost

  - name: a healthy pipeline with a short surge, beside a suspended one
    interval: 1m
    input_series:
      - series: syncpipeline_group_produced_per_second{namespace="shop", pipeline="logs", group="main"}
        values: 1000x25 3000x5 1000x10
      - series: syncpipeline_group_consumed_per_second{namespace="shop", pipeline="logs", group="main"}
        values: 980x42
      - series: syncpipeline_condition{namespace="shop", pipeline="logs", type="KeepingUp", status="True"}
        values: 1x42
      - series: syncpipeline_condition{namespace="shop", pipeline="logs", type="Ready", status="True"}
        values: 1x42
      - series: syncpipeline_condition{namespace="shop", pipeline="old", type="Ready", status="False", reason="Suspended"}
        values: 1x42
      - series: syncpipeline_bottleneck{namespace="shop", pipeline="logs", stage="None"}
        values: 1x42
      - series: syncpipeline_finding{namespace="shop", pipeline="logs", code="Skew", severity="warning"}
        values: 1x42
      - series: syncpipeline_leader{instance="a"}
        values: 1x42
      - series: syncpipeline_leader{instance="b"}
        values: 0x42
      - series: syncpipeline_passes_total{result="ok"}
        values: 0+60x42
      - series: syncpipeline_passes_total{result="error"}
        values: 0+1x42
    promql_expr_test:
      - expr: max_over_time(ALERTS{alertstate="firing"}[1h])
        eval_time: 42m
        exp_samples: []

  - name: a pipeline whose Kafka cannot be reached
    interval: 1m
    input_series:
      - series: syncpipeline_condition{namespace="shop", pipeline="logs", type="Ready", status="False", reason="Unreachable"}
        values: 1x30
      - series: syncpipeline_bottleneck{namespace="shop", pipeline="logs", stage="Unknown"}
        values: 1x30
      - series: syncpipeline_passes_total{job="a", result="ok"}
        values: 0+10x30
      - series: syncpipeline_passes_total{job="a", result="error"}
        values: 0+10x30
    alert_rule_test:
      - eval_time: 15m
        alertname: SyncPipelineUnmeasured
        exp_alerts:
          - exp_labels: { namespace: shop, pipeline: logs, severity: warning }
            exp_annotations:
              summary: shop/logs has no fresh figures, so its other alerts cannot fire.
              description: Run `kubectl -n shop describe sp logs` for the cause and what to edit.
      - eval_time: 30m
        alertname: SyncPipelineNotReady
        exp_alerts:
          - exp_labels: { namespace: shop, pipeline: logs, severity: warning }
            exp_annotations:
              summary: The spec of shop/logs has not been in force for 30 minutes.
              description: Run `kubectl -n shop describe sp logs` for the cause and what to edit.
      - eval_time: 30m
        alertname: SyncPipelineOperatorFailing
        exp_alerts:
          - exp_labels: { job: a, severity: warning }
            exp_annotations:
              summary: 50% of the SyncPipeline operator's passes fail.
              description: The lines `pass failed` in the operator's log name each pipeline and cause.

  - name: one shard of two goes down, and later the other
    interval: 1m
    input_series:
      - series: syncpipeline_leader{job="a"}
        values: 1x5 stale
      - series: syncpipeline_leader{job="b"}
        values: 1x20 stale
    alert_rule_test:
      - eval_time: 10m
        alertname: SyncPipelineOperatorNoLeader
      - eval_time: 11m
        alertname: SyncPipelineOperatorNoLeader
        exp_alerts:
          - exp_labels: { job: a, severity: critical }
            exp_annotations:
              summary: No SyncPipeline operator leads.
              description: Logstash and Canal keep running, but nothing is measured or resized. Read the operator's log.
      - eval_time: 2h
        alertname: SyncPipelineOperatorNoLeader
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: No SyncPipeline operator leads.
              description: Logstash and Canal keep running, but nothing is measured or resized. Read the operator's log.
