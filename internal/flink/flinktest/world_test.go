package flinktest_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

const (
	jobID   rest.JobID     = "0123456789abcdef0123456789abcdef"
	otherID rest.JobID     = "fedcba9876543210fedcba9876543210"
	trigger rest.TriggerID = "00000000000000000000000000000007"
)

var stateful = map[string]string{
	"execution.checkpointing.interval":                          "2s",
	"state.checkpoints.dir":                                     "s3://state/checkpoints",
	"state.savepoints.dir":                                      "s3://state/savepoints",
	"execution.checkpointing.externalized-checkpoint-retention": "RETAIN_ON_CANCELLATION",
}

func steps(world *flinktest.World, count int) {
	for range count {
		world.Step()
	}
}

func session(t testing.TB, ha bool) (*flinktest.World, *flinktest.JobManager, rest.JarID) {
	world := flinktest.NewWorld(epoch)
	jm := world.Start(flinktest.Options{ClusterID: "shared", HA: ha, Config: stateful})
	jar, err := jm.Client().UploadJar(t.Context(), "a.jar", strings.NewReader("v1"))
	require.NoError(t, err)
	return world, jm, jar
}

func runningJob(t testing.TB, ha bool) (*flinktest.World, *flinktest.JobManager, rest.JarID) {
	world, jm, jar := session(t, ha)
	_, err := jm.Client().RunJar(t.Context(), jar, rest.RunRequest{JobID: jobID})
	require.NoError(t, err)
	steps(world, 9)
	return world, jm, jar
}

func TestStaleStatisticsNameAnOlderPoint(t *testing.T) {
	world, jm, _ := runningJob(t, false)
	client := jm.Client()
	_, err := client.Checkpoints(t.Context(), jobID)
	require.NoError(t, err)
	world.Step()
	require.NoError(t, client.Cancel(t.Context(), jobID))
	world.Step()
	saved := world.Runs()[0].Saved

	stale, err := client.Checkpoints(t.Context(), jobID)
	require.NoError(t, err)
	assert.NotEqual(t, saved.Path, stale.Latest.Path)
	assert.Equal(t, int64(1), stale.InProgress)

	steps(world, 4)
	stats, final, err := client.FinalCheckpoints(t.Context(), jobID)
	require.NoError(t, err)
	require.True(t, final)
	assert.Equal(t, saved.Path, stats.Latest.Path)
}

func TestRunsShowWhereEachRunStarted(t *testing.T) {
	world, jm, jar := runningJob(t, true)
	first := world.Runs()[0]
	require.Equal(t, int64(8), first.Count)
	require.Equal(t, int64(6), first.Saved.Count)

	world.AddSavepoint("s3://state/old", 2)
	_, err := jm.Client().RunJar(t.Context(), jar, rest.RunRequest{JobID: otherID, SavepointPath: "s3://state/old"})
	require.NoError(t, err)
	jm.Restart()
	world.Step()

	var got []string
	for _, run := range world.Runs() {
		got = append(got, fmt.Sprint(run.Request.JobID[:1], " from ", run.From.Count, " recovered ", run.Recovered,
			" active ", run.Active()))
	}
	assert.Equal(t, []string{
		"0 from 0 recovered false active false",
		"f from 2 recovered false active false",
		"0 from 6 recovered true active true",
		"f from 2 recovered true active true",
	}, got)
}

func TestApplicationAndItsHAData(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*flinktest.World)
		id     rest.JobID
		// from holds the count that each active run started from.
		from []int64
	}{
		"same ID recovers":                 {func(*flinktest.World) {}, jobID, []int64{6}},
		"new ID runs beside the old job":   {func(*flinktest.World) {}, otherID, []int64{6, 0}},
		"dropped graph keeps a checkpoint": {func(w *flinktest.World) { w.DropHAGraphs("app") }, jobID, []int64{6}},
		"deleted data starts empty":        {func(w *flinktest.World) { w.DeleteHA("app") }, jobID, []int64{0}},
	} {
		t.Run(name, func(t *testing.T) {
			world := flinktest.NewWorld(epoch)
			options := flinktest.Options{
				ClusterID: "app", HA: true, Config: stateful, Application: &rest.RunRequest{JobID: jobID},
			}
			jm := world.Start(options)
			steps(world, 10)
			jm.Kill()
			require.Equal(t, []flinktest.HAJob{{ID: jobID, HasGraph: true, HasCheckpoint: true}}, world.HAJobs("app"))

			test.change(world)
			options.Application = &rest.RunRequest{JobID: test.id}
			world.Start(options)
			world.Step()
			var from []int64
			for _, run := range world.Runs() {
				if run.Active() {
					from = append(from, run.From.Count)
				}
			}
			assert.Equal(t, test.from, from)
		})
	}
}

