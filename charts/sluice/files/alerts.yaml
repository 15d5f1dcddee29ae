# The alerts of templates/prometheusrule.yaml, which links each to its entry in docs/guides/runbook.md.
#
# Only a leader reports the resources. So these rules leave out the labels of its pod, and look back 2 minutes. An
# alert then stays as it is while the leader or the shard changes.
forResources:
  - alert: SluiceResourceStalled
    expr: |
      max by (kind, resource_namespace, name, reason) (last_over_time(sluice_resource_ready{health="stalled"}[2m]))
    for: 5m
    labels: {severity: warning, namespace: "{{ $labels.resource_namespace }}"}
    annotations:
      summary: A Flink resource is Stalled.
      description: "{{ $labels.kind }} {{ $labels.resource_namespace }}/{{ $labels.name }} is Stalled with {{ $labels.reason }}."

  # The reason is left out, because this is for a resource whose reason keeps changing.
  - alert: SluiceResourceNotReady
    expr: |
      max by (kind, resource_namespace, name) (
        last_over_time(sluice_resource_ready{health=~"reconciling|stalled", reason!~"Paused|Held|AwaitingPromotion"}[2m])
      )
      unless on (kind, resource_namespace, name) ALERTS{alertname="SluiceResourceStalled", alertstate="firing"}
    for: 30m
    labels: {severity: warning, namespace: "{{ $labels.resource_namespace }}"}
    annotations:
      summary: A Flink resource does not become Ready.
      description: "{{ $labels.kind }} {{ $labels.resource_namespace }}/{{ $labels.name }} has not stayed Ready for 30 minutes."

  - alert: SluiceJobRestartsOften
    expr: |
      sum by (kind, resource_namespace, name) (increase(sluice_job_restarts_total[1h])) > 5.5
    labels: {severity: warning, namespace: "{{ $labels.resource_namespace }}"}
    annotations:
      summary: A Flink job restarts often.
      description: "{{ $labels.kind }} {{ $labels.resource_namespace }}/{{ $labels.name }} has restarted more than 5 times in an hour."

  # The 15 minutes cover Flink's default timeout of a checkpoint, and the time between two of Sluice's samples.
  - alert: SluiceCheckpointTooOld
    expr: |
      time() - max by (kind, resource_namespace, name) (last_over_time(sluice_job_last_checkpoint_timestamp_seconds[2m]))
      > 3 * max by (kind, resource_namespace, name) (last_over_time(sluice_job_checkpoint_interval_seconds[2m])) + 15 * 60
    for: 5m
    labels: {severity: warning, namespace: "{{ $labels.resource_namespace }}"}
    annotations:
      summary: A Flink job completes no checkpoints.
      description: "{{ $labels.kind }} {{ $labels.resource_namespace }}/{{ $labels.name }} has completed no checkpoint for {{ $value | humanizeDuration }}."

  # Flink also counts the checkpoints that are due while a job restarts, so one burst of failures is not enough.
  - alert: SluiceCheckpointsFailOften
    expr: |
      sum by (kind, resource_namespace, name) (increase(sluice_job_failed_checkpoints_total[30m])) > 2.5
    for: 45m
    labels: {severity: warning, namespace: "{{ $labels.resource_namespace }}"}
    annotations:
      summary: Checkpoints of a Flink job fail again and again.
      description: "Checkpoints of {{ $labels.kind }} {{ $labels.resource_namespace }}/{{ $labels.name }} fail 3 times or more in every 30 minutes."

  - alert: SluiceAutoscalerLimited
    expr: |
      max by (kind, resource_namespace, name, reason) (
        last_over_time(sluice_autoscaler_vertices{reason=~"HotKey|NoGain|Barred|Limited|Quota|Policy|MemoryPressure"}[2m])
      )
    for: 30m
    labels: {severity: warning, namespace: "{{ $labels.resource_namespace }}"}
    annotations:
      summary: A Flink job needs more capacity than the autoscaler can give it.
      description: "{{ $labels.kind }} {{ $labels.resource_namespace }}/{{ $labels.name }} is not scaled up, because of {{ $labels.reason }}."

# The template puts in the name of each shard's lease, and in full mode the test that the leader's controllers run.
reconciles: and on (job, instance) sluice_upgrade_duration_seconds_count
forEachLease:
  alert: SluiceNoLeader
  expr: |
    absent(leader_election_master_status{name="LEASE"} == 1 RECONCILES)
  for: 5m
  labels: {severity: critical, lease: LEASE}
  annotations:
    summary: Sluice has no working leader, or Prometheus does not scrape it.
    description: No replica reports that it works under the lease LEASE.

forAdmission:
  - alert: SluicePolicyInvalid
    expr: |
      max by (namespace) (sluice_policies{state="invalid"}) > 0
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: A FlinkPolicy is invalid, and is not applied.
      description: "Invalid FlinkPolicies: {{ $value }}."
