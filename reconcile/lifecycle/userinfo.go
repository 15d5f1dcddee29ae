package lifecycle

import (
	"slices"
	"strings"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
)

// Admission refuses a user and password in the address of a state directory, but a job may have had them before, or
// inherit them. Its status holds its paths without them, and they are put back from the spec whenever a path is used.

// stateAddresses are those under which the plan's restore points lie.
func (plan *Plan) stateAddresses() []string {
	if plan == nil || plan.Job == nil {
		return nil
	}
	return []string{plan.Job.Spec.InitialSavepointPath, plan.Config.Text(flink.KeySavepointDir), plan.Config.Text(flink.KeyCheckpointDir)}
}

// PathForFlink returns a path of the status with the user and password that the spec has for its bucket. If the job
// has just moved to another bucket, they are in the last stable spec.
func (r *Resource) PathForFlink(path string) string {
	if path == "" {
		return ""
	}
	whole, found := flink.WithUserInfo(path, r.Deployed().stateAddresses())
	if !found && strings.Contains(r.Status.ReconciliationStatus.LastStableSpec, "@") {
		whole, _ = flink.WithUserInfo(path, r.stable().stateAddresses())
	}
	return whole
}

// pathForStatus leaves out a user and password that a spec holds. Others were set by the job's own code, and nothing
// could restore the path without them.
func (r *Resource) pathForStatus(path string) string {
	bare, userInfo := flink.CutUserInfo(path)
	if userInfo == "" {
		return path
	}
	addresses := slices.Concat(r.Wanted.stateAddresses(), r.Recorded.stateAddresses(), r.stable().stateAddresses())
	if slices.ContainsFunc(addresses, func(address string) bool { return strings.Contains(address, "//"+userInfo) }) {
		return bare
	}
	return path
}

// mapPaths changes each restore point of a ledger.
func mapPaths(ledger *v1beta1.ReconcilerState, change func(string) string) {
	ledger.Restore.Path = change(ledger.Restore.Path)
	ledger.Snapshots.LastStopSavepoint = change(ledger.Snapshots.LastStopSavepoint)
	if ledger.Run != nil {
		ledger.Run.From.Path = change(ledger.Run.From.Path)
	}
}
