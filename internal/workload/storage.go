package workload

import (
	"cmp"
	"strings"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
)

// StorageRoot returns the directory that holds the links to the job's runs, or "" if the spec names none. The spec
// may be nil.
func (s *ResolvedSpec) StorageRoot() string {
	if !s.HasJob() {
		return ""
	}
	return cmp.Or(s.Config.Text(flink.KeyCheckpointDir), s.Config.Text(flink.KeySavepointDir))
}

// SavepointDir returns the directory into which the job is stopped, or "".
func (s *ResolvedSpec) SavepointDir() string {
	return cmp.Or(s.Config.Text(flink.KeySavepointDir), s.Config.Text(flink.KeyCheckpointDir))
}

func (s *ResolvedSpec) hasCheckpointSubdir() bool {
	return s.Config.Bool("execution.checkpointing.create-subdir", s.Config.Bool("state.checkpoints.create-subdir", true))
}

// StorageOf says where a run of the deployed spec keeps its state. The directory that Flink has reported comes first,
// because the job's main() can overrule the spec.
func (w *Workload) StorageOf(run *v1beta1.Run) *v1beta1.JobStorage {
	spec := cmp.Or(w.Deployed(), w.Desired)
	dir := strings.TrimSuffix(spec.Config.Text(flink.KeyCheckpointDir), "/")
	if dir != "" && spec.hasCheckpointSubdir() {
		dir += "/" + run.JobID
	}
	if reported := run.CheckpointDir; reported != "" && !flink.SamePath(reported, dir) {
		dir = reported
	}
	hasFixedID := w.Kind == Application && spec.Config.Has(flink.KeyFixedJobID)
	return &v1beta1.JobStorage{
		JobID:         run.JobID,
		CheckpointDir: w.PathForStatus(dir),
		SharedDir:     hasFixedID || dir != "" && !strings.HasSuffix(dir, "/"+run.JobID),
		NoCheckpoints: run.Checkpoints == v1beta1.CheckpointsOff,
		SavepointDir:  w.PathForStatus(spec.SavepointDir()),
		Since:         run.Time,
		MinCheckpoint: run.MinCheckpoint,
		From:          w.PathForStatus(run.From.Path),

		DeletesCheckpoints: run.DeletesCheckpoints,
		MayHideRerun:       run.DeletesCheckpoints && w.Kind == Application && !spec.Config.HighAvailability(),
	}
}

// Spec returns the named spec, or nil if the resource does not have it.
func (w *Workload) Spec(name v1beta1.SpecName) *ResolvedSpec {
	switch name {
	case v1beta1.SpecDesired:
		return w.Desired
	case v1beta1.SpecLastStable:
		return cmp.Or(w.LastStable(), w.LastReconciled)
	default:
		return w.LastReconciled
	}
}

// PathForSpec is PathForFlink for a spec that may not be deployed yet. The credentials of that spec come first.
func (w *Workload) PathForSpec(spec *ResolvedSpec, path string) string {
	if whole, found := flink.WithUserInfo(path, spec.stateAddresses()); found {
		return whole
	}
	return w.PathForFlink(path)
}

// StorageOfLastRun says where to look for state that the stored restore point does not lead to. It returns nil if
// there is nowhere to look.
func (w *Workload) StorageOfLastRun(restore v1beta1.Restore) *v1beta1.JobStorage {
	storage := restore.Storage
	if storage == nil {
		// Another operator, or an earlier release, has recorded only the job's ID.
		storage = w.StorageOf(&v1beta1.Run{JobID: restore.JobID})
	}
	if !IsJobID(storage.JobID) || storage.CheckpointDir == "" && storage.SavepointDir == "" {
		return nil
	}
	return storage
}
