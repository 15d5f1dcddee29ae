package plugin

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/internal/workload"
)

// flinkStatus is what only the JobManager knows.
type flinkStatus struct {
	TaskManagers      int32       `json:"taskManagers"`
	Slots             int32       `json:"slots"`
	FreeSlots         int32       `json:"freeSlots"`
	LastCheckpoint    *checkpoint `json:"lastCheckpoint,omitempty"`
	FailedCheckpoints int64       `json:"failedCheckpoints"`
	CheckpointFailure string      `json:"checkpointFailure,omitempty"`
	// Vertices are absent unless all tasks run.
	Vertices []vertex `json:"vertices,omitempty"`

	restarts int64
}

type checkpoint struct {
	Path  string    `json:"path,omitempty"`
	Time  time.Time `json:"time,omitzero"`
	Bytes int64     `json:"bytes"`
	// Restored means that the job started from it at that time, and has completed none since.
	Restored bool `json:"restored"`
}

type vertex struct {
	ID          rest.VertexID `json:"id"`
	Name        string        `json:"name"`
	Parallelism int           `json:"parallelism"`
	// Busy and BackPressure are shares of the time, from 0 to 1, of the subtask that has the highest.
	Busy         *float64 `json:"busy,omitempty"`
	BackPressure *float64 `json:"backPressure,omitempty"`
}

const (
	flinkTimeout = time.Minute
	// metricsTries is how often Flink is asked for metrics, which it fetches only after the first request.
	metricsTries = 4
)

// askFlink returns what it has learnt, even with an error.
func (p *plugin) askFlink(ctx context.Context, t *target) (*flinkStatus, error) {
	ctx, cancel := context.WithTimeout(ctx, flinkTimeout)
	defer cancel()
	transport, err := p.restTransport(t.cluster)
	if err != nil {
		return nil, err
	}
	tunnel, err := p.forward(ctx, t, 0)
	if err != nil {
		return nil, err
	}
	client := rest.New(tunnel.url, transport)
	overview, err := client.Overview(ctx)
	if err != nil {
		return nil, err
	}
	s := &flinkStatus{TaskManagers: overview.TaskManagers, Slots: overview.Slots, FreeSlots: overview.SlotsAvailable}

	// Asking for the details of a job without tasks can crash Flink's handler.
	job := rest.JobID(t.Status.JobStatus.JobID)
	jobs, err := client.Jobs(ctx)
	if err != nil || !slices.ContainsFunc(jobs, func(j rest.Job) bool { return j.ID == job && j.HasTasks() }) {
		return s, err
	}
	if err := s.readCheckpoints(ctx, client, t.Workload); err != nil {
		return s, err
	}
	metrics, err := client.JobMetrics(ctx, job)
	if err != nil {
		return s, err
	}
	if metrics != nil {
		for _, v := range metrics.Vertices {
			s.Vertices = append(s.Vertices, vertex{ID: v.ID, Name: t.Redact(v.Name), Parallelism: v.Parallelism})
		}
	}

	tries := 0
	return s, wait.PollUntilContextCancel(ctx, pollInterval, false, func(ctx context.Context) (complete bool, err error) {
		s.restarts, complete, err = client.Restarts(ctx, job)
		for i := 0; i < len(s.Vertices) && err == nil; i++ {
			s.Vertices[i].Busy, s.Vertices[i].BackPressure, err = client.VertexLoad(ctx, job, s.Vertices[i].ID)
			complete = complete && s.Vertices[i].BackPressure != nil
		}
		tries++
		return complete || tries == metricsTries, err
	})
}

func (s *flinkStatus) readCheckpoints(ctx context.Context, client *rest.Client, w *workload.Workload) error {
	stats, err := client.Checkpoints(ctx, rest.JobID(w.Status.JobStatus.JobID))
	s.FailedCheckpoints, s.CheckpointFailure = stats.Failed, w.Redact(stats.Failure)
	if last := stats.Latest; last != nil {
		s.LastCheckpoint = &checkpoint{
			Path: flink.WithoutUserInfo(last.Path), Time: last.Time, Bytes: last.Size, Restored: last.Restored,
		}
	}
	return err
}
