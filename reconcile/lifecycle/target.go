package lifecycle

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/workload"
)

// This file says what should run, and how that differs from the current run.

// target returns the spec that should run.
func (p *planner) target() *workload.ResolvedSpec {
	switch {
	case p.rollingBack():
		return cmp.Or(p.LastStable(), p.LastReconciled)
	case p.editWithheld() && p.LastReconciled != nil:
		return p.LastReconciled
	default:
		return p.Desired
	}
}

// editWithheld reports whether the spec holds an edit that must not be applied.
func (p *planner) editWithheld() bool { return p.refused() || p.preflightFailed() }

// refused reports whether the spec holds an edit that admission would have refused. Sluice never applies such an
// edit. The running job keeps running, and can still be suspended.
func (p *planner) refused() bool { return p.specErrors() != "" }

func (p *planner) specErrors() string {
	if p.Desired.HasJob() && p.Desired.Job.Spec.SQL.AwaitsScript() {
		return cmp.Or(p.live.SpecErrors, "spec.job.sql.configMapKeyRef: the script has not been loaded.")
	}
	if !p.DropsStateUnconfirmed() {
		return p.live.SpecErrors
	}
	return strings.TrimSpace(fmt.Sprintf("%s spec.job.upgradeMode: the job has state, which upgradeMode stateless drops. "+
		"Set upgradeMode back, or confirm with the annotation %s: \"%d\". [state-loss-unconfirmed]",
		p.live.SpecErrors, v1beta1.AnnotationConfirmStateLoss, p.Meta.Generation))
}

// rollingBack reports whether the last stable spec runs in place of the last reconciled one. Any edit ends that,
// unless it is withheld.
func (p *planner) rollingBack() bool { return p.state.Rollback && (p.editWithheld() || !p.Edited()) }

// effectiveMode returns the upgradeMode that counts. A withheld edit cannot give up the job's state.
func (p *planner) effectiveMode() v1beta1.UpgradeMode {
	switch last := p.LastReconciled.UpgradeMode(); {
	case p.editWithheld() && last.Stateful():
		return last
	case p.DropsStateUnconfirmed():
		// The earlier, stateful mode was never recorded, because setting it restarted nothing.
		return v1beta1.UpgradeSavepoint
	default:
		return p.UpgradeMode()
	}
}

// keepsState reports whether the effective upgradeMode is a stateful one.
func (p *planner) keepsState() bool { return p.effectiveMode().Stateful() }

// redeploys reports whether the spec asks for a start from initialSavepointPath.
func (p *planner) redeploys() bool { return !p.editWithheld() && p.Edit() == workload.Redeploy }

// dropsState reports whether the spec says that the state of the current run is not needed.
func (p *planner) dropsState() bool {
	return !p.keepsState() || p.redeploys() && !p.Deleting() || p.Retired()
}

// change returns what it takes to get from the current run to the target.
func (p *planner) change() workload.Change {
	run, deployed, target := p.state.Run, p.Deployed(), p.target()
	change := p.Edit()
	if deployed != p.LastReconciled || target != p.Desired {
		change = workload.Compare(deployed, target)
	}
	switch {
	case p.rollingBack() && !run.Rollback:
		return workload.Restart
	case p.redeploys():
		return workload.Redeploy
	case run.Outdated, change == workload.Redeploy:
		return workload.Restart
	case !run.WasRunning && p.restoreOptionsChanged(deployed, target):
		return workload.Restart
	case run.Rollback && !p.rollingBack():
		// The user has edited the spec back to the stable one, which then only has to be recorded.
		return max(change, workload.InPlace)
	default:
		return change
	}
}

// restoreOptionsChanged reports an edit that means nothing to a running job, and may fix one that has never run.
func (p *planner) restoreOptionsChanged(deployed, target *workload.ResolvedSpec) bool {
	if deployed.Job == nil || target.Job == nil {
		return false
	}
	from := p.state.Run.From
	pathChanged := from.Source == v1beta1.RestoreInitial && from.Path != target.Job.Spec.InitialSavepointPath
	return pathChanged || deployed.Job.AllowsNonRestoredState() != target.Job.AllowsNonRestoredState()
}

// nothingShouldRun reports whether the resource is deleted or suspended.
func (p *planner) nothingShouldRun() bool { return p.Deleting() || p.Suspended() }

// runIsObsolete reports whether the spec asks for something other than the current run.
func (p *planner) runIsObsolete() bool { return p.nothingShouldRun() || p.change() >= workload.Restart }

// clusterForgetsJob reports whether a session job has to stop, to keep its state through a restart of its cluster.
func (p *planner) clusterForgetsJob() bool {
	return p.SessionCluster.Phase == SessionClusterDraining && p.keepsState()
}

func (p *planner) mustStop() bool { return p.runIsObsolete() || p.clusterForgetsJob() }

// recordDesired makes the resource's spec the last reconciled one.
func (p *planner) recordDesired() {
	p.recordZNode()
	p.nextReconciled = p.Desired
	p.state.Rollback = false
	p.state.Preflight = nil
	if p.Desired.HasJob() {
		p.state.UpgradeMode = p.Desired.UpgradeMode()
	}
	if !p.state.UpgradeMode.Stateful() {
		p.state.StatefulGeneration = 0
	}
}
