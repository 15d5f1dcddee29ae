package released

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

const (
	newCheckpoint = "s3://state/checkpoints/job/chk-7"
	newSavepoint  = "s3://state/savepoints/savepoint-new"
)

var (
	noCluster = world{}
	noJob     = world{up: true}
	running   = world{up: true, job: "RUNNING", checkpoint: newCheckpoint}
	runningHA = world{up: true, job: "RUNNING", checkpoint: newCheckpoint, inHA: true}
	cancelled = world{up: true, job: "CANCELED", checkpoint: newCheckpoint}
	stopped   = world{up: true, job: "FINISHED", savepoint: newSavepoint}
	onlyHA    = world{inHA: true}
)

func (w world) later(after time.Duration) world {
	w.after = after
	return w
}

// intent is what a status has committed to.
func (s *stored) intent() map[string]string {
	intent := map[string]string{}
	for _, path := range []string{
		"run.id", "run.jobId", "run.from.source", "run.from.path", "run.from.jobId",
		"restore.source", "restore.path", "restore.jobId",
		"stop.method", "stop.triggerId",
	} {
		intent[path] = s.text("status.sluice." + path)
	}
	return intent
}

func TestWhatRunsIsLeftAlone(t *testing.T) {
	for _, after := range []time.Duration{time.Second, 24 * time.Hour} {
		forEach(t, "running/*", func(t *testing.T, s *stored) {
			leftAlone(t, s, after)
			if s.cluster != s {
				leftAlone(t, s.cluster, after)
			}
		})
	}
}

func leftAlone(t *testing.T, s *stored, after time.Duration) {
	t.Helper()
	const recorded = "status.reconciliationStatus.lastReconciledSpec"
	const stable = "status.reconciliationStatus.lastStableSpec"
	w := running
	if s.jobID() == "" {
		w = noJob
	}
	intent := s.intent()
	reason := s.reason()
	spec := s.text(recorded)

	assert.Empty(t, s.reconcile(t, w.later(after)))
	assert.Equal(t, intent, s.intent())
	assert.Equal(t, reason, s.reason())
	assert.Equal(t, "STABLE", s.text("status.lifecycleState"))
	assert.Equal(t, spec, s.text(recorded))
	assert.Equal(t, spec, s.text(stable))
}

// nextSteps says, for each file in testdata/steps, what must follow in a world that fits it.
var nextSteps = map[string]struct {
	world          world
	action, reason string
}{
	"application-preparing":              {noCluster, "Deploy", "Reconciling: Deploying"},
	"application-preparing-from-ha":      {onlyHA, "Deploy", "Reconciling: Deploying"},
	"application-started":                {running, "", "Ready: JobRunning"},
	"application-rescaling":              {running, "Rescale", "Reconciling: Scaling"},
	"application-overdue":                {world{pullFails: true}.later(time.Second), "", "Stalled: ImagePullFailed"},
	"application-stopping-savepoint":     {running, "StopWithSavepoint", "Reconciling: Stopping"},
	"application-stopping-cancel":        {runningHA, "Cancel", "Reconciling: Stopping"},
	"application-stopping-stateless":     {running, "Cancel", "Reconciling: Stopping"},
	"application-stopping-removal":       {runningHA, "RemoveCluster", "Reconciling: Stopping"},
	"application-deleting":               {runningHA, "Cancel", "Reconciling: Stopping"},
	"application-savepoint-failed":       {running, "", "Reconciling: SavepointFailed"},
	"application-between-runs":           {noJob, "RemoveCluster", "Reconciling: RemovingCluster"},
	"application-finished":               {noCluster.later(time.Hour), "", "Ready: JobFinished"},
	"application-failed":                 {world{up: true, job: "FAILED"}, "", "Stalled: JobFailed"},
	"application-suspended":              {noCluster.later(time.Hour), "", "Ready: Suspended"},
	"application-rolled-back":            {runningHA.later(time.Hour), "", "Stalled: RolledBack"},
	"application-restore-point-unknown":  {noCluster.later(time.Hour), "", "Stalled: RestorePointUnknown"},
	"session-cluster-draining":           {noJob, "RemoveCluster", "Reconciling: Stopping"},
	"session-cluster-standalone-started": {noJob, "", "Ready: ClusterReady"},
	"session-job-preparing":              {noJob, "UploadJar", "Reconciling: Submitting"},
	"session-job-submitting":             {running, "", "Ready: JobRunning"},
	"session-job-submitting-unanswered":  {noJob.later(time.Minute), "UploadJar", "Reconciling: JobManagerUnreachable"},
	"session-job-program-failed":         {noJob.later(time.Minute), "UploadJar", "Stalled: ProgramFailed"},
	"session-job-stopping-savepoint":     {running, "StopWithSavepoint", "Reconciling: Stopping"},
	"session-job-stopping-cancel":        {running, "Cancel", "Reconciling: Stopping"},
	"session-job-suspended":              {noJob.later(time.Hour), "", "Ready: Suspended"},
	"session-job-restore-point-unknown":  {noJob.later(time.Hour), "", "Stalled: RestorePointUnknown"},
}

