package lifecycle

import (
	"cmp"
	"encoding/json"
	"strings"
	"testing"
	"time"

	mergepatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/internal/workload"
)

const (
	runID      = "11111111111111111111111111111111"
	jobID      = "22222222222222222222222222222222"
	randomID   = "33333333333333333333333333333333"
	jobManager = "the first JobManager"
	jarID      = "orders.jar"
	jarURI     = "https://jars.example.com/orders.jar"

	startPath      = "s3://state/savepoints/start"
	savepointPath  = "s3://state/savepoints/stop"
	checkpointPath = "s3://state/checkpoints/" + jobID + "/chk-7"
)

// Parts of a spec, as merge patches in YAML's flow style.
const (
	baseCluster = `image: "flink:2.1", flinkConfiguration: {execution.checkpointing.dir: "s3://state/checkpoints"}`
	baseJob     = `job: {jarURI: "` + jarURI + `", upgradeMode: last-state}`

	stateless     = `job: {upgradeMode: stateless}`
	savepointMode = `job: {upgradeMode: savepoint}`
	newArguments  = `job: {args: [--fast]}`
	suspend       = `job: {state: suspended}`
	newVersion    = `image: "flink:2.2"`
	withHA        = `flinkConfiguration: {high-availability.type: kubernetes, high-availability.storageDir: "s3://state/ha"}`
)

var now = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func ago(d time.Duration) metav1.Time { return metav1.NewTime(now.Add(-d)) }

func setting(key, value string) string { return `flinkConfiguration: {` + key + `: "` + value + `"}` }

func redeployFrom(path string) string {
	return `job: {savepointRedeployNonce: 1, initialSavepointPath: "` + path + `"}`
}

// given builds an Observation. It begins as a live read of a new resource, whose storage holds no state and each path
// that is named.
// A job has the mode last-state, and a cluster has no high availability. Each method changes one thing, and later
// calls overrule earlier ones.
type given struct {
	kind workload.Kind
	meta metav1.ObjectMeta
	// deployed is the spec that was last reconciled, and edits are what the resource's spec has on top of that.
	deployed, edits []string
	// stable is the last stable spec, if that is not the deployed one.
	stable []string
	// state is nil for a resource without a status.
	state    *v1beta1.ReconcilerState
	observed ObservedState
	actions  ActionState
	// result answers the question that the first decision asks of storage. If it is nil, that decision counts.
	result *v1beta1.LookupResult
}

func newGiven(kind workload.Kind, spec []string) *given {
	return &given{
		kind:     kind,
		meta:     metav1.ObjectMeta{Namespace: "etl", Name: "orders", Generation: 1},
		deployed: spec,
		observed: ObservedState{Live: &LiveState{}},
		result:   &v1beta1.LookupResult{},
	}
}

func anApplication(spec ...string) *given {
	return newGiven(workload.Application, append([]string{baseCluster, baseJob}, spec...))
}

func aSessionCluster() *given {
	return newGiven(workload.SessionCluster, []string{baseCluster})
}

// aSessionJob has a session cluster that runs.
func aSessionJob() *given {
	return newGiven(workload.SessionJob, []string{baseJob}).clusterUp().clusterPhase(SessionClusterRunning)
}

// The resource.

func (g *given) edited(edits ...string) *given {
	g.edits = append(g.edits, edits...)
	return g
}

func (g *given) deleted() *given {
	g.meta.DeletionTimestamp = new(ago(0))
	return g
}

func (g *given) annotated(key, value string) *given {
	metav1.SetMetaDataAnnotation(&g.meta, key, value)
	return g
}

func (g *given) owned() *given {
	g.meta.OwnerReferences = []metav1.OwnerReference{{Kind: "Job", Name: "launcher"}}
	return g
}

func (g *given) specRefused() *given {
	g.observed.Live.SpecErrors = "spec.job.entryClass: not a class."
	return g
}

// The stored status.

// idle is a resource that has run before, and has no run now.
func (g *given) idle(source v1beta1.RestoreSource, path string) *given {
	g.state = &v1beta1.ReconcilerState{Runs: 1, Restore: v1beta1.Restore{Source: source, Path: path, JobID: jobID}}
	return g
}

