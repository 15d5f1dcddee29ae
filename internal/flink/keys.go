package flink

import (
	"slices"
	"strings"
)

// Flink's keys, by their current names.
const (
	KeyCheckpointDir       = "execution.checkpointing.dir"
	KeySavepointDir        = "execution.checkpointing.savepoint-dir"
	KeyCheckpointInterval  = "execution.checkpointing.interval"
	KeyCheckpointTimeout   = "execution.checkpointing.timeout"
	KeyCheckpointRetention = "execution.checkpointing.externalized-checkpoint-retention"
	KeyCheckpointsRetained = "execution.checkpointing.num-retained"
	KeyCheckpointStorage   = "execution.checkpointing.storage"
	KeyStateBackend        = "state.backend.type"
	KeyRestartStrategy     = "restart-strategy.type"
	KeyMaxParallelism      = "pipeline.max-parallelism"
	KeyMaxSlots            = "slotmanager.number-of-slots.max"
	KeyRestorePath         = "execution.state-recovery.path"
	KeyIgnoreUnclaimed     = "execution.state-recovery.ignore-unclaimed-state"
	KeyClaimMode           = "execution.state-recovery.claim-mode"
	KeyHAType              = "high-availability.type"
	KeyHAStorageDir        = "high-availability.storageDir"
	KeyHAClusterID         = "high-availability.cluster-id"
	KeyHAQuorum            = "high-availability.zookeeper.quorum"
	KeyHARoot              = "high-availability.zookeeper.path.root"
	KeyClusterID           = "kubernetes.cluster-id"
	KeyNamespace           = "kubernetes.namespace"
	KeyImage               = "kubernetes.container.image.ref"
	KeyImagePullPolicy     = "kubernetes.container.image.pull-policy"
	KeyServiceAccount      = "kubernetes.service-account"
	KeyJobManagerReplicas  = "kubernetes.jobmanager.replicas"
	KeyEntryPath           = "kubernetes.entry.path"
	KeyConfDir             = "kubernetes.flink.conf.dir"
	KeySecrets             = "kubernetes.secrets"
	KeySecretEnv           = "kubernetes.env.secretKeyRef"
	KeyHadoopConfigMap     = "kubernetes.hadoop.conf.config-map.name"
	KeyHostNetwork         = "kubernetes.hostnetwork.enabled"
	KeySlots               = "taskmanager.numberOfTaskSlots"
	KeyParallelism         = "parallelism.default"
	KeyVertexParallelism   = "pipeline.jobvertex-parallelism-overrides"
	KeyTableParallelism    = "table.exec.resource.default-parallelism"
	KeyRuntimeMode         = "execution.runtime-mode"
	KeyJobName             = "pipeline.name"
	KeyClasspaths          = "pipeline.classpaths"
	KeyDefaultScheme       = "fs.default-scheme"
	KeyRawHTTP             = "user.artifacts.raw-http-enabled"
	KeyArtifactsDir        = "user.artifacts.base-dir"
	KeyArtifactHeaders     = "user.artifacts.http-headers"
	KeyLocalUpload         = "kubernetes.artifacts.local-upload-enabled"
	KeyScheduler           = "jobmanager.scheduler"
	KeySchedulerMode       = "scheduler-mode"
	KeyFixedJobID          = "$internal.pipeline.job-id"
	KeyJars                = "pipeline.jars"
	KeyMainClass           = "$internal.application.main"
	KeyProgramArguments    = "$internal.application.program-args"
	KeySubmitFailedJob     = "execution.submit-failed-job-on-application-error"
	KeyRESTPort            = "rest.port"
	KeyRESTTLS             = "security.ssl.rest.enabled"
)

// rename holds the older names of a key, newest first. Releases before since know only those names.
type rename struct {
	since Version
	older []string
}

