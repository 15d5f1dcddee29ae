# Cases for `promtool test rules`. The rules are those of the release "gate" with the shard "a". A step is a minute.
rule_files: [rules.yaml]
tests:
  - name: a stalled resource alerts once, also across a change of leader, and until it is gone
    interval: 1m
    input_series:
      - series: sluice_resource_ready{pod="a", namespace="ops", kind="FlinkSessionJob", resource_namespace="etl", name="orders", health="stalled", reason="JobFailed"}
        values: 0x9 stale
      - series: sluice_resource_ready{pod="b", namespace="ops", kind="FlinkSessionJob", resource_namespace="etl", name="orders", health="stalled", reason="JobFailed"}
        values: _x11 0x40 stale
      - series: sluice_resource_ready{pod="b", kind="FlinkSessionJob", resource_namespace="etl", name="fine", health="ready", reason="JobRunning"}
        values: 1x60
    alert_rule_test:
      - {eval_time: 4m, alertname: SluiceResourceStalled}
      - eval_time: 10m
        alertname: SluiceResourceStalled
        exp_alerts: &stalled
          - exp_labels: {severity: warning, namespace: etl, kind: FlinkSessionJob, resource_namespace: etl, name: orders, reason: JobFailed}
            exp_annotations:
              summary: A Flink resource is Stalled.
              description: FlinkSessionJob etl/orders is Stalled with JobFailed.
              runbook_url: docs/guides/runbook.md#sluiceresourcestalled
      - {eval_time: 12m, alertname: SluiceResourceStalled, exp_alerts: *stalled}
      - {eval_time: 45m, alertname: SluiceResourceNotReady}
      - {eval_time: 55m, alertname: SluiceResourceStalled}

  - name: a resource that changes its reason alerts, and one that waits for a person or another operator does not
    interval: 1m
    input_series:
      - series: sluice_resource_ready{kind="FlinkSessionJob", resource_namespace="etl", name="orders", health="reconciling", reason="Submitting"}
        values: 0x19 stale
      - series: sluice_resource_ready{kind="FlinkSessionJob", resource_namespace="etl", name="orders", health="reconciling", reason="JobRestarting"}
        values: _x20 0x20
      - series: sluice_resource_ready{kind="FlinkSessionJob", resource_namespace="etl", name="paused", health="reconciling", reason="Paused"}
        values: 0x40
      - series: sluice_resource_ready{kind="FlinkSessionJob", resource_namespace="etl", name="apache", health="unknown"}
        values: 0x40
    alert_rule_test:
      - {eval_time: 29m, alertname: SluiceResourceNotReady}
      - eval_time: 31m
        alertname: SluiceResourceNotReady
        exp_alerts:
          - exp_labels: &orders {severity: warning, namespace: etl, kind: FlinkSessionJob, resource_namespace: etl, name: orders}
            exp_annotations:
              summary: A Flink resource does not become Ready.
              description: FlinkSessionJob etl/orders has not stayed Ready for 30 minutes.
              runbook_url: docs/guides/runbook.md#sluiceresourcenotready

  - name: the restarts that two leaders have counted add up
    interval: 1m
    input_series:
      - series: sluice_job_restarts_total{pod="a", kind="FlinkSessionJob", resource_namespace="etl", name="orders"}
        values: 0x19 3x19 stale
      - series: sluice_job_restarts_total{pod="b", kind="FlinkSessionJob", resource_namespace="etl", name="orders"}
        values: _x40 0x9 2x9 3x70
    alert_rule_test:
      - {eval_time: 58m, alertname: SluiceJobRestartsOften}
      - eval_time: 62m
        alertname: SluiceJobRestartsOften
        exp_alerts:
          - exp_labels: *orders
            exp_annotations:
              summary: A Flink job restarts often.
              description: FlinkSessionJob etl/orders has restarted more than 5 times in an hour.
              runbook_url: docs/guides/runbook.md#sluicejobrestartsoften
      - {eval_time: 90m, alertname: SluiceJobRestartsOften}

  - name: how old a checkpoint may be depends on the job's interval
    interval: 1m
    input_series:
      - series: sluice_job_last_checkpoint_timestamp_seconds{kind="FlinkSessionJob", resource_namespace="etl", name="orders"}
        values: 0x29 1800+60x10
      - series: sluice_job_checkpoint_interval_seconds{kind="FlinkSessionJob", resource_namespace="etl", name="orders"}
        values: 60x40
      - series: sluice_job_last_checkpoint_timestamp_seconds{kind="FlinkSessionJob", resource_namespace="etl", name="hourly"}
        values: 0x40
      - series: sluice_job_checkpoint_interval_seconds{kind="FlinkSessionJob", resource_namespace="etl", name="hourly"}
        values: 3600x40
    alert_rule_test:
      - {eval_time: 22m, alertname: SluiceCheckpointTooOld}
      - eval_time: 25m
        alertname: SluiceCheckpointTooOld
        exp_alerts:
          - exp_labels: *orders
            exp_annotations:
              summary: A Flink job completes no checkpoints.
              description: FlinkSessionJob etl/orders has completed no checkpoint for 25m 0s.
              runbook_url: docs/guides/runbook.md#sluicecheckpointtooold
      - {eval_time: 31m, alertname: SluiceCheckpointTooOld}

  - name: failed checkpoints alert if they go on, and not for one burst or for the count that a new leader finds
    interval: 1m
    input_series:
      - series: sluice_job_failed_checkpoints_total{kind="FlinkSessionJob", resource_namespace="etl", name="orders"}
        values: 0+1x60
      - series: sluice_job_failed_checkpoints_total{kind="FlinkSessionJob", resource_namespace="etl", name="burst"}
        values: 0x2 20x60
      - series: sluice_job_failed_checkpoints_total{kind="FlinkSessionJob", resource_namespace="etl", name="found"}
        values: _x2 500x60
    alert_rule_test:
      - {eval_time: 30m, alertname: SluiceCheckpointsFailOften}
      - eval_time: 55m
        alertname: SluiceCheckpointsFailOften
        exp_alerts:
          - exp_labels: *orders
            exp_annotations:
              summary: Checkpoints of a Flink job fail again and again.
              description: Checkpoints of FlinkSessionJob etl/orders fail 3 times or more in every 30 minutes.
              runbook_url: docs/guides/runbook.md#sluicecheckpointsfailoften

  - name: only a vertex that lacks capacity alerts
    interval: 1m
    input_series:
      - series: sluice_autoscaler_vertices{kind="FlinkSessionJob", resource_namespace="etl", name="orders", reason="Quota"}
        values: 1x40
      - series: sluice_autoscaler_vertices{kind="FlinkSessionJob", resource_namespace="etl", name="orders", reason="RightSize"}
        values: 2x40
    alert_rule_test:
      - {eval_time: 29m, alertname: SluiceAutoscalerLimited}
      - eval_time: 31m
        alertname: SluiceAutoscalerLimited
        exp_alerts:
          - exp_labels: {severity: warning, namespace: etl, kind: FlinkSessionJob, resource_namespace: etl, name: orders, reason: Quota}
            exp_annotations:
              summary: A Flink job needs more capacity than the autoscaler can give it.
              description: FlinkSessionJob etl/orders is not scaled up, because of Quota.
              runbook_url: docs/guides/runbook.md#sluiceautoscalerlimited

  - name: a shard whose leader runs no controllers alerts, and a change of leader does not
    interval: 1m
    input_series:
      - series: leader_election_master_status{instance="a", name="gate-sluice"}
        values: 1x4 0x20
      - series: leader_election_master_status{instance="b", name="gate-sluice"}
        values: 0x6 1x20
      - series: leader_election_master_status{instance="c", name="gate-sluice-shard-a"}
        values: 1x20
      - {series: 'sluice_upgrade_duration_seconds_count{instance="a"}', values: 0x4 stale}
      - {series: 'sluice_upgrade_duration_seconds_count{instance="b"}', values: _x7 0x20}
      - {series: 'sluice_upgrade_duration_seconds_count{instance="c"}', values: 0x4 stale}
    alert_rule_test:
      - {eval_time: 9m, alertname: SluiceNoLeader}
      - eval_time: 11m
        alertname: SluiceNoLeader
        exp_alerts:
          - exp_labels: {severity: critical, lease: gate-sluice-shard-a}
            exp_annotations:
              summary: Sluice has no working leader, or Prometheus does not scrape it.
              description: No replica reports that it works under the lease gate-sluice-shard-a.
              runbook_url: docs/guides/runbook.md#sluicenoleader

  - name: an invalid policy alerts once for all replicas
    interval: 1m
    input_series:
      - {series: 'sluice_policies{pod="a", namespace="ops", state="invalid"}', values: 0x9 1x10}
      - {series: 'sluice_policies{pod="b", namespace="ops", state="invalid"}', values: 0x9 1x10}
      - {series: 'sluice_policies{pod="a", namespace="ops", state="valid"}', values: 3x20}
    alert_rule_test:
      - {eval_time: 9m, alertname: SluicePolicyInvalid}
      - eval_time: 16m
        alertname: SluicePolicyInvalid
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ops}
            exp_annotations:
              summary: A FlinkPolicy is invalid, and is not applied.
              description: "Invalid FlinkPolicies: 1."
              runbook_url: docs/guides/runbook.md#sluicepolicyinvalid