func (g *given) preparing() *given {
	g.idle(v1beta1.RestoreSavepoint, startPath)
	g.state.Run = &v1beta1.Run{ID: runID, Time: ago(time.Hour), Step: v1beta1.RunPreparing, From: g.state.Restore}
	if g.kind != workload.SessionCluster {
		g.state.Run.JobID = jobID
	}
	return g
}

func (g *given) submitting() *given {
	run := g.preparing().state.Run
	run.Step = v1beta1.RunSubmitting
	run.JobManagerInstanceID = jobManager
	run.Request = &v1beta1.RunRequest{JarID: jarID, Time: ago(time.Minute)}
	return g
}

func (g *given) jarDeleted(since time.Duration) *given {
	g.state.Run.Request.JarDeletedAt = new(ago(since))
	return g
}

// started is a run whose JobManager answers, and does not list the job yet.
func (g *given) started() *given {
	g.preparing().state.Run.Step = v1beta1.RunStarted
	return g.clusterUp()
}

// running is a stable run. All tasks of its job run, and the job has a checkpoint that outlives a cancel.
func (g *given) running() *given {
	run := g.started().state.Run
	run.WasRunning = true
	if g.kind == workload.SessionCluster {
		return g
	}
	run.JobManagerInstanceID = jobManager
	run.Checkpoints = v1beta1.CheckpointsCompleted
	run.CheckpointDir = strings.TrimSuffix(checkpointPath, "/chk-7")
	run.MinCheckpoint = 3
	run.MinCheckpointTime = now.Add(-50 * time.Minute).UnixMilli()
	g.jobIs(v1beta1.StateRunning).observed.Live.Checkpoints.Latest = &rest.RestorePoint{
		ID:   7,
		Path: checkpointPath,
		Time: now.Add(-10 * time.Minute),
	}
	return g
}

func (g *given) stopping(method v1beta1.StopMethod) *given {
	g.state.Stop = &v1beta1.Stop{Method: method, Time: ago(time.Second)}
	if method == v1beta1.StopSavepoint {
		g.state.Stop.TriggerID = randomID
	}
	return g
}

// ended records the job's end, and that its restore point is still to be read.
func (g *given) ended(state v1beta1.FlinkJobState) *given {
	g.state.Run.Step = v1beta1.RunEnded
	g.state.Run.End = &v1beta1.RunEnd{State: state, Time: ago(time.Second)}
	g.state.Restore = v1beta1.Restore{Source: v1beta1.RestoreUnknown, JobID: jobID}
	return g.jobIs(state)
}

// resolved records the job's last checkpoint as the restore point of a run that has ended.
func (g *given) resolved() *given {
	g.state.Run.End.RestorePointResolved = true
	g.state.Restore = v1beta1.Restore{Source: v1beta1.RestoreCheckpoint, Path: checkpointPath, JobID: jobID}
	return g
}

// afterBadEdit makes the deployed spec one that has replaced a stable spec, and is not stable itself.
func (g *given) afterBadEdit() *given {
	g.stable = g.deployed
	g.deployed = append(g.deployed, `job: {args: [--broken]}`)
	g.state.Run.NotYetStable = g.state.Run.WasRunning
	return g
}

func (g *given) rollingBack() *given {
	g.afterBadEdit().state.Rollback = true
	return g
}

func (g *given) waitingFor(d time.Duration) *given {
	g.state.WaitingSince = new(ago(d))
	return g
}

func (g *given) failed(action Action, reason v1beta1.Reason, since time.Duration) *given {
	g.state.LastFailure = &v1beta1.LastFailure{Step: string(action), Reason: string(reason), Count: 1, Time: ago(since)}
	return g
}

// Kubernetes.

func (g *given) fromCache() *given {
	g.observed.Live = nil
	return g
}

func (g *given) clusterUp() *given {
	g.observed.Flink = FlinkState{Poll: PollSucceeded, TaskManagers: 1}
	g.observed.Cluster = ClusterState{
		Deployment:           DeploymentActive,
		RunID:                runID,
		HasObjects:           true,
		JobManagerInstanceID: jobManager,
		ContainerReady:       true,
		NeverRestarted:       true,
	}
	return g
}

