package snapshot

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/schedule"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

// Request is a snapshot that a job asks for. It is created first, and then noted in the job's status. Until
// that is stored, the same request comes again under the same name.
type Request struct {
	// Snapshot is nil if one stands for the savepoint already.
	Snapshot *v1beta1.FlinkStateSnapshot
	Status   *v1beta1.FlinkDeploymentStatus
}

// generator works out the requests of one job.
type generator struct {
	*lifecycle.Resource
	existing []*v1beta1.FlinkStateSnapshot
	now      time.Time
}

// Generates reports whether Sluice creates and cleans up snapshots for the resource.
func Generates(job *lifecycle.Resource) bool {
	return job.Status.Sluice != nil && !job.Foreign() && job.Unreadable == "" && job.Wanted.Job != nil && job.Recorded != nil && job.Recorded.Job != nil &&
		job.Meta.DeletionTimestamp == nil && job.Meta.Annotations[v1beta1.AnnotationPaused] != "true"
}

// Requests returns what a job asks for now, given the snapshots that name it. Only the first that is not refused is
// to be served, since each has a status of its own. again says when a further periodic one is due; zero means not
// before the job or its snapshots change.
func Requests(job *lifecycle.Resource, existing []*v1beta1.FlinkStateSnapshot, now time.Time) (requests []*Request, again time.Duration) {
	if !Generates(job) {
		return nil, 0
	}
	g := generator{job, existing, now}
	requests = []*Request{g.upgrade()}
	if Runs(job) {
		requests = append(requests, g.byNonce())
		for _, kind := range []kind{savepoint, checkpoint} {
			request, wait := g.periodic(kind)
			requests = append(requests, request)
			again = cmp.Or(min(again, wait), again, wait)
		}
	}
	return slices.DeleteFunc(requests, func(request *Request) bool { return request == nil }), again
}

// upgrade registers the savepoint with which the last run stopped. One that no run of the job wrote has no job ID.
func (g generator) upgrade() *Request {
	ledger := g.Status.Sluice
	restore := ledger.Restore
	if restore.Source != v1beta1.RestoreSavepoint || restore.JobID == "" || restore.Path == ledger.Snapshots.LastStopSavepoint {
		return nil
	}
	request := &Request{Status: g.Status.DeepCopy()}
	request.Status.Sluice.Snapshots.LastStopSavepoint = restore.Path
	if slices.ContainsFunc(g.existing, func(other *v1beta1.FlinkStateSnapshot) bool { return SamePoint(Location(other), restore.Path) }) {
		return request
	}
	taken := g.now
	if run := ledger.Run; run != nil && run.JobID != restore.JobID {
		taken = run.Time.Time // Before every snapshot of the run that started from it.
	}
	request.Snapshot = g.snapshot(savepoint, upgrade, restore.Path)
	request.Snapshot.Annotations = map[string]string{v1beta1.AnnotationTakenAt: timestamp(taken)}
	request.Snapshot.Spec.Savepoint.Path, request.Snapshot.Spec.Savepoint.AlreadyExists = flink.WithoutUserInfo(restore.Path), true
	return request
}

// byNonce compares with the recorded spec, which keeps the last value that was served. The count in the name tells
// a value that comes back from its first use.
func (g generator) byNonce() *Request {
	served, wanted, counts := g.Recorded.Job.Spec, g.Wanted.Job.Spec, g.Status.Sluice.Snapshots
	var request Request
	switch {
	case v1beta1.NonceChanged(served.SavepointTriggerNonce, wanted.SavepointTriggerNonce):
		request.Snapshot = g.snapshot(savepoint, manual, fmt.Sprint(*wanted.SavepointTriggerNonce, counts.Savepoints))
		request.Status = g.WithServedNonces(wanted.SavepointTriggerNonce, served.CheckpointTriggerNonce)
		request.Status.Sluice.Snapshots.Savepoints++
	case v1beta1.NonceChanged(served.CheckpointTriggerNonce, wanted.CheckpointTriggerNonce):
		request.Snapshot = g.snapshot(checkpoint, manual, fmt.Sprint(*wanted.CheckpointTriggerNonce, counts.Checkpoints))
		request.Status = g.WithServedNonces(served.SavepointTriggerNonce, wanted.CheckpointTriggerNonce)
		request.Status.Sluice.Snapshots.Checkpoints++
	default:
		return nil
	}
	return &request
}

