package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
)

var (
	jobMissing           = define("job-missing", Error, "A FlinkSessionJob has no `job`.")
	parallelismInvalid   = define("parallelism-invalid", Error, "The parallelism is below 1.")
	entryClassInvalid    = define("entry-class-invalid", Error, "`entryClass` is not the name of a Java class.")
	checkpointDirMissing = define("checkpoint-dir-missing", Error, "A stateful job has no checkpoint directory.")
	checkpointsInMemory  = define("checkpoints-in-memory", Error, "A stateful job keeps its checkpoints in the JobManager's memory. A warning with high availability alone.")
	savepointDirMissing  = define("savepoint-dir-missing", Error, "Savepoints are asked for, and have no directory.")
)

var javaClassName = regexp.MustCompile(`^[\pL_$][\pL\pN_$]*(\.[\pL_$][\pL\pN_$]*)*$`)

func checkJob(r *review) {
	if r.sessionJob != nil && r.sessionJob.Spec.Job == nil {
		r.report(jobMissing, "spec.job", "the resource describes no job.", "Add spec.job with a jarURI or an entryClass.")
		return
	}
	if r.job == nil {
		return
	}
	spec := r.job.Spec
	checkOneOf(r, "spec.job.state", spec.State, "running suspended")
	checkOneOf(r, "spec.job.upgradeMode", spec.UpgradeMode, "stateless savepoint last-state")
	if spec.EntryClass != "" && !javaClassName.MatchString(spec.EntryClass) {
		r.report(entryClassInvalid, "spec.job.entryClass", quote(spec.EntryClass)+" is not the name of a Java class.", "Write it like com.example.Orders.")
	}
	if !r.replicasSetParallelism() {
		field, parallelism := r.config.Field(flink.KeyParallelism), r.job.Parallelism
		if spec.Parallelism != nil {
			field, parallelism = "spec.job.parallelism", int(*spec.Parallelism)
		}
		if parallelism < 1 {
			r.report(parallelismInvalid, field, fmt.Sprintf("a job cannot run with a parallelism of %d.", parallelism), "Use 1 or more.")
		}
	}
	if r.configKnown() {
		checkStateDirsSet(r)
		checkCheckpointStorage(r)
	}
}

func (r *review) replicasSetParallelism() bool {
	return r.deployment != nil && r.cluster.TaskManager.Spec.Replicas != nil
}

func checkStateDirsSet(r *review) {
	spec := r.job.Spec
	setDir := func(key string) string {
		return "Set " + flink.KeyForVersion(r.cluster.Version, key) + " to a bucket or to a directory on a persistent volume."
	}
	if spec.UpgradeMode.Stateful() && !r.config.Has(flink.KeyCheckpointDir) {
		r.report(checkpointDirMissing, "spec.job.upgradeMode",
			fmt.Sprintf("upgradeMode %s needs a checkpoint directory, and none is set.", spec.UpgradeMode), setDir(flink.KeyCheckpointDir))
	}
	if r.config.Has(flink.KeySavepointDir) {
		return
	}
	need := func(asked bool, field, asker string) {
		if asked {
			r.report(savepointDirMissing, field, asker+" needs a savepoint directory, and none is set.", setDir(flink.KeySavepointDir))
		}
	}
	_, periodic := r.config.Get(flink.KeyPeriodicSavepoint)
	need(spec.UpgradeMode == v1beta1.UpgradeSavepoint, "spec.job.upgradeMode", "upgradeMode savepoint")
	need(spec.SavepointTriggerNonce != nil, "spec.job.savepointTriggerNonce", "savepointTriggerNonce")
	need(periodic, r.config.Field(flink.KeyPeriodicSavepoint), "taking periodic savepoints")
	need(r.config.Has(flink.KeyMaxCheckpointAge), r.config.Field(flink.KeyMaxCheckpointAge), "limiting the checkpoint's age")
}

const keyCheckpointStorage, keyStateBackend = "execution.checkpointing.storage", "state.backend.type"

// The older state backends of Flink 1 are their own checkpoint storage, whatever keyCheckpointStorage says.
const memoryBackendFactory = "org.apache.flink.runtime.state.memory.MemoryStateBackendFactory"

var fileBackendFactories = []string{
	"org.apache.flink.runtime.state.filesystem.FsStateBackendFactory",
	"org.apache.flink.contrib.streaming.state.RocksDBStateBackendFactory",
}

// checkCheckpointStorage looks for Flink's JobManagerCheckpointStorage. Even with a directory, it sends all state
// through the JobManager's memory and fails past a fixed size, for savepoints too.
func checkCheckpointStorage(r *review) {
	stateful := r.job.Spec.UpgradeMode.Stateful()
	if !stateful && !r.config.HighAvailability() {
		return
	}
	var key, better string
	switch backend := r.config.Text(keyStateBackend); {
	case strings.EqualFold(backend, "jobmanager") || backend == memoryBackendFactory:
		key, better = keyStateBackend, "hashmap"
	case strings.EqualFold(r.config.Text(keyCheckpointStorage), "jobmanager") && !slices.Contains(fileBackendFactories, backend):
		key, better = keyCheckpointStorage, "filesystem"
	default:
		return
	}
	field, fix := r.config.Field(key), fmt.Sprintf("Set %s to %s.", flink.KeyForVersion(r.cluster.Version, key), better)
	if r.sessionJob != nil && !r.owns(key) {
		field = upgradeModeField
	}
	r.report(checkpointsInMemory.ErrorIf(stateful), field,
		"checkpoints are kept in the JobManager's memory, so every checkpoint and savepoint fails once a task has 5 MiB of state.", fix)
}
