package plugin

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/workload"
)

func (p *plugin) suspendCommand() *cobra.Command {
	return p.editCommand(&cobra.Command{
		Use:   "suspend NAME",
		Short: "Stop a job until it is resumed",
		Long:  "Set job.state to suspended, and wait until the job has stopped. Its upgradeMode decides about its state.",
	}, func(_ context.Context, t *target) (*edit, error) {
		effect := t.stopEffect()
		if isSuspended(specOf(t.named)) {
			effect = "The spec already asks for the job to be suspended."
		}
		return stateEdit(v1beta1.JobSuspended, effect), t.requireJob()
	})
}

func (p *plugin) resumeCommand() *cobra.Command {
	return p.editCommand(&cobra.Command{
		Use:   "resume NAME",
		Short: "Start a suspended job",
		Long:  "Set job.state to running, and wait until the job runs.",
	}, func(_ context.Context, t *target) (*edit, error) {
		return stateEdit(v1beta1.JobRunning, t.resumeEffect()), t.requireJob()
	})
}

func stateEdit(state v1beta1.JobState, effect string) *edit {
	return &edit{
		effect: effect,
		field:  "job.state",
		spec:   fields{"job": fields{"state": state}},
		holds:  func(spec *v1beta1.CommonSpec) bool { return isSuspended(spec) == (state == v1beta1.JobSuspended) },
	}
}

func (p *plugin) restartCommand() *cobra.Command {
	return p.editCommand(&cobra.Command{
		Use:   "restart NAME",
		Short: "Restart a job or a session cluster",
		Long:  "Give restartNonce a new value, and wait until the job or the session cluster runs again.",
	}, func(_ context.Context, t *target) (*edit, error) {
		if isSuspended(specOf(t.named)) {
			return nil, fmt.Errorf("%s is suspended. Use resume to start it", t)
		}
		nonce := newNonce(specOf(t.named).RestartNonce)
		return &edit{
			effect: t.restartEffect(),
			field:  "restartNonce",
			spec:   fields{"restartNonce": nonce},
			holds:  func(spec *v1beta1.CommonSpec) bool { return ptr.Deref(spec.RestartNonce, nonce) == nonce },
		}, nil
	})
}

// stopEffect is the table "How a job is stopped" of docs/reference/state.md, as far as the resource decides it.
func (t *target) stopEffect() string {
	switch {
	case !t.Stateful():
		return "The job is stateless: it is cancelled, and its state is dropped. Its next run starts empty."
	case t.Status.JobStatus.State != v1beta1.StateRunning:
		return "The job does not run, so it takes no savepoint. Its next run starts from its newest checkpoint or savepoint."
	case t.UpgradeMode() == v1beta1.UpgradeSavepoint:
		return "The job stops with a savepoint, and its next run starts from that."
	default:
		return "The job stops, and its next run starts from its last checkpoint, or from a savepoint if it needs one."
	}
}

func (t *target) restartEffect() string {
	switch {
	case t.Kind == workload.SessionCluster:
		return "The session cluster restarts, with all its jobs. The FlinkSessionJobs that are stateful keep their state."
	case t.runner != t.named && t.Stateful() && summarize(t.runner).Ready && !t.Desired.SharesCheckpointDir():
		return "The other colour starts, and takes the job over from a savepoint."
	default:
		return t.stopEffect()
	}
}

func (t *target) resumeEffect() string {
	state := ptr.Deref(t.Status.Sluice, v1beta1.ReconcilerState{})
	job := jobOf(specOf(t.named))
	redeploys := t.LastReconciled.HasJob() &&
		v1beta1.NonceChanged(t.LastReconciled.Job.Spec.SavepointRedeployNonce, job.SavepointRedeployNonce)
	isFirst := state.Runs == 0 || state.Restore.Source == v1beta1.RestoreInitial
	switch {
	case job.State != v1beta1.JobSuspended:
		return "The spec already asks for the job to run."
	case (isFirst || redeploys) && job.InitialSavepointPath != "":
		return "The job starts from " + t.Redact(job.InitialSavepointPath) + "."
	case t.Stateful() && state.Restore.Path != "":
		return "The job starts from " + t.Redact(state.Restore.Path) + "."
	case !t.Stateful() || state.Restore.Source == v1beta1.RestoreEmpty:
		return "The job starts with empty state."
	default:
		return "The job starts from its newest state, if it has any."
	}
}
