package flink

import "slices"

// Keys with these prefixes are meant for the operator, and never reach Flink.
const (
	OperatorPrefix   = "kubernetes.operator."
	AutoscalerPrefix = "job.autoscaler."
)

// The keys of the operator settings that other code names. OperatorKeys has all of them.
const (
	KeyRollback           = OperatorPrefix + "deployment.rollback.enabled"
	KeyPreflight          = OperatorPrefix + "deployment.preflight.enabled"
	KeyRecovery           = OperatorPrefix + "jm-deployment-recovery.enabled"
	KeyRestartFailed      = OperatorPrefix + "job.restart.failed"
	KeyLastStateFallback  = OperatorPrefix + "job.upgrade.last-state-fallback.enabled"
	KeyMaxCheckpointAge   = OperatorPrefix + "job.upgrade.last-state.max.allowed.checkpoint.age"
	KeySavepointOnDelete  = OperatorPrefix + "job.savepoint-on-deletion"
	KeyPeriodicSavepoint  = OperatorPrefix + "periodic.savepoint.interval"
	KeyHealthCheck        = OperatorPrefix + "cluster.health-check.enabled"
	KeySnapshotResources  = OperatorPrefix + "snapshot.resource.enabled"
	KeyMergeByName        = OperatorPrefix + "pod-template.merge-arrays-by-name"
	KeyDownloadHeaders    = OperatorPrefix + "user.artifacts.http.header"
	KeyHeaderHosts        = OperatorPrefix + "user.artifacts.http.hosts"
	KeyAllowedSchemes     = OperatorPrefix + "user.artifacts.allowed-schemes"
	KeyCancelForLastState = OperatorPrefix + "job.upgrade.last-state.job-cancel.enabled"
	KeyScaleInPlace       = OperatorPrefix + "job.upgrade.inplace-scaling.enabled"
	KeyLabelSelector      = OperatorPrefix + "label.selector"
	KeyAutoscaler         = AutoscalerPrefix + "enabled"
)

// ValueType is the form that the value of an operator setting must have.
type ValueType string

// The value types, as the reference page names them.
const (
	TypeBool            ValueType = "boolean"
	TypeDuration        ValueType = "duration"
	TypeCount           ValueType = "count"
	TypeSchedule        ValueType = "schedule"
	TypeSavepointFormat ValueType = "savepoint format"
	TypeMap             ValueType = "map"
	TypeHosts           ValueType = "list of hosts"
	TypeNumber          ValueType = "number"
	TypeSize            ValueType = "size"
	TypeList            ValueType = "list"
	TypeChoice          ValueType = "choice"
	TypeSelector        ValueType = "label selector"
)

// Support says whether Sluice acts on an operator setting.
type Support int

const (
	// Supported means that Sluice acts on the setting.
	Supported Support = iota
	// Unsupported means that only the Apache operator acts on it.
	Unsupported
	// StatusSnapshotsOnly means that it applies to snapshots that are tracked in a job's status, which Sluice lacks.
	StatusSnapshotsOnly
)

// OperatorKey describes one setting of the operator, of the autoscaler or of a blue/green deployment.
type OperatorKey struct {
	Key string
	// Aliases are older names of the key, newest first.
	Aliases []string
	// Type is empty if admission does not check the value.
	Type ValueType
	// Choices are the values of a TypeChoice.
	Choices []string
	// Default is written as a user would write it. It is empty if the setting is unset by default.
	Default string
	// DefaultNote says, in Markdown, what happens when a setting without a Default is unset.
	DefaultNote string
	Support     Support
	// Description is one sentence of Markdown.
	Description string

	// field points to the setting's field. It is nil if the settings have no field for the key.
	field any
}

// OperatorKeys describes every operator setting. Admission's checks and the reference page come from it.
var OperatorKeys = slices.Collect(new(OperatorSettings).keys)