var renames = map[string]rename{
	KeyCheckpointDir:       {V1_20, []string{"state.checkpoints.dir", "state.backend.fs.checkpointdir"}},
	KeySavepointDir:        {V1_20, []string{"state.savepoints.dir", "savepoints.state.backend.fs.dir"}},
	KeyCheckpointsRetained: {V1_20, []string{"state.checkpoints.num-retained"}},
	KeyRestorePath:         {V1_20, []string{"execution.savepoint.path"}},
	KeyIgnoreUnclaimed:     {V1_20, []string{"execution.savepoint.ignore-unclaimed-state"}},
	KeyClaimMode:           {V1_20, []string{"execution.savepoint-restore-mode"}},
	KeyHAType:              {V1_17, []string{"high-availability", "recovery.mode"}},
	KeyHAStorageDir:        {V1_15, []string{"high-availability.zookeeper.storageDir", "recovery.zookeeper.storageDir"}},
	KeyHAClusterID: {V1_15, []string{
		"high-availability.zookeeper.path.namespace", "recovery.zookeeper.path.namespace",
	}},
	KeyHAQuorum: {V1_15, []string{"recovery.zookeeper.quorum"}},
	KeyHARoot:   {V1_15, []string{"recovery.zookeeper.path.root"}},
	KeyImage:    {V1_17, []string{"kubernetes.container.image"}},

	KeyCheckpointStorage:                  {V1_20, []string{"state.checkpoint-storage"}},
	"execution.checkpointing.incremental": {V1_20, []string{"state.backend.incremental"}},
	KeyStateBackend:                       {V1_17, []string{"state.backend"}},
	KeyRestartStrategy:                    {V1_17, []string{"restart-strategy"}},
	"env.java.opts.all":                   {V1_17, []string{"env.java.opts"}},
	"kubernetes.jobmanager.cpu.amount":    {V1_17, []string{"kubernetes.jobmanager.cpu"}},
	"kubernetes.taskmanager.cpu.amount":   {V1_17, []string{"kubernetes.taskmanager.cpu"}},
	"taskmanager.memory.network.fraction": {V1_15, []string{"taskmanager.network.memory.fraction"}},
	"taskmanager.memory.network.min":      {V1_15, []string{"taskmanager.network.memory.min"}},
	"taskmanager.memory.network.max":      {V1_15, []string{"taskmanager.network.memory.max"}},
	"taskmanager.memory.managed.size":     {V1_15, []string{"taskmanager.memory.size"}},
}

// spelling holds a key's current name, and how many renames old the name is under which it was written. If a key is
// written under two names, the newer wins, as in Flink.
type spelling struct {
	current string
	age     int
}

var oldSpellings = func() map[string]spelling {
	spellings := map[string]spelling{}
	for current, rename := range renames {
		for i, old := range rename.older {
			spellings[old] = spelling{current, i + 1}
		}
	}
	for _, key := range slices.Concat(OperatorKeys, AutoscalerKeys) {
		for i, alias := range key.Aliases {
			spellings[alias] = spelling{key.Key, i + 1}
		}
	}
	return spellings
}()

func spellingOf(key string) spelling {
	if strings.HasPrefix(key, OperatorPrefix+AutoscalerPrefix) {
		short := spellingOf(strings.TrimPrefix(key, OperatorPrefix))
		return spelling{short.current, short.age + 2}
	}
	if old, found := oldSpellings[key]; found {
		return old
	}
	return spelling{current: key}
}

// CurrentName returns the name under which a Config holds a key.
func CurrentName(key string) string { return spellingOf(key).current }

// KeyForVersion returns the name by which the release knows a key.
func KeyForVersion(version Version, key string) string {
	if rename, found := renames[key]; found && version.Before(rename.since) {
		return rename.older[0]
	}
	return key
}

// IsControllerKey reports whether the key is meant for Sluice or the Apache operator, and not for Flink.
func IsControllerKey(key string) bool {
	return strings.HasPrefix(key, OperatorPrefix) || strings.HasPrefix(key, AutoscalerPrefix)
}

var clusterPrefixes = []string{
	"high-availability.", "jobmanager.memory.", "taskmanager.memory.", KeySlots, "containerized.", "kubernetes.",
	"plugin.", KeyDefaultScheme, KeyRESTPort, KeyRESTTLS,
}

// IsClusterKey reports whether the key is fixed when the cluster starts, so that a session job cannot set it.
func IsClusterKey(key string) bool {
	return HasAnyPrefix(key, clusterPrefixes...) && !IsControllerKey(key)
}

// HasAnyPrefix reports whether the key starts with one of the prefixes.
func HasAnyPrefix(key string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}
