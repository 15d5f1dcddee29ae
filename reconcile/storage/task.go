// Package storage decides what the toolbox is to do for a job, and what its answer means. It does no I/O and reads no
// clock.
//
// Begin with NextTask. Record (record.go) turns an answer into a status. This package owns status.sluice.link,
// status.sluice.leftovers and status.sluice.lookup.result, and takes paths off status.sluice.zooKeeper.obsolete.
// Package lifecycle asks the questions, and lists those paths.
package storage

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/render"
	"github.com/sluice-operator/sluice/internal/toolbox"
	"github.com/sluice-operator/sluice/internal/workload"
)

// How long the toolbox may take to find a restore point, and to go through all files of the earlier runs.
const (
	lookupSeconds    = 60
	leftoversSeconds = 600
)

// Task is one piece of work for the toolbox. The tasks of several jobs may share a pod.
type Task struct {
	// ID changes whenever the answer of an earlier pod no longer counts.
	ID string
	// Cluster gives the pod its image, its identity and Flink's configuration.
	Cluster *flink.Cluster
	// Request lacks what other resources need kept, until KeepPath and KeepStateOf have added it.
	Request *toolbox.Request
}

// IsLookup reports whether the task answers a question that the workload waits for.
func (t *Task) IsLookup() bool {
	return t.Request.Link == nil && t.Request.Command != toolbox.DeleteZNodes
}

// MayAct reports whether Sluice may do anything for the workload's storage.
func MayAct(w *workload.Workload) bool {
	return w.Kind != workload.SessionCluster && !w.Deleting() && isOwn(w)
}

func isOwn(w *workload.Workload) bool {
	isLeftAlone := w.Annotated(v1beta1.AnnotationPaused) || v1beta1.IsCanary(w.Meta)
	return w.Status.Sluice != nil && !w.ManagedByOtherOperator() && w.DecodeError == "" && !isLeftAlone
}

// NextTask returns what the toolbox is to do for the workload, or nil. For a session job, the caller must know that
// its cluster is deployed.
func NextTask(w *workload.Workload) *Task {
	if task := nextStorageTask(w); task != nil {
		return task
	}
	return znodeTask(w)
}

func nextStorageTask(w *workload.Workload) *Task {
	if !MayAct(w) {
		return nil
	}
	state := w.Status.Sluice
	if lookup := state.Lookup; lookup != nil && lookup.Generation == w.Meta.Generation && isOpen(lookup) {
		return lookupTask(w, lookup)
	}
	switch link := linkOf(w); {
	case link == nil:
		return nil
	case state.Link != toolbox.Digest(link):
		return linkTask(w, toolbox.Link, link)
	case removalAsked(w) && !w.Edited() && knowsItsState(state):
		return linkTask(w, toolbox.Remove, link)
	default:
		return nil
	}
}

// isOpen reports whether a lookup has no result, or one that may change by itself.
func isOpen(lookup *v1beta1.Lookup) bool {
	return lookup.Result == nil || lookup.Result.Failure != nil || lookup.Result.Unusable != ""
}

// removalAsked reports whether the user has asked for the reported leftovers to be deleted.
func removalAsked(w *workload.Workload) bool {
	leftovers := w.Status.Sluice.Leftovers
	return leftovers != nil && w.Meta.Annotations[v1beta1.AnnotationRemoveLeftovers] == leftovers.ID
}

// knowsItsState reports false if the job may need a checkpoint of an earlier run that Sluice cannot name.
func knowsItsState(state *v1beta1.ReconcilerState) bool {
	if run := state.Run; run != nil && run.End == nil {
		return run.From.Source != v1beta1.RestoreUnknown || run.Checkpoints == v1beta1.CheckpointsCompleted
	}
	return state.Restore.Source != v1beta1.RestoreUnknown
}

// StartRequest returns the request with which the JobManager of the current run starts, or nil if it has none.
func StartRequest(w *workload.Workload) *toolbox.Request {
	if run := w.Run(); run == nil || !run.ResumesFromStorage {
		return nil
	}
	return newRequest(w, w.Deployed(), toolbox.Start)
}

func lookupTask(w *workload.Workload, lookup *v1beta1.Lookup) *Task {
	spec := w.Spec(lookup.Spec)
	if !spec.HasJob() {
		return nil
	}
	command := toolbox.Check
	switch lookup.Find {
	case v1beta1.FindLastRun:
		command = toolbox.Newest
	case v1beta1.FindEarlierResource:
		command = toolbox.Earlier
	}
	request := newRequest(w, spec, command)
	if command == toolbox.Earlier {
		request.Name.OtherPrefixes = otherPrefixes(w)
	}
	request.NewerThan = w.PathForSpec(spec, lookup.NewerThan)
	request.Check = w.PathForSpec(spec, lookup.Check)
	return newTask(lookup.ID, spec.Cluster, request)
}

