package lifecycle

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
)

// lastStatePath stands for high-availability data where a path is expected. No such file exists, so a job that
// finds no such data fails, and does not start empty.
const lastStatePath = "KUBERNETES_OPERATOR_LAST_STATE"

const waysOut = "To go on, set initialSavepointPath to the newest savepoint or checkpoint and change savepointRedeployNonce; " +
	"or set upgradeMode to stateless to start empty, which admission will ask you to confirm."

var emptyState = v1beta1.Restore{Source: v1beta1.RestoreEmpty}

// RestorePath is what Flink is told to restore.
func RestorePath(from v1beta1.Restore) string {
	if from.Source == v1beta1.RestoreHA {
		return lastStatePath
	}
	return from.Path
}

func describe(restore v1beta1.Restore) string {
	switch {
	case restore.Source == v1beta1.RestoreHA:
		return "the checkpoint in its high-availability data"
	case restore.Source == v1beta1.RestoreUnknown:
		return "a point that is not known"
	case restore.Path != "":
		return restore.Path
	default:
		return "empty state"
	}
}

// startingPoint returns the state that the next run takes, or why there is none that it may take unasked.
func (p *pass) startingPoint() (v1beta1.Restore, *Cause) {
	from, obstacle := p.wantedStartingPoint()
	if obstacle == nil && p.ledger.Runs == 0 && from.Source != v1beta1.RestoreHA {
		obstacle = p.survivingHAData()
	}
	return from, obstacle
}

func (p *pass) wantedStartingPoint() (v1beta1.Restore, *Cause) {
	restore, target := p.ledger.Restore, p.target()
	if p.Kind == SessionCluster {
		return p.clusterStartingPoint(target)
	}
	initial := v1beta1.Restore{Source: v1beta1.RestoreInitial, Path: target.Job.Spec.InitialSavepointPath}
	switch {
	case p.redeploys():
		return initial, nil
	case restore.Source == v1beta1.RestoreInitial && p.ledger.Runs == 0:
		return p.firstStartingPoint(initial)
	case restore.Source == v1beta1.RestoreInitial:
		return initial, nil
	case !p.stateful():
		// A cluster that is only being put back goes on where it was, as it would after losing a pod.
		if restore.Source == v1beta1.RestoreHA && !p.Edited() && p.haObstacle(restore, target) == nil {
			return restore, nil
		}
		return emptyState, nil
	case restore.Source == v1beta1.RestoreHA:
		return restore, p.haObstacle(restore, target)
	case restore.Source == v1beta1.RestoreUnknown:
		return restore, p.unknownPoint(restore)
	default:
		return restore, nil
	}
}

func (p *pass) unknownPoint(restore v1beta1.Restore) *Cause {
	where := ""
	if dir := p.checkpointDir(restore.JobID); dir != "" {
		where = fmt.Sprintf(" Its checkpoints lie under %s.", dir)
	}
	return NewCause(ReasonRestorePointUnknown, "The job is gone, and its last restore point is not known.%s %s", where, waysOut)
}

// checkpointDir returns where the configuration has a job write its checkpoints, or "".
func (p *pass) checkpointDir(jobID string) string {
	dir := cmp.Or(p.Recorded, p.Wanted).Config.Text(flink.KeyCheckpointDir)
	if dir == "" || jobID == "" {
		return ""
	}
	return strings.TrimSuffix(dir, "/") + "/" + jobID
}

func (p *pass) haObstacle(restore v1beta1.Restore, target *Plan) *Cause {
	switch {
	case !p.Details.HA.Checkpointed[restore.JobID]:
		return p.unknownPoint(restore)
	case !readsHA(restore.FlinkVersion, target):
		return NewCause(reasonCannotKeepState, "The job's state lies in high-availability data that this spec cannot read. "+
			"Run it once with Kubernetes high availability on Flink %s, and then make this change.", flink.ParseVersion(restore.FlinkVersion))
	default:
		return nil
	}
}

// readsHA reports whether a plan can take over high-availability data. The version is empty if it is not known.
func readsHA(version v1beta1.FlinkVersion, plan *Plan) bool {
	return plan.Config.KubernetesHA() && (version == "" || version == plan.Cluster.Version.Name())
}

// clusterStartingPoint keeps a session cluster's high-availability data, and so its jobs, whenever it can be read.
func (p *pass) clusterStartingPoint(target *Plan) (v1beta1.Restore, *Cause) {
	restore := p.ledger.Restore
	if restore.Source != v1beta1.RestoreEmpty && readsHA(restore.FlinkVersion, target) {
		return v1beta1.Restore{Source: v1beta1.RestoreHA, FlinkVersion: target.Cluster.Version.Name()}, nil
	}
	if holders := p.dependents(holdsState); holders != "" && p.Details.HA.Exists {
		return restore, NewCause(reasonCannotKeepState, "The state of %s lies in high-availability data that this spec cannot read. "+
			"Run the cluster once with its former version and high availability, and then make this change.", holders)
	}
	return emptyState, nil
}

func (p *pass) unknownRestore() v1beta1.Restore {
	return v1beta1.Restore{Source: v1beta1.RestoreUnknown, JobID: p.ledger.Run.JobID}
}

// droppedRestore follows a run whose state is not to be kept. initialSavepointPath counts until a job has run.
func (p *pass) droppedRestore() v1beta1.Restore {
	if from := p.ledger.Run.From; from.Source == v1beta1.RestoreInitial {
		return from
	}
	return emptyState
}

// restoreWithoutJobManager returns where the state of a run is when its JobManager cannot be asked.
func (p *pass) restoreWithoutJobManager() v1beta1.Restore {
	run, deployed := p.ledger.Run, p.Deployed()
	inHA := v1beta1.Restore{Source: v1beta1.RestoreHA, JobID: run.JobID}
	if p.Kind != SessionJob {
		inHA.FlinkVersion = deployed.Cluster.Version.Name()
	}
	checkpointed, entered := p.Details.HA.Checkpointed[run.JobID]
	// Without high availability, only a look before the removal can have shown that the job did not run unseen.
	removed := p.ledger.Stop != nil && p.ledger.Stop.Method == v1beta1.StopRemove
	switch {
	case p.Kind == SessionCluster && deployed.Config.KubernetesHA():
		return inHA
	case p.Kind == SessionCluster:
		return emptyState
	case p.ledger.Stop != nil && p.ledger.Stop.DiscardState:
		return p.droppedRestore()
	case p.Kind == Application && checkpointed:
		return inHA
	case !p.stateful():
		return p.droppedRestore()
	case run.Checkpoints == v1beta1.CheckpointsCompleted:
		return p.unknownRestore() // Flink empties a job's entry when the job ends, and so does the loss of a ConfigMap.
	case p.Kind == Application && (entered || !run.WasRunning && (removed || deployed.Config.KubernetesHA())):
		return run.From // It has completed no checkpoint.
	default:
		return p.unknownRestore()
	}
}