func TestApplicationExitsByDefault(t *testing.T) {
	for _, request := range []rest.RunRequest{
		{EntryClass: flinktest.ThrowClass}, {EntryClass: flinktest.MissingClass}, {Args: []string{"--limit", "1"}},
	} {
		world := flinktest.NewWorld(epoch)
		jm := world.Start(flinktest.Options{Application: &request})
		require.True(t, jm.Up())
		steps(world, 4)
		assert.False(t, jm.Up(), "%+v", request)
	}
}

func TestSubmissionUnderWayOutlivesItsJar(t *testing.T) {
	world, jm, jar := session(t, false)
	jm.SetFailures(flinktest.Failures{MainDelay: time.Second, SubmitDelay: time.Second})
	_, err := jm.Client().RunJar(t.Context(), jar, rest.RunRequest{JobID: jobID})
	require.True(t, rest.Is(err, rest.EffectUnknown))
	world.Step()
	require.NoError(t, jm.Client().DeleteJar(t.Context(), jar))
	require.Empty(t, world.Runs())
	world.Step()
	assert.Len(t, world.Runs(), 1)
}

func TestStopUnderInjectedFailures(t *testing.T) {
	for failures, want := range map[flinktest.Failures]struct {
		done, failed, located bool
		state                 v1beta1.FlinkJobState
	}{
		{}:                             {true, false, true, v1beta1.StateFinished},
		{HoldOperations: true}:         {false, false, false, v1beta1.StateRunning},
		{FailSavepoints: true}:         {true, true, false, v1beta1.StateRunning},
		{FailAfterStopSavepoint: true}: {true, true, true, v1beta1.StateFailed},
	} {
		world, jm, _ := runningJob(t, false)
		jm.SetFailures(failures)
		require.NoError(t, jm.Client().Stop(t.Context(), jobID, rest.SavepointRequest{Trigger: trigger}, false))
		world.Step()
		result, err := jm.Client().SavepointResult(t.Context(), jobID, trigger)
		require.NoError(t, err)
		_, stored := world.Stored(result.Location)
		assert.Equal(t, []bool{want.done, want.failed, want.located}, []bool{
			result.Done, result.Failure != "", stored,
		}, "%+v", failures)
		assert.Equal(t, want.state, world.Runs()[0].State, "%+v", failures)
	}
}

func TestUnavailableJobManagerDoesNothing(t *testing.T) {
	for _, failures := range []flinktest.Failures{{Unreachable: true}, {LeaderElection: true}} {
		world, jm, _ := runningJob(t, false)
		jm.SetFailures(failures)
		assert.True(t, rest.Is(jm.Client().Cancel(t.Context(), jobID), rest.EffectUnknown))
		assert.Equal(t, v1beta1.StateRunning, world.Runs()[0].State)
	}
}

func TestFailedTaskFallsBackAndWaitsForSlots(t *testing.T) {
	world, jm, _ := runningJob(t, false)
	jm.SetFailures(flinktest.Failures{NoSlots: true, FailCheckpoints: true})
	jm.FailTask(jobID)
	steps(world, 5)
	assert.Equal(t, int64(6), world.Runs()[0].Count)

	jm.SetFailures(flinktest.Failures{FailCheckpoints: true})
	steps(world, 6)
	jm.FailJob(jobID)
	run := world.Runs()[0]
	assert.Equal(t, []int64{11, 6}, []int64{run.Count, run.Saved.Count})
	assert.Equal(t, v1beta1.StateFailed, run.State)
}

func TestEndedJobExpires(t *testing.T) {
	world, jm, _ := runningJob(t, false)
	jm.FinishJob(jobID)
	world.StepBy(time.Hour + time.Second)
	jobs, err := jm.Client().Jobs(t.Context())
	require.NoError(t, err)
	assert.Empty(t, jobs)
}

func TestSameCallsGiveTheSameRuns(t *testing.T) {
	first, _, _ := runningJob(t, true)
	second, _, _ := runningJob(t, true)
	assert.Equal(t, first.Runs(), second.Runs())
}

// BenchmarkFleet is one Step and one poll of each cluster, with 10,000 jobs on 200 clusters.
func BenchmarkFleet(b *testing.B) {
	world := flinktest.NewWorld(epoch)
	var clients []*rest.Client
	for i := range 200 {
		client := world.Start(flinktest.Options{ClusterID: fmt.Sprint(i), HA: true, Config: stateful}).Client()
		jar, err := client.UploadJar(b.Context(), "a.jar", strings.NewReader("v1"))
		require.NoError(b, err)
		for range 50 {
			_, err := client.RunJar(b.Context(), jar, rest.RunRequest{})
			require.NoError(b, err)
		}
		clients = append(clients, client)
	}
	for b.Loop() {
		world.Step()
		for _, client := range clients {
			_, err := client.Jobs(b.Context())
			require.NoError(b, err)
		}
	}
}
