package lifecycle

import (
	"fmt"
	"strconv"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// Admission refuses to make a job with state stateless unless that is confirmed. The reconciler checks it again,
// because an edit can get in while the webhook is absent, or under the canary label.

// HasState reports whether a job that Sluice manages runs, or has state to resume from.
func (r *Resource) HasState() bool {
	source := r.Status.Sluice.Restore.Source
	return source != v1beta1.RestoreInitial && (source != v1beta1.RestoreEmpty || r.Run() != nil)
}

// madeStateless reports whether the spec is stateless, and an earlier one promised to keep the job's state.
func (r *Resource) madeStateless() bool {
	ledger := r.Status.Sluice
	if ledger == nil || r.Wanted.Job == nil || r.Wanted.Job.Spec.UpgradeMode.Stateful() || r.Unreadable != "" {
		return false
	}
	return ledger.StatefulGeneration > 0 || ledger.UpgradeMode.Stateful()
}

// stateLossConfirmed accepts no generation from before the job was last stateful, so a confirmation counts once.
func (r *Resource) stateLossConfirmed() bool {
	generation, err := strconv.ParseInt(r.Meta.Annotations[v1beta1.AnnotationConfirmStateLoss], 10, 64)
	return err == nil && r.Status.Sluice.StatefulGeneration <= generation && generation <= r.Meta.Generation
}

// dropsStateUnconfirmed is false for a redeploy, which names the state that it wants.
func (r *Resource) dropsStateUnconfirmed() bool {
	return r.madeStateless() && r.Recorded != nil && r.HasState() && !r.stateLossConfirmed() && r.edit() != Redeploy
}

func (r *Resource) confirmationRequest() string {
	return fmt.Sprintf("spec.job.upgradeMode: the job has state, which upgradeMode stateless drops. "+
		"Set upgradeMode back, or confirm with the annotation %s: \"%d\". [state-loss-unconfirmed]",
		v1beta1.AnnotationConfirmStateLoss, r.Meta.Generation)
}

// recordStatefulGeneration needs no live read: it rests on the resource alone, which the status write locks.
func (p *pass) recordStatefulGeneration() {
	switch {
	case p.Wanted.Job != nil && p.Wanted.Job.Spec.UpgradeMode.Stateful():
		p.ledger.StatefulGeneration = p.Meta.Generation
	case p.madeStateless() && (p.stateLossConfirmed() || !p.HasState()):
		p.ledger.StatefulGeneration = 0
		p.ledger.UpgradeMode = v1beta1.UpgradeStateless
	}
}