func (g *given) clusterGone() *given {
	g.jobManagerSilent().observed.Flink = FlinkState{}
	g.observed.Cluster = ClusterState{}
	return g
}

func (g *given) jobManagerSilent() *given {
	g.observed.Flink = FlinkState{Poll: PollFailed, Error: "timeout"}
	g.observed.Live = &LiveState{HA: g.observed.Live.HA}
	return g
}

func (g *given) jobManagerBroken() *given {
	g.clusterGone().observed.Cluster = ClusterState{
		Deployment:      DeploymentActive,
		RunID:           runID,
		HasObjects:      true,
		JobManagerError: conditions.Explain(v1beta1.ReasonImagePullFailed, "not found"),
	}
	return g
}

func (g *given) jobManagerRestarted() *given {
	g.observed.Cluster.JobManagerInstanceID = "the second JobManager"
	g.observed.Cluster.NeverRestarted = false
	return g
}

// recoveredFrom has a JobManager start the job anew, from the checkpoint of that number or, for 0, from empty state.
func (g *given) recoveredFrom(checkpoint int64) *given {
	g.observed.Flink.Jobs[0].StartTime = now.Add(-20 * time.Minute)
	g.observed.Live.Checkpoints.RestoredID = checkpoint
	return g
}

func (g *given) checkpointInHA() *given {
	g.observed.Live.HA = HAData{Exists: true, Jobs: map[string]HAEntry{jobID: HACheckpoint}}
	return g
}

func (g *given) clusterPhase(phase SessionClusterPhase) *given {
	g.observed.SessionCluster.Phase = phase
	return g
}

func (g *given) withSessionJob(job SessionJobState) *given {
	job.Name = "fraud"
	g.observed.Live.SessionJobs = append(g.observed.Live.SessionJobs, job)
	return g
}

func (g *given) previousSnapshot(kind RestorePointKind) *given {
	g.observed.Live.PreviousSnapshot = &RestorePoint{Kind: kind, Path: savepointPath}
	return g
}

// Flink.

// jobIs lists the job with two tasks, which run only if the job is RUNNING.
func (g *given) jobIs(state v1beta1.FlinkJobState) *given {
	started := now.Add(-time.Hour)
	job := rest.Job{ID: jobID, State: state, StartTime: started, TasksChanged: started, Now: now}
	job.Tasks.Total = 2
	if state == v1beta1.StateRunning {
		job.Tasks.Running = 2
	}
	g.observed.Flink.Jobs = []rest.Job{job}

	live := g.observed.Live
	live.Checkpoints = cmp.Or(live.Checkpoints, &rest.Checkpoints{})
	live.CheckpointsFinal = state.Terminal()
	if live.CheckpointConfig == nil {
		live.CheckpointConfig = &rest.CheckpointConfig{Interval: time.Minute, RetainedOnCancel: true}
	}
	return g
}

func (g *given) restarting() *given { return g.jobIs(v1beta1.StateRestarting) }

// withoutTasks is a job for which the adaptive scheduler waits for TaskManagers. Flink then hides its checkpoints.
func (g *given) withoutTasks() *given {
	g.jobIs(v1beta1.StateCreated).observed.Flink.Jobs[0].Tasks = rest.Tasks{}
	g.observed.Live.Checkpoints.Latest = nil
	return g
}

func (g *given) jobNotListed() *given {
	g.observed.Flink.Jobs = nil
	return g
}

func (g *given) noCheckpointYet() *given {
	g.state.Run.Checkpoints = v1beta1.CheckpointsAwaited
	g.state.Run.MinCheckpoint = 0
	g.observed.Live.Checkpoints.Latest = nil
	return g
}

func (g *given) checkpointsNotRetained() *given {
	g.observed.Live.CheckpointConfig.RetainedOnCancel = false
	return g
}

func (g *given) checkpointsOff() *given {
	g.observed.Live.CheckpointConfig.Interval = 0
	return g
}

func (g *given) savepointResult(result rest.OperationResult) *given {
	g.observed.Live.StopSavepoint = &result
	return g
}

