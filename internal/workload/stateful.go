package workload

import (
	"cmp"
	"strconv"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// Admission refuses an edit that makes a job with state stateless, unless an annotation confirms it. The reconciler
// checks that again, because such an edit can get in while the webhook is absent, or under the canary label.

// UpgradeMode returns the mode of the spec. If an edit has removed the job, it returns the mode that the job had.
func (w *Workload) UpgradeMode() v1beta1.UpgradeMode {
	return cmp.Or(w.Desired.UpgradeMode(), w.LastReconciled.UpgradeMode())
}

// Stateful reports whether the job's state is to be kept: the spec says so, or did until an unconfirmed edit.
func (w *Workload) Stateful() bool { return w.UpgradeMode().Stateful() || w.DropsStateUnconfirmed() }

// MayKeepState reports whether the reconciler may have to keep the job's state. That includes a job whose new spec is
// stateless, because the reconciler may refuse that spec.
func (w *Workload) MayKeepState() bool {
	return w.Stateful() || w.LastReconciled.UpgradeMode().Stateful()
}

// HasState reports whether the job runs, or has state to resume from. Sluice must have written the status.
func (w *Workload) HasState() bool {
	source := w.Status.Sluice.Restore.Source
	return source != v1beta1.RestoreInitial && (source != v1beta1.RestoreEmpty || w.Run() != nil)
}

// MayBecomeStateless reports whether an edit has made a stateful job stateless, and may take effect: either the loss
// of state is confirmed, or there is no state to lose.
func (w *Workload) MayBecomeStateless() bool {
	return w.madeStateless() && (w.stateLossConfirmed() || !w.HasState())
}

// DropsStateUnconfirmed reports whether an edit has made a job with state stateless, without confirmation. A redeploy
// needs none, because it names the state that it wants.
func (w *Workload) DropsStateUnconfirmed() bool {
	return w.madeStateless() && !w.MayBecomeStateless() && w.LastReconciled != nil && w.Edit() != Redeploy
}

// madeStateless reports whether the spec is stateless, and an earlier one promised to keep the job's state.
func (w *Workload) madeStateless() bool {
	state := w.Status.Sluice
	if state == nil || w.Desired.Job == nil || w.Desired.UpgradeMode().Stateful() || w.DecodeError != "" {
		return false
	}
	return state.StatefulGeneration > 0 || state.UpgradeMode.Stateful()
}

// stateLossConfirmed accepts no generation from before the job was last stateful, so that a confirmation counts once.
func (w *Workload) stateLossConfirmed() bool {
	generation, err := strconv.ParseInt(w.Meta.Annotations[v1beta1.AnnotationConfirmStateLoss], 10, 64)
	return err == nil && w.Status.Sluice.StatefulGeneration <= generation && generation <= w.Meta.Generation
}