func (g generator) periodic(of kind) (request *Request, wait time.Duration) {
	when := g.Wanted.Operator.PeriodicSavepoint
	if of == checkpoint {
		when = g.Wanted.Operator.PeriodicCheckpoint
	}
	nextDue, err := schedule.Parse(when)
	if err != nil {
		return nil, 0
	}
	status, last := g.Status.DeepCopy(), g.Meta.CreationTimestamp.Time
	lastMillis := lastPeriodic(&status.JobStatus, of)
	if *lastMillis != 0 {
		last = time.UnixMilli(*lastMillis)
	}
	due := nextDue(last)
	switch {
	case due.IsZero():
		return nil, 0
	case due.After(g.now):
		return nil, due.Sub(g.now)
	}
	next := g.snapshot(of, periodic, fmt.Sprint(*lastMillis))
	if slices.ContainsFunc(g.existing, func(other *v1beta1.FlinkStateSnapshot) bool {
		return kindOf(other) == of && triggerOf(other) == periodic && unfinished(other) && other.Name != next.Name
	}) {
		return nil, 0
	}
	*lastMillis = g.now.UnixMilli()
	return &Request{next, status}, 0
}

func lastPeriodic(status *v1beta1.JobStatus, of kind) *int64 {
	if of == checkpoint {
		status.CheckpointInfo = cmp.Or(status.CheckpointInfo, &v1beta1.CheckpointInfo{})
		return &status.CheckpointInfo.LastPeriodicCheckpointTimestamp
	}
	status.SavepointInfo = cmp.Or(status.SavepointInfo, &v1beta1.SavepointInfo{SavepointHistory: []v1beta1.Savepoint{}})
	return &status.SavepointInfo.LastPeriodicSavepointTimestamp
}

// nameOf returns a snapshot's name, which follows from the job and the occasion alone.
func nameOf(job *lifecycle.Resource, of kind, trigger v1beta1.TriggerType, occasion string) string {
	digest := sha256.Sum256([]byte(string(job.Meta.UID) + " " + occasion))
	prefix := strings.TrimRight(fmt.Sprintf("%.220s", job.Meta.Name), ".-")
	return strings.ToLower(fmt.Sprintf("%s-%s-%s-%.5x", prefix, of, trigger, digest))
}

func (g generator) snapshot(of kind, trigger v1beta1.TriggerType, occasion string) *v1beta1.FlinkStateSnapshot {
	name := nameOf(g.Resource, of, trigger, occasion)
	reference := v1beta1.JobReference{Kind: v1beta1.KindDeployment, Name: g.Meta.Name}
	if g.Kind == lifecycle.SessionJob {
		reference.Kind = v1beta1.KindSessionJob
	}
	snapshot := &v1beta1.FlinkStateSnapshot{
		ObjectMeta: metav1.ObjectMeta{Namespace: g.Meta.Namespace, Name: name, Labels: map[string]string{labelTrigger: string(trigger)}},
		Spec:       v1beta1.FlinkStateSnapshotSpec{JobReference: &reference, BackoffLimit: ptr.To[int32](0)},
	}
	if of == checkpoint {
		snapshot.Spec.Checkpoint = &v1beta1.CheckpointSpec{}
	} else {
		snapshot.Spec.Savepoint = &v1beta1.SavepointSpec{FormatType: v1beta1.FormatCanonical, DisposeOnDelete: ptr.To(g.Wanted.Operator.DisposeOnDelete)}
		if g.Wanted.Operator.SavepointFormat == v1beta1.FormatNative {
			snapshot.Spec.Savepoint.FormatType = v1beta1.FormatNative
		}
	}
	snapshot.Labels = Labels(snapshot)
	return snapshot
}