func otherPrefixes(w *workload.Workload) (prefixes []string) {
	for _, name := range w.OtherNames() {
		prefixes = append(prefixes, workload.JobIDPrefix(&metav1.ObjectMeta{Namespace: w.Meta.Namespace, Name: name}))
	}
	return prefixes
}

func linkTask(w *workload.Workload, command toolbox.Command, link *toolbox.Job) *Task {
	spec := w.Deployed()
	request := newRequest(w, spec, command)
	request.TimeoutSeconds = leftoversSeconds
	request.Link = link
	if dir := spec.Config.Text(flink.KeyHAStorageDir); w.Kind == workload.Application && dir != "" {
		request.HADir = strings.TrimSuffix(dir, "/") + "/" + w.Meta.Name
		request.JobResultDir = render.JobResultDir(dir, w.Meta.Name)
	}
	id := fmt.Sprintf("%s-%s-%d", command, toolbox.Digest(link), w.Meta.Generation)
	return newTask(id, spec.Cluster, request)
}

// newTask makes the pod a part of the ID. So one that cannot start is replaced when its session cluster is corrected.
func newTask(id string, cluster *flink.Cluster, request *toolbox.Request) *Task {
	if cluster != nil {
		id += "-" + toolbox.Digest(render.ToolboxPod(cluster, "", request))
	}
	return &Task{ID: id, Cluster: cluster, Request: request}
}

func newRequest(w *workload.Workload, spec *workload.ResolvedSpec, command toolbox.Command) *toolbox.Request {
	name := toolbox.Name{
		Root:         spec.StorageRoot(),
		SavepointDir: spec.SavepointDir(),
		JobIDPrefix:  workload.JobIDPrefix(w.Meta),
		Kind:         "application",
		NamesakeKind: "sessionjob",
	}
	if w.Kind == workload.SessionJob {
		name.Kind, name.NamesakeKind = name.NamesakeKind, name.Kind
	}
	withPassword := func(path string) string { return w.PathForSpec(spec, path) }
	return &toolbox.Request{
		Command:        command,
		TimeoutSeconds: lookupSeconds,
		Name:           name,
		Job:            jobOf(newestStorage(w), withPassword),
	}
}

// newestStorage describes the run that holds the job's newest state. It is nil if a path leads to that state.
func newestStorage(w *workload.Workload) *v1beta1.JobStorage {
	switch state := w.Status.Sluice; {
	case state.Run != nil && workload.IsJobID(state.Run.JobID):
		return w.StorageOf(state.Run)
	case state.Restore.Source == v1beta1.RestoreUnknown || state.Restore.Source == v1beta1.RestoreHA:
		return w.StorageOfLastRun(state.Restore)
	default:
		return nil
	}
}

func jobOf(storage *v1beta1.JobStorage, convertPath func(string) string) *toolbox.Job {
	if storage == nil {
		return nil
	}
	job := &toolbox.Job{
		ID:            storage.JobID,
		CheckpointDir: convertPath(storage.CheckpointDir),
		SharedDir:     storage.SharedDir,
		SavepointDir:  convertPath(storage.SavepointDir),
		MinCheckpoint: storage.MinCheckpoint,
		From:          convertPath(storage.From),
	}
	if !storage.Since.IsZero() {
		job.Since = storage.Since.UnixMilli()
	}
	return job
}

// linkOf returns what storage should say about the resource's name. It returns nil while the workload is changing, and
// for a job that has never had state to keep.
func linkOf(w *workload.Workload) *toolbox.Job {
	state, run := w.Status.Sluice, w.Run()
	isRunning := run != nil && run.WasRunning && state.Stop == nil
	isSuspended := run == nil && w.Suspended() && w.LastReconciled.Suspended() && w.IsStable() && w.Handover() == ""
	switch {
	case state.Runs == 0 || !isRunning && !isSuspended || w.Deployed().StorageRoot() == "":
		return nil
	case !w.Stateful() && state.Link == "":
		return nil
	case !w.Stateful():
		return &toolbox.Job{} // The user has given up the state that the earlier links lead to.
	}
	link := jobOf(newestStorage(w), flink.WithoutUserInfo)
	if link == nil {
		return &toolbox.Job{From: flink.WithoutUserInfo(state.Restore.Path)}
	}
	link.MinCheckpoint = 0 // Each change of it would cost a pod.
	return link
}