// keys iterates over the one table of operator settings. Each row points to its field in s. The keys for HTTP
// headers, the caps on history and the label selector have no field, because it matters who set them.
func (s *OperatorSettings) keys(yield func(OperatorKey) bool) {
	// Every view runs through the table. Returning it would move it to the heap.
	table := []OperatorKey{
		{
			Key: KeyRollback, Type: TypeBool, Default: "false",
			Description: "Rolls a session job, or a FlinkDeployment with high availability, back to its last stable spec " +
				"if a new spec is not ready in time.",
			field: &s.Rollback,
		},
		{
			Key: OperatorPrefix + "deployment.readiness.timeout", Type: TypeDuration, Default: "5 min",
			Description: "How long a resource may take to become ready before it is rolled back or marked Stalled.",
			field:       &s.ReadinessTimeout,
		},
		{
			Key: KeyPreflight, Type: TypeBool, Default: "true",
			Description: "Checks an edit of a FlinkDeployment [in a pod](preflight.md), before a healthy job is stopped for it.",
			field:       &s.Preflight,
		},
		{
			Key: OperatorPrefix + "deployment.preflight.timeout", Type: TypeDuration, Default: "3 min",
			Description: "How long that pod may make no progress, before the edit is applied unchecked.",
			field:       &s.PreflightTimeout,
		},
		{
			Key: KeyRecovery, Type: TypeBool, Default: "true",
			Aliases:     []string{OperatorPrefix + "reconciler.jm-deployment-recovery.enabled"},
			Description: "Creates the JobManager Deployment again if it goes missing.",
			field:       &s.JobManagerRecovery,
		},
		{
			Key: OperatorPrefix + "jm-deployment.shutdown-ttl", Type: TypeDuration, Default: "1 d",
			Description: "How long an application's JobManager keeps running after its job has ended.",
			field:       &s.ShutdownTTL,
		},
		{
			Key: OperatorPrefix + "jm-deployment.startup.probe.enabled", Type: TypeBool, Default: "true",
			Description: "Gives the JobManager a startup probe.",
			field:       &s.StartupProbe,
		},
		{
			Key: KeyRestartFailed, Type: TypeBool, Default: "false",
			Description: "Starts a FAILED job again.",
			field:       &s.RestartFailed,
		},
		{
			Key: KeyLastStateFallback, Type: TypeBool, Default: "true",
			Description: "Lets a `savepoint` job that is not running upgrade from its last checkpoint.",
			field:       &s.LastStateFallback,
		},
		{
			Key: KeyMaxCheckpointAge, Type: TypeDuration,
			Description: "Makes a `last-state` upgrade take a savepoint if the last checkpoint is older than this.",
			field:       &s.MaxCheckpointAge,
		},
		{
			Key: KeyCancelForLastState, Type: TypeBool, Default: "true",
			Description: "Makes a `last-state` upgrade cancel the job and restore its checkpoint by path, where with `false` " +
				"an application restores from its high-availability data, if that will do.",
			field: &s.CancelForLastState,
		},
		{
			Key: KeyScaleInPlace, Type: TypeBool, Default: "true",
			Description: "Applies new vertex parallelisms without a restart if the job uses the adaptive scheduler.",
			field:       &s.ScaleInPlace,
		},
		{
			Key: OperatorPrefix + "job.upgrade.ignore-pending-savepoint", Support: StatusSnapshotsOnly,
			Description: "Has no effect, because an upgrade never waits for a snapshot.",
		},
		{
			Key: KeySavepointOnDelete, Type: TypeBool,
			DefaultNote: "`true` for a job that is deleted with its cluster or an application with an owner, else `false`",
			Description: "Stops a stateful job with a savepoint when its resource is deleted.",
			field:       &s.SavepointOnDelete,
		},
		{
			Key: OperatorPrefix + "job.drain-on-savepoint-deletion", Type: TypeBool, Default: "false",
			Description: "Drains the job when a deletion stops it with a savepoint.",
			field:       &s.DrainOnDelete,
		},
		{
			Key: KeyPeriodicSavepoint, Type: TypeSchedule,
			Description: "Takes savepoints at this interval, or at the times of this Quartz cron expression.",
			field:       &s.PeriodicSavepoint,
		},
		{
			Key: OperatorPrefix + "periodic.checkpoint.interval", Type: TypeSchedule,
			Description: "Takes checkpoints at this interval, or at the times of this Quartz cron expression.",
			field:       &s.PeriodicCheckpoint,
		},
		{
			Key: OperatorPrefix + "savepoint.format.type", Type: TypeSavepointFormat,
			DefaultNote: "`CANONICAL`",
			Description: "The format of periodic, nonce and stop savepoints: `CANONICAL` or `NATIVE`.",
			field:       &s.SavepointFormat,
		},
		{
			Key: OperatorPrefix + "checkpoint.type", Support: StatusSnapshotsOnly,
			Description: "Has no effect, because a checkpoint on demand is full unless the job uses the changelog state " +
				"backend.",
		},
		{
			Key: OperatorPrefix + "savepoint.cleanup.enabled", Type: TypeBool, Default: "true",
			Description: "Deletes the snapshot resources of periodic and upgrade savepoints that exceed the maximum count or " +
				"age.",
			field: &s.HistoryCleanup,
		},
		{
			Key: OperatorPrefix + "savepoint.history.max.count", Type: TypeCount, Default: "10",
			Description: "How many periodic and upgrade savepoints to keep.",
			field:       &s.HistoryCount,
		},
		{
			Key: OperatorPrefix + "savepoint.history.max.age", Type: TypeDuration, Default: "24 h",
			Description: "How long to keep periodic and upgrade savepoints.",
			field:       &s.HistoryAge,
		},
		{
			Key: keyHistoryCountCap, Type: TypeCount,
			Description: "Caps the maximum count. A resource can lower the cap in `defaultConfiguration`, and cannot raise it.",
		},
		{
			Key: keyHistoryAgeCap, Type: TypeDuration,
			Description: "Caps the maximum age, in the same way.",
		},
		{
			Key: OperatorPrefix + "savepoint.dispose-on-delete", Type: TypeBool, Default: "false",
			Description: "The value of `disposeOnDelete` on the savepoints that Sluice creates.",
			field:       &s.DisposeOnDelete,
		},
		{
			Key: OperatorPrefix + "savepoint.trigger.grace-period", Support: StatusSnapshotsOnly,
			Description: "Has no effect, because Sluice does not track savepoints in a job's status.",
		},
		{
			Key: OperatorPrefix + "checkpoint.trigger.grace-period", Support: StatusSnapshotsOnly,
			Description: "Has no effect, because Sluice does not track checkpoints in a job's status.",
		},
		{
			Key: KeySnapshotResources, Type: TypeBool, Default: "true", Support: Unsupported,
			Description: "Sluice always uses FlinkStateSnapshots, so only `false` gets a warning.",
			field:       &s.SnapshotResources,
		},
		{
			Key: KeyHealthCheck, Type: TypeBool, Default: "false",
			Description: "Restarts an application whose job is unhealthy.",
			field:       &s.HealthCheck,
		},
		{
			Key: OperatorPrefix + "cluster.health-check.restarts.window", Type: TypeDuration, Default: "2 min",
			Description: "The period over which the health check counts a job's restarts.",
			field:       &s.RestartWindow,
		},
		{
			Key: OperatorPrefix + "cluster.health-check.restarts.threshold", Type: TypeCount, Default: "64",
			Description: "How many restarts the health check allows in that period.",
			field:       &s.RestartThreshold,
		},
		{
			Key: OperatorPrefix + "cluster.health-check.checkpoint-progress.enabled", Type: TypeBool, Default: "true",
			Description: "Makes the health check also require that checkpoints complete.",
			field:       &s.ProgressCheck,
		},
		{
			Key: OperatorPrefix + "cluster.health-check.checkpoint-progress.window", Type: TypeDuration,
			Description: "How long the health check lets a job go without completing a checkpoint.",
			field:       &s.ProgressWindow,
		},
		{
			Key: OperatorPrefix + "events.exceptions.limit-per-reconciliation", Type: TypeCount, Default: "10",
			Description: "How many new failures of a job become [events](status.md#exceptions) at a time. 0 turns them off.",
			field:       &s.ExceptionLimit,
		},
		{
			Key: OperatorPrefix + "events.exceptions.stacktrace-lines", Type: TypeCount, Default: "5",
			Description: "How many lines of the stack trace such an event has.",
			field:       &s.ExceptionLines,
		},
		{
			Key: KeyMergeByName, Type: TypeBool, Default: "false",
			Description: "Merges the lists of pod templates by name instead of by position.",
			field:       &s.MergeListsByName,
		},
		{
			Key: OperatorPrefix + "session.deletion.block-on-session-jobs", Type: TypeBool, Default: "true",
			Description: "Makes the deletion of a session cluster wait for the FlinkSessionJobs that name it.",
			field:       &s.BlockOnSessionJobs,
		},
		{
			Key: OperatorPrefix + "session.deletion.block-on-unmanaged-jobs", Type: TypeBool, Default: "true",
			Aliases: []string{OperatorPrefix + "session.block-on-unmanaged-jobs"},
			Description: "Makes that deletion also wait for jobs that have no resource, unless `block-on-session-jobs` is " +
				"`false`.",
			field: &s.BlockOnUnmanagedJobs,
		},
		{
			Key: KeyDownloadHeaders, Type: TypeMap,
			Description: "The HTTP headers for downloading a session job's jar, as `k1:v1,k2:v2`.",
		},
		{
			Key: KeyHeaderHosts, Type: TypeHosts,
			Description: "The hosts, as `a;b`, to which jobs may send the headers that they inherit from the session cluster " +
				"or the defaults that set this key, which only Sluice has.",
		},
		{
			Key: KeyLabelSelector, Type: TypeSelector,
			Description: "Limits the default [shard](../guides/shards.md) to the resources that it selects. It counts only in " +
				"`defaultConfiguration`.",
		},
		{
			Key: OperatorPrefix + "reconcile.interval", Default: "15 s", Support: Unsupported,
			Description: "How often the Apache operator reconciles a resource.",
			field:       &s.ReconcileInterval,
		},
		{
			Key: KeyAutoscaler, Type: TypeBool, Default: "false",
			Description: "Turns on the [autoscaler](autoscaler.md). It is written without the prefix.",
			field:       &s.Autoscaler,
		},
	}
	for _, key := range table {
		if !yield(key) {
			return
		}
	}
}

// LookupOperatorKey returns the table's row for a key, by its current name.
func LookupOperatorKey(name string) (OperatorKey, bool) {
	for _, key := range OperatorKeys {
		if key.Key == name {
			return key, true
		}
	}
	return OperatorKey{}, false
}
