package reconcile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"

	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/internal/render"
	"github.com/sluice-operator/sluice/internal/workload"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

// uploadPrefix lets a later process find the uploads of a resource.
func uploadPrefix(s *subject) string { return "sluice-" + workload.JobIDPrefix(s.Meta) + "-" }

// uploadJar streams a session job's jar to the JobManager. Where the code is already in the pods, a jar that
// holds only a manifest stands in for it.
func (e *engine) uploadJar(ctx context.Context, s *subject, seen *sight, job *flink.Job) (*lifecycle.UploadedJar, error) {
	var jar io.Reader = bytes.NewReader(rest.StubJar())
	if job.Spec.JarURI != "" && !job.Jar().InImage() {
		body, err := e.download(ctx, s, job)
		if err != nil {
			return nil, err
		}
		defer body.Close()
		jar = body
	}
	id, err := e.flinkAt(seen).UploadJar(ctx, uploadPrefix(s)+e.nonce()+".jar", jar)
	if err != nil {
		return nil, err
	}
	return &lifecycle.UploadedJar{ID: id, JobManagerInstanceID: seen.JobManagerInstanceID, Generation: s.Meta.Generation}, nil
}

func (e *engine) submit(ctx context.Context, s *subject, seen *sight) error {
	run, plan, jobManager := s.Run(), s.Deployed(), e.flinkAt(seen)
	jar := rest.JarID(run.Request.JarID)
	_, err := jobManager.RunJar(ctx, jar, rest.RunRequest{
		JobID: rest.JobID(run.JobID), EntryClass: plan.Job.Spec.EntryClass, Args: plan.Job.Spec.Args, Parallelism: int32(plan.Job.Parallelism),
		SavepointPath: s.PathForFlink(run.From.Path), AllowNonRestoredState: ptr.Deref(plan.Job.Spec.AllowNonRestoredState, false),
		Configuration: render.JobConfig(plan.Job, plan.Cluster.Version, run.Changelog),
	})
	_ = jobManager.DeleteJar(ctx, jar) // If this fails, the next pass sees the jar and deletes it.
	return err
}

func (e *engine) deleteJars(ctx context.Context, seen *sight, jars []rest.JarID) error {
	var failures []error
	for _, jar := range jars {
		failures = append(failures, e.flinkAt(seen).DeleteJar(ctx, jar))
	}
	return errors.Join(failures...)
}

// stopWithSavepoint writes where the running job can: the directories of a new spec may not be mounted yet.
func (e *engine) stopWithSavepoint(ctx context.Context, s *subject, seen *sight) error {
	running, wanted := s.Deployed().Config, s.Desired.Config
	request := rest.SavepointRequest{
		Trigger:   rest.TriggerID(s.Status.Sluice.Stop.TriggerID),
		Directory: cmp.Or(running.Text(flink.KeySavepointDir), wanted.Text(flink.KeySavepointDir), running.Text(flink.KeyCheckpointDir), wanted.Text(flink.KeyCheckpointDir)),
		Format:    s.Desired.Operator.SavepointFormat,
	}
	// Draining ends event time, so it is only for a job that will not be resumed.
	drain := s.Meta.DeletionTimestamp != nil && s.Desired.Operator.DrainOnDelete
	return e.flinkAt(seen).Stop(ctx, rest.JobID(s.Run().JobID), request, drain)
}

func (e *engine) rescale(ctx context.Context, s *subject, seen *sight) error {
	jobManager, job := e.flinkAt(seen), rest.JobID(s.Run().JobID)
	requirements, err := jobManager.Requirements(ctx, job)
	if err != nil {
		return err
	}
	for vertex, text := range s.Deployed().Config.Map(flink.KeyVertexParallelism) {
		parallelism, err := flink.ParseInt(text)
		if present, known := requirements[rest.VertexID(vertex)]; known && err == nil {
			upper := int32(parallelism)
			requirements[rest.VertexID(vertex)] = rest.VertexRequirements{Parallelism: rest.Bounds{Lower: min(present.Parallelism.Lower, upper), Upper: upper}}
		}
	}
	return jobManager.SetRequirements(ctx, job, requirements)
}
