package monitor

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/kube"
)

// Recorder holds what the metrics need and no status says. A nil Recorder records nothing.
//
// Only Track adds a job and only Forget removes one. One controller calls both, so no other can bring a job back.
type Recorder struct {
	upgrades *prometheus.HistogramVec

	lock sync.Mutex
	jobs map[kube.ID]*job
}

// job is what is known of an application or a session job that this process runs.
type job struct {
	uid         types.UID
	autoscaled  bool
	restarts    int64
	rescales    [len(decisionLabels)]int64
	checkpoints Checkpoints
}

// Checkpoints is what the last sample of a job showed. The zero value is that of a job without one.
type Checkpoints struct {
	// Interval is zero if the job takes no checkpoints by itself.
	Interval time.Duration
	Last     time.Time
	Failed   int64
}

// NewRecorder returns a Recorder that knows no job.
func NewRecorder() *Recorder {
	return &Recorder{upgrades: newUpgradeHistogram(), jobs: map[kube.ID]*job{}}
}

// Track starts a job's counters at zero, unless they exist.
func (r *Recorder) Track(id kube.ID, uid types.UID, autoscaled bool) {
	if r == nil {
		return
	}
	r.lock.Lock()
	defer r.lock.Unlock()
	if known := r.jobs[id]; known == nil || known.uid != uid {
		r.jobs[id] = &job{uid: uid}
	}
	r.jobs[id].autoscaled = autoscaled
}

// Forget drops a job that is gone, or that this process no longer runs.
func (r *Recorder) Forget(id kube.ID) {
	if r == nil {
		return
	}
	r.lock.Lock()
	defer r.lock.Unlock()
	delete(r.jobs, id)
}

// SetCheckpoints replaces what is known of a job's checkpoints.
func (r *Recorder) SetCheckpoints(id kube.ID, uid types.UID, checkpoints Checkpoints) {
	if r != nil {
		r.update(id, uid, func(j *job) { j.checkpoints = checkpoints })
	}
}

// StatusWritten counts what a write of a workload's status has recorded. The event may be nil. Only one write can
// replace a version of a resource, so no two leaders or shards count the same thing.
func (r *Recorder) StatusWritten(
	id kube.ID, uid types.UID, before, after *v1beta1.CommonStatus, event *conditions.Explanation,
) {
	if r == nil {
		return
	}
	if took, ended := upgradeDuration(before, after); ended {
		r.upgrades.WithLabelValues(id.Kind).Observe(took.Seconds())
	}
	r.update(id, uid, func(j *job) {
		j.restarts += newRestarts(before, after, event)
		if decided, rescales := newRescale(before.Autoscaler, after.Autoscaler); rescales {
			j.rescales[decided]++
		}
	})
}

func (r *Recorder) update(id kube.ID, uid types.UID, change func(*job)) {
	r.lock.Lock()
	defer r.lock.Unlock()
	if known := r.jobs[id]; known != nil && known.uid == uid {
		change(known)
	}
}

func (r *Recorder) get(id kube.ID, uid types.UID) (found job, tracked bool) {
	r.lock.Lock()
	defer r.lock.Unlock()
	if known := r.jobs[id]; known != nil && known.uid == uid {
		return *known, true
	}
	return job{}, false
}