func TestAStepUnderWayGoesOnWithTheSameIDsAndRestorePoint(t *testing.T) {
	for name, want := range nextSteps {
		t.Run(name, func(t *testing.T) {
			s := load(t, "steps/"+name)
			intent := s.intent()

			assert.Equal(t, want.action, s.reconcile(t, want.world))
			assert.Equal(t, want.reason, s.reason())
			assert.Equal(t, intent, s.intent())
		})
	}
}

// nextRuns says what the next run starts from, after the world has gone through those states. An empty path
// stands for the restore point that the release stored.
var nextRuns = map[string]struct {
	worlds       []world
	source, path string
}{
	"application-stopping-savepoint": {[]world{stopped, noCluster}, "Savepoint", newSavepoint},
	"application-stopping-cancel":    {[]world{cancelled, noCluster}, "Checkpoint", newCheckpoint},
	"application-stopping-stateless": {[]world{cancelled, noCluster}, "Empty", ""},
	"application-stopping-removal":   {[]world{onlyHA}, "HighAvailability", ""},
	"application-savepoint-failed":   {[]world{running.later(time.Minute), stopped, noCluster}, "Savepoint", newSavepoint},
	"application-ended-cancelled":    {[]world{cancelled, noCluster}, "Checkpoint", newCheckpoint},
	"application-between-runs":       {[]world{noCluster}, "Savepoint", ""},
	"application-rolling-back":       {[]world{{pullFails: true}, noCluster}, "Savepoint", ""},
	"application-suspended":          {[]world{noCluster}, "Savepoint", ""},
	"session-job-stopping-savepoint": {[]world{stopped}, "Savepoint", newSavepoint},
	"session-job-stopping-cancel":    {[]world{cancelled}, "Checkpoint", newCheckpoint},
	"session-job-suspended":          {[]world{noJob}, "Checkpoint", ""},
}

func TestTheNextRunStartsFromTheStateOfTheLast(t *testing.T) {
	for name, want := range nextRuns {
		t.Run(name, func(t *testing.T) {
			s := load(t, "steps/"+name)
			lastRun := s.runID()
			if want.path == "" {
				want.path = s.text("status.sluice.restore.path")
			}
			if s.text("spec.job.state") == "suspended" {
				require.NoError(t, unstructured.SetNestedField(s.Object, "running", "spec", "job", "state"))
				s.SetGeneration(s.GetGeneration() + 1)
			}

			for _, w := range want.worlds {
				s.reconcile(t, w)
			}
			assert.NotEqual(t, lastRun, s.runID())
			assert.Equal(t, "Preparing", s.text("status.sluice.run.step"))
			assert.Equal(t, want.source, s.text("status.sluice.run.from.source"))
			assert.Equal(t, want.path, s.text("status.sluice.run.from.path"))
		})
	}
}

func TestAJobThatTheReleaseLeftStalledGoesOnFromItsCheckpointInStorage(t *testing.T) {
	forEach(t, "steps/*-restore-point-unknown", func(t *testing.T, s *stored) {
		w := world{up: s.cluster != s, stored: &v1beta1.FoundState{Source: v1beta1.RestoreCheckpoint, Path: newCheckpoint}}
		s.reconcile(t, w)
		assert.Equal(t, newCheckpoint, s.text("status.sluice.run.from.path"))
	})
}

func TestARollbackUnderWayGoesOnToItsDeploy(t *testing.T) {
	s := load(t, "steps/application-rolling-back")
	s.reconcile(t, world{pullFails: true})

	assert.Equal(t, "Deploy", s.reconcile(t, noCluster))
	rollback, _, _ := unstructured.NestedBool(s.Object, "status", "sluice", "run", "rollback")
	assert.True(t, rollback)
}

func TestEveryStoredStepIsContinued(t *testing.T) {
	tested := slices.AppendSeq(slices.Collect(maps.Keys(nextSteps)), maps.Keys(nextRuns))
	for _, name := range names(t, "steps/*") {
		assert.Contains(t, tested, strings.TrimPrefix(name, "steps/"))
	}
}
