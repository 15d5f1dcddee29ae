package lifecycle

import (
	"cmp"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// refused reports whether the spec holds an edit that admission would have refused. It is never acted on, but
// it stops neither the running job nor a suspension.
func (p *pass) refused() bool { return p.refusal() != "" }

func (p *pass) refusal() string {
	if !p.dropsStateUnconfirmed() {
		return p.Details.Refusal
	}
	return strings.TrimSpace(p.Details.Refusal + " " + p.confirmationRequest())
}

func (r *Resource) suspended() bool {
	return r.Kind != SessionCluster && r.Wanted.Job != nil && r.Wanted.Job.Spec.State == v1beta1.JobSuspended
}

// upgradeMode is the spec's, but a refused one does not get to give up the job's state.
func (p *pass) upgradeMode() v1beta1.UpgradeMode {
	if recorded := upgradeModeOf(p.Recorded); p.refused() && recorded.Stateful() {
		return recorded
	}
	if p.dropsStateUnconfirmed() {
		return v1beta1.UpgradeSavepoint // The mode that kept state was never recorded, since it restarted nothing.
	}
	return upgradeModeOf(p.Wanted, p.Recorded)
}

func (p *pass) stateful() bool { return p.upgradeMode().Stateful() }

// unwanted reports whether nothing should run.
func (p *pass) unwanted() bool { return p.deleting() || p.suspended() }

// evicted reports whether a session job must get out of the way of its cluster's restart.
func (p *pass) evicted() bool { return p.Host.Draining && p.stateful() }

// rollingBack reports whether the stable spec stands in for the recorded one. Any edit ends that.
func (p *pass) rollingBack() bool { return p.ledger.Rollback && (p.refused() || !p.Edited()) }

// target returns the plan that should run.
func (p *pass) target() *Plan {
	switch {
	case p.rollingBack():
		return cmp.Or(p.stable(), p.Recorded)
	case p.refused() && p.Recorded != nil:
		return p.Recorded
	default:
		return p.Wanted
	}
}

// change returns what it takes to get from the present run to the target.
func (p *pass) change() Change {
	run, deployed, target := p.ledger.Run, p.Deployed(), p.target()
	change := p.compare(deployed, target)
	switch {
	case p.rollingBack() && !run.Rollback:
		return Restart
	case p.redeploys():
		return Redeploy
	case run.Outdated, change == Redeploy:
		return Restart
	case !run.WasRunning && p.restoresOtherwise(deployed, target):
		return Restart
	case run.Rollback && !p.rollingBack():
		return max(change, InPlace) // Edited back to the stable spec, which has only to be recorded.
	default:
		return change
	}
}

// restoresOtherwise reports an edit that means nothing to a running job, and may be the fix for one that never ran.
func (p *pass) restoresOtherwise(deployed, target *Plan) bool {
	if deployed.Job == nil || target.Job == nil {
		return false
	}
	from := p.ledger.Run.From
	return ptr.Deref(deployed.Job.Spec.AllowNonRestoredState, false) != ptr.Deref(target.Job.Spec.AllowNonRestoredState, false) ||
		from.Source == v1beta1.RestoreInitial && from.Path != target.Job.Spec.InitialSavepointPath
}

// redeploys reports whether the spec asks for a start from initialSavepointPath.
func (p *pass) redeploys() bool {
	return p.Recorded != nil && !p.refused() && p.edit() == Redeploy
}

// discards reports whether the spec says that the state of the present run is not to be kept.
func (p *pass) discards() bool { return !p.stateful() || p.redeploys() && !p.deleting() }

// superseded reports whether the spec asks for something other than the present run.
func (p *pass) superseded() bool { return p.unwanted() || p.change() >= Restart }

func (p *pass) mustStop() bool { return p.superseded() || p.evicted() }

// recordWanted makes the spec the recorded one.
func (p *pass) recordWanted() {
	p.recorded, p.ledger.Rollback = p.Wanted, false
	if job := p.Wanted.Job; job != nil {
		p.ledger.UpgradeMode = job.Spec.UpgradeMode
	}
	if !p.ledger.UpgradeMode.Stateful() {
		p.ledger.StatefulGeneration = 0
	}
}
