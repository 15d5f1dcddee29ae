package plugin

import (
	"cmp"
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
		if isSuspended(specOf(t.named)) {
			return stateEdit(v1beta1.JobSuspended, "The spec already asks for the job to be suspended."), nil
		}
		return stateEdit(v1beta1.JobSuspended, t.stopEffect()), cmp.Or(t.requireJob(), t.requireNoRestore())
	})
}

func (p *plugin) resumeCommand() *cobra.Command {
	return p.editCommand(&cobra.Command{
		Use:   "resume NAME",
		Short: "Start a suspended job",
		Long:  "Set job.state to running, and wait until the job runs.",
	}, func(_ context.Context, t *target) (*edit, error) {
		if !isSuspended(specOf(t.named)) {
			return stateEdit(v1beta1.JobRunning, "The spec already asks for the job to run."), t.requireJob()
		}
		e := stateEdit(v1beta1.JobRunning, "")
		e.admissionKnows = true
		return e, nil
	})
}

func stateEdit(state v1beta1.JobState, effect string) *edit {
	return &edit{
		effect:   effect,
		field:    "job.state",
		suspends: state == v1beta1.JobSuspended,
		spec:     fields{"job": fields{"state": state}},
		holds:    func(spec *v1beta1.CommonSpec) bool { return isSuspended(spec) == (state == v1beta1.JobSuspended) },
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
		if s := summarize(t.named); s.Reason == v1beta1.ReasonPreflightFailed || s.Reason == v1beta1.ReasonSpecRefused {
			return nil, fmt.Errorf("a restart would wait behind an edit of %s that is not applied. %s", t, s.explanation())
		}
		nonce := newNonce(specOf(t.named).RestartNonce)
		return &edit{
			effect:         t.restartRemark(),
			admissionKnows: true,
			field:          "restartNonce",
			spec:           fields{"restartNonce": nonce},
			holds:          func(spec *v1beta1.CommonSpec) bool { return ptr.Deref(spec.RestartNonce, nonce) == nonce },
		}, t.requireNoRestore()
	})
}

// requireNoRestore fails while a restore is pending, since the next stop then gives up the job's state for it.
func (t *target) requireNoRestore() error {
	if t.Edit() == workload.Redeploy {
		return fmt.Errorf("%s waits to be restored from its initialSavepointPath, and would give up its state. "+
			"To call that off, remove job.savepointRedeployNonce", t)
	}
	return nil
}

// stopEffect is the table "How a job is stopped" of docs/reference/state.md, as far as the resource decides it.
func (t *target) stopEffect() string {
	switch {
	case !t.Stateful():
		return "The job is stateless: it is cancelled, and its state is dropped. Its next run starts empty."
	case t.Status.JobStatus.State != v1beta1.StateRunning:
		return "The job does not run, so it takes no savepoint. It is stopped only if that loses no checkpoint."
	case t.UpgradeMode() == v1beta1.UpgradeSavepoint:
		return "The job stops with a savepoint, and its next run starts from that."
	default:
		return "The job stops, and its next run starts from its last checkpoint, or from a savepoint if it needs one."
	}
}

func (t *target) restartRemark() string {
	switch {
	case summarize(t.named).Reason == v1beta1.ReasonRolledBack:
		return "The spec that was rolled back is tried again."
	case t.Kind == workload.SessionCluster:
		return "This command waits for the cluster, and not for its jobs."
	default:
		return ""
	}
}
