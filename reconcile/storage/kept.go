package storage

import (
	"slices"
	"strings"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/toolbox"
	"github.com/sluice-operator/sluice/internal/workload"
)

// This file says which checkpoints are kept, so that neither they nor the files that they refer to are leftovers.
// Savepoints are not listed: they lie outside the directories of runs, and refer to no file in them.

// KeepPath keeps the checkpoint at a path, such as that of a snapshot.
func (t *Task) KeepPath(path string) {
	if strings.Contains(path, "/chk-") {
		t.Request.KeepPaths = t.add(t.Request.KeepPaths, path)
	}
}

// KeepStateOf keeps the checkpoints that a workload has started from or would, and those of its current run. It is
// called for each workload of the namespace, the task's own too.
func (t *Task) KeepStateOf(w *workload.Workload) {
	if w.Desired.HasJob() {
		t.KeepPath(w.Desired.Job.Spec.InitialSavepointPath)
	}
	t.KeepPath(w.Status.JobStatus.UpgradeSavepointPath)
	state := w.Status.Sluice
	if state == nil || w.Kind == workload.SessionCluster {
		return
	}
	t.KeepPath(state.Restore.Path)
	storage := newestStorage(w)
	if storage == nil {
		return
	}
	t.KeepPath(storage.From)
	if storage.CheckpointDir != "" {
		t.Request.KeepJobs = t.add(t.Request.KeepJobs, storage.CheckpointDir)
	} else if strings.HasPrefix(storage.JobID, t.Request.Name.JobIDPrefix) {
		// A session job may have its directory from its cluster, which the caller has not resolved.
		t.Request.KeepJobs = t.add(t.Request.KeepJobs, strings.TrimSuffix(t.Request.Name.Root, "/")+"/"+storage.JobID)
	}
}

// add leaves out other buckets, which the job's credentials may not reach. A report needs to be only an upper bound,
// so it also leaves out whatever does not lie in a directory of this name's runs.
func (t *Task) add(list []string, path string) []string {
	root := t.Request.Name.Root
	path, reachable := inBucketOf(flink.WithoutUserInfo(root), flink.WithoutUserInfo(path))
	if !reachable || t.Request.Command != toolbox.Remove && !t.isOwn(path) {
		return list
	}
	path, _ = flink.WithUserInfo(path, []string{root})
	if slices.Contains(list, path) {
		return list
	}
	return append(list, path)
}

// inBucketOf returns the address of a path in the root's bucket. One file system can have several addresses, such as
// hdfs:/// and hdfs://namenode/, so a path below the root counts whatever its address begins with.
func inBucketOf(root, path string) (address string, found bool) {
	rootAt, pathAt := flink.ParseLocation(root), flink.ParseLocation(path)
	if pathAt.Authority == rootAt.Authority {
		return path, true
	}
	below, found := strings.CutPrefix(pathAt.Path, strings.TrimSuffix(rootAt.Path, "/")+"/")
	return strings.TrimSuffix(root, "/") + "/" + below, found
}

func (t *Task) isOwn(path string) bool {
	return strings.Contains(path, "/"+t.Request.Name.JobIDPrefix) || flink.SamePath(path, t.Request.Link.From)
}
