package lifecycle

import "github.com/sluice-operator/sluice/api/v1beta1"

// FailIfUnstarted gives a resource that stalls outside of Decide the lifecycleState that Decide would. One that has no
// status yet gets its first ledger too, since a state without a ledger would count as another operator's.
func FailIfUnstarted(status *v1beta1.CommonStatus) {
	if status.Sluice == nil {
		status.Sluice = &v1beta1.ReconcilerState{StatusChecksum: sealOf(status), Restore: v1beta1.Restore{Source: v1beta1.RestoreInitial}}
	}
	if status.LifecycleState == "" || status.LifecycleState == v1beta1.LifecycleCreated {
		status.LifecycleState = v1beta1.LifecycleFailed
	}
}
