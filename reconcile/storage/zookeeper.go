package storage

import (
	"slices"
	"time"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/toolbox"
	"github.com/sluice-operator/sluice/internal/workload"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

// This file deletes the paths in ZooKeeper that package lifecycle has listed as obsolete, and takes them off that list.

const (
	// znodeRetryTime is how long a path is tried again. Its ZooKeeper may be gone for good.
	znodeRetryTime = 10 * time.Minute
	// maxWaitingZNodes is how many paths wait for a run to work. Until it does, a pod could take the quota that it needs.
	maxWaitingZNodes = 3
)

// znodeTask returns the task for the obsolete paths in one ZooKeeper, or nil.
func znodeTask(w *workload.Workload) *Task {
	if w.Status.Sluice == nil {
		return nil
	}
	data, run := w.Status.Sluice.ZooKeeper, w.Run()
	if data == nil || len(data.Obsolete) == 0 || !isOwn(w) || w.Deployed() == nil {
		return nil
	}
	if isStarting := run != nil && !run.WasRunning; isStarting && len(data.Obsolete) <= maxWaitingZNodes {
		return nil
	}
	request := &toolbox.Request{Command: toolbox.DeleteZNodes, TimeoutSeconds: lookupSeconds, Quorum: likeliestQuorum(data)}
	for _, znode := range data.Obsolete {
		if znode.Quorum == request.Quorum {
			request.ZNodes = append(request.ZNodes, toolbox.ZNode{Path: znode.Path, JobID: znode.JobID})
		}
	}
	return newTask(toolbox.Digest(request), w.Deployed().Cluster, request)
}

// likeliestQuorum returns the quorum of an obsolete path that is most likely to answer. That is the one in use, or else
// the newest. Any other may be mistyped or gone, and must not hold up that one.
func likeliestQuorum(data *v1beta1.ZooKeeperData) string {
	isInUse := func(znode v1beta1.ZNode) bool { return data.Current != nil && znode.Quorum == data.Current.Quorum }
	if slices.ContainsFunc(data.Obsolete, isInUse) {
		return data.Current.Quorum
	}
	return data.Obsolete[len(data.Obsolete)-1].Quorum
}

// recordZNodeFailure gives up on the paths that have been tried for long enough. A deletion does not wait for a pod
// that cannot be created, because its namespace or its service account may be gone.
func recordZNodeFailure(w *workload.Workload, task *Task, cause *conditions.Explanation, now time.Time) Outcome {
	message := w.Redact(cause.Message)
	status, left := withoutZNodes(w, task, func(znode v1beta1.ZNode) bool {
		return now.Sub(znode.Since.Time) > znodeRetryTime || w.Deleting() && cause.Reason == v1beta1.ReasonPodBlocked
	})
	if left == nil {
		return Outcome{Event: conditions.Explain(v1beta1.ReasonZooKeeperNotCleaned,
			"The data of earlier runs is not deleted from ZooKeeper yet. %s", message)}
	}
	return Outcome{Status: status, Event: lifecycle.ZNodesLeft(left, message)}
}

func recordZNodes(w *workload.Workload, task *Task, answer toolbox.Answer, now time.Time) Outcome {
	if !answer.Done {
		return recordZNodeFailure(w, task, conditions.Explain(v1beta1.ReasonStorageUnreadable, "Cause: %s", answer.Failure), now)
	}
	status, asked := withoutZNodes(w, task, func(v1beta1.ZNode) bool { return true })
	kept := slices.DeleteFunc(asked, func(znode v1beta1.ZNode) bool { return !slices.Contains(answer.Kept, znode.Path) })
	if len(kept) == 0 {
		return Outcome{Status: status}
	}
	return Outcome{Status: status, Event: lifecycle.ZNodesLeft(kept, "It holds another job, perhaps of another namespace.")}
}

// withoutZNodes returns the status without those of the task's paths that match, and those paths.
func withoutZNodes(
	w *workload.Workload, task *Task, match func(v1beta1.ZNode) bool,
) (status *v1beta1.FlinkDeploymentStatus, removed []v1beta1.ZNode) {
	status = w.Status.DeepCopy()
	data := status.Sluice.ZooKeeper
	data.Obsolete = nil
	for _, znode := range w.Status.Sluice.ZooKeeper.Obsolete {
		if znode.Quorum == task.Request.Quorum && match(znode) {
			removed = append(removed, znode)
		} else {
			data.Obsolete = append(data.Obsolete, znode)
		}
	}
	return status, removed
}
