package simulation

import (
	"context"
	"time"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/artifact"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

// injectedFaults are the faults that are in force. The zero value has none.
type injectedFaults struct {
	// chooseFault decides what goes wrong with a request.
	chooseFault func(kind requestKind, what string) requestFault
	// slowNode delays pods and watches at random, and lets time pass in the middle of the controller's work.
	slowNode bool
	// staleUntil holds back a kind's events from the cache.
	staleUntil map[string]time.Time
	// failures holds for every JobManager, also for those that start later.
	failures flinktest.Failures
	// hungCluster names a cluster whose JobManager answers no request before its timeout.
	hungCluster string
	missingJars map[string]bool
	// storageIsDown fails whatever the toolbox is asked. Jobs that run do not notice.
	storageIsDown bool
	// zooKeeperIsDown fails what the toolbox asks of any ZooKeeper. Jobs that run do not notice.
	zooKeeperIsDown bool
	// crashingPath ends any toolbox pod that is to check it, as metadata that is too large for its memory would.
	crashingPath string
	// quotaIsUsedUp refuses the pods that the controller creates.
	quotaIsUsedUp bool
	// slots is how many a JobManager that starts from now on can get. Zero means as many as it asks for.
	slots int32
	// preflightsHang keeps the pods of a preflight from starting, and gives no cause.
	preflightsHang bool
	// checkDownload may refuse the request for a jar.
	checkDownload func(artifact.Request) error
}

func (w *world) crash() {
	if w.process != nil {
		w.logf("the controller dies")
		w.process.terminate()
		w.process = nil
		w.restartAt = w.flink.Now().Add(w.downtime())
	}
}

// finish lets the job reach the end of its input, at which Flink deletes its checkpoints.
func (w *world) finish() {
	w.allowStall(orders, "RestorePointUnknown")
	w.job(orders).reachedEnd = true
	for _, run := range w.activeRuns(orders) {
		w.job(orders).endedJobID = run.Request.JobID
	}
	w.actOnJob("reaches its end", (*flinktest.JobManager).FinishJob)
}

// killJobManager ends the process, which the kubelet then starts again.
func (w *world) killJobManager(cluster string) {
	if jobManager := w.jobManager(cluster); jobManager != nil {
		w.logf("FAULT: the JobManager of %s is killed", cluster)
		w.allowStallForLostJobManager(cluster)
		jobManager.Kill()
	}
}

// loseHAData deletes a cluster's high-availability ConfigMaps, at which its JobManager exits.
func (w *world) loseHAData(cluster string) {
	w.logf("FAULT: the high-availability ConfigMaps of %s are deleted", cluster)
	w.flink.DeleteHA(w.haName(cluster))
	w.allowStallForLostJobManager(cluster)
	if reconcilerState(w.status(cluster)).Restore.Source == v1beta1.RestoreHA {
		w.allowStall(cluster, "RestorePointUnknown") // The next run was to start from that data.
	}
	w.killJobManager(cluster)
	for _, object := range w.api.objectStore["ConfigMap"] {
		if isHAConfigMap(object) && object.GetLabels()[flink.LabelApp] == cluster {
			_ = w.api.delete("ConfigMap", object.GetName())
		}
	}
}

// loseCheckpoints deletes the files of every checkpoint.
func (w *world) loseCheckpoints() {
	w.logf("FAULT: the checkpoints are deleted")
	for _, stored := range w.flink.AllStored() {
		if !stored.Savepoint {
			w.flink.DeleteStored(stored.Path)
		}
	}
	w.checkpointsAreLost = true
}

// loseKubernetes replaces the Kubernetes cluster with an empty one. Only the storage stays.
func (w *world) loseKubernetes() {
	w.logf("FAULT: the Kubernetes cluster is lost")
	w.crash()
	for len(w.containers) > 0 {
		w.endContainer(0)
	}
	w.flink.DeleteHA(orders)
	w.flink.DeleteHA(shared)
	w.api.objectStore = objectStore{}
	w.afterFlink()
}

// drain takes the TaskManagers away until the next call of setFlinkFailures.
func (w *world) drain(cluster string) {
	w.setFlinkFailures(flinktest.Failures{NoSlots: true})
	if jobManager := w.jobManager(cluster); jobManager != nil {
		w.logf("FAULT: the TaskManagers of %s are lost", cluster)
		jobManager.LoseTaskManagers()
	}
	w.afterFlink()
}

// deleteJobManager deletes the Deployment.
func (w *world) deleteJobManager(cluster string) {
	w.logf("FAULT: the Deployment %s is deleted", cluster)
	w.killJobManager(cluster)
	w.allowStallForLostJobManager(cluster)
	if w.haPaths[cluster] != "" && w.job(cluster).newest.Path == "" {
		w.allowStall(cluster, "RestorePointUnknown") // Only ZooKeeper knows that the job has neither checkpointed nor ended.
	}
	_ = w.api.delete("Deployment", cluster)
}

// actOnJob changes the running job in Flink, without the controller.
func (w *world) actOnJob(what string, act func(*flinktest.JobManager, rest.JobID)) {
	for _, run := range w.activeRuns(orders) {
		w.logf("FAULT: the job %s", what)
		waits := run.State == v1beta1.StateCreated
		if !run.Started || waits || reconcilerState(w.status(run.ClusterID)).Stop != nil {
			// The JobManager does not show the job's checkpoints, or is about to forget them.
			w.allowStall(orders, "RestorePointUnknown")
		}
		act(w.jobManager(run.ClusterID), run.Request.JobID)
	}
	w.afterFlink()
}

func (w *world) setFlinkFailures(failures flinktest.Failures) {
	w.logf("FAULT: Flink now has %+v", failures)
	w.failures = failures
	for _, container := range w.containers {
		if container.flink != nil {
			container.flink.SetFailures(failures)
		}
	}
}

func (w *world) crashFor(length time.Duration) {
	w.crash()
	w.restartAt = w.flink.Now().Add(length)
}

func cancelFromOutside(jobManager *flinktest.JobManager, id rest.JobID) {
	_ = jobManager.Client().Cancel(context.Background(), id)
}