// Storage.

func (g *given) withToolbox() *given {
	g.state.Run.ResumesFromStorage = true
	return g
}

func (g *given) storageNotAsked() *given {
	g.result = nil
	return g
}

func (g *given) checkpointInStorage() *given {
	g.result.Found = &v1beta1.FoundState{Source: v1beta1.RestoreCheckpoint, Path: checkpointPath, JobID: jobID}
	return g
}

func (g *given) lookupFails(reason v1beta1.Reason) *given {
	g.result.Failure = &v1beta1.LookupFailure{Reason: reason}
	return g
}

func (g *given) pathAbsent() *given {
	g.result.Unusable = "does not exist"
	return g
}

// decide returns the decision that follows once storage has answered, if it is asked.
func (g *given) decide(t *testing.T) Decision {
	decision := Decide(g.observation(t))
	if decision.Status == nil || decision.Status.Sluice.Lookup == nil || g.result == nil {
		return decision
	}
	decision.Status.Sluice.Lookup.Result = g.result
	observation := g.observation(t)
	observation.Workload = g.resolve(t, append(g.deployed, g.edits...), decision.Status.CommonStatus)
	return Decide(observation)
}

// This process.

func (g *given) jarUploaded() *given {
	g.actions.UnusedJar = &UploadedJar{
		ID: jarID, JobManagerInstanceID: jobManager, Generation: g.meta.Generation, Identity: jarURI,
	}
	g.observed.Live.Jars = []rest.JarID{jarID}
	return g
}

// with makes a change that only one row needs.
func (g *given) with(change func(*given)) *given {
	change(g)
	return g
}

func (g *given) observation(t *testing.T) Observation {
	t.Helper()
	return Observation{
		Workload: g.resolve(t, append(g.deployed, g.edits...), g.status(t)),
		Now:      now,
		RandomID: randomID,
		Observed: g.observed,
		Actions:  g.actions,
	}
}

func (g *given) status(t *testing.T) (status v1beta1.CommonStatus) {
	if g.state == nil {
		return status
	}
	record := func(spec []string) string {
		w := g.resolve(t, spec, v1beta1.CommonStatus{})
		return w.EncodeRecord(workload.Record{Spec: *w.Desired.Spec})
	}
	status.ObservedGeneration = g.meta.Generation
	status.ReconciliationStatus.LastReconciledSpec = record(g.deployed)
	status.ReconciliationStatus.LastStableSpec = record(g.deployed)
	if g.stable != nil {
		status.ReconciliationStatus.LastStableSpec = record(g.stable)
	}
	status.Sluice = g.state
	status.Sluice.UpgradeMode = g.resolve(t, g.deployed, v1beta1.CommonStatus{}).UpgradeMode()
	status.Sluice.StatusChecksum = workload.StatusChecksum(&status)
	return status
}

func (g *given) resolve(t *testing.T, patches []string, status v1beta1.CommonStatus) *workload.Workload {
	if g.kind == workload.SessionJob {
		job := &v1beta1.FlinkSessionJob{ObjectMeta: g.meta, Status: status}
		job.Spec = v1beta1.FlinkSessionJobSpec{CommonSpec: decodeSpec(t, patches...).CommonSpec, DeploymentName: "shared"}
		cluster := flink.NewCluster("etl", "shared", new(decodeSpec(t, baseCluster)), flink.Defaults{})
		return workload.FromSessionJob(job, cluster, flink.Defaults{})
	}
	deployment := &v1beta1.FlinkDeployment{ObjectMeta: g.meta, Spec: decodeSpec(t, patches...)}
	deployment.Status.CommonStatus = status
	return workload.FromDeployment(deployment, flink.Defaults{})
}

func decodeSpec(t *testing.T, patches ...string) (spec v1beta1.FlinkDeploymentSpec) {
	merged := []byte("{}")
	for _, patch := range patches {
		data, err := yaml.YAMLToJSON([]byte("{" + patch + "}"))
		require.NoError(t, err)
		merged, err = mergepatch.MergePatch(merged, data)
		require.NoError(t, err)
	}
	require.NoError(t, json.Unmarshal(merged, &spec))
	return spec
}
