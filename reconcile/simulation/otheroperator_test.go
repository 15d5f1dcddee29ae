package simulation

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
	"github.com/sluice-operator/sluice/internal/workload"
)

// quietPeriod is how long the other operator must have been silent, as the docs promise.
const quietPeriod = 5 * time.Minute

// writeAsApache replaces a whole status, as the Apache operator does. It writes the status that it remembers, with a
// change of its own, and knows no status.sluice.
func (w *world) writeAsApache(name string, remembered *v1beta1.CommonStatus) {
	w.logf("APACHE: writes the status of %s", name)
	changeObject(w.api, w.object(name), func(object client.Object) {
		_, status := specAndStatus(object)
		*status = *remembered.DeepCopy()
		status.JobStatus.UpdateTime = fmt.Sprint(w.flink.Now().UnixMilli())
	})
}

// takeOverFromApache returns the status that the Apache operator has left.
func (w *world) takeOverFromApache(setup jobSetup) *v1beta1.CommonStatus {
	w.start(setup)
	w.handToApache()
	theirs := w.status(orders)
	w.edit(setup.cluster(), withTakeover)
	w.edit(orders, withTakeover)
	w.requireOutcome("Running", 1)
	return theirs
}

func (w *world) countEvents(text string) (count int) {
	for _, event := range w.events {
		count += strings.Count(event, text)
	}
	return count
}

func TestSluiceStandsBackWhileAnotherOperatorWritesAndResumesByItself(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		theirs := w.takeOverFromApache(setup)
		w.writeAsApache(orders, theirs)
		w.edit(orders, withRelease(2))
		w.calls = [4]int{}
		for range 12 {
			w.run(60)
			w.writeAsApache(orders, theirs)
		}
		w.run(int(quietPeriod.Seconds()) - 5)
		require.Zero(t, w.calls[kubeWrite]+w.calls[flinkCommand])
		assert.Equal(t, 1, w.countEvents(orders+" OtherOperatorActive"))

		w.until("the takeover", 10*time.Second, func() bool { return w.status(orders).Sluice != nil })
		w.requireOutcome("Running", 2)

		w.writeAsApache(orders, theirs)
		w.run(5)
		assert.Equal(t, 2, w.countEvents(orders+" OtherOperatorActive"), "each conflict gets its event")
	}, savepointAppHA, savepointSession)
}

func TestAnOperatorThatFinishesAChangeAfterTheOptInIsStillAtWork(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(savepointAppHA)
		w.handToApache()
		settled := w.status(orders)
		upgrading := settled.DeepCopy()
		upgrading.ReconciliationStatus.State = v1beta1.ReconciliationUpgrading
		w.writeAsApache(orders, upgrading)
		w.edit(orders, withTakeover)
		w.run(10)
		w.writeAsApache(orders, settled)
		w.run(10)
		assert.Zero(t, w.calls[kubeWrite])
		assert.True(t, w.sawEvent("OtherOperatorActive"))

		// Whoever has stopped that operator need not wait.
		w.edit(orders, "metadata: {labels: null}")
		w.run(1)
		w.edit(orders, withTakeover)
		w.until("the takeover", 10*time.Second, w.isReady)
	})
}

func TestWritesBeforeTheOptInDelayNoTakeover(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(savepointAppHA)
		w.handToApache()
		theirs := w.status(orders)
		w.run(5)
		w.writeAsApache(orders, theirs)
		w.run(1)
		w.writeAsApache(orders, theirs)
		w.edit(orders, withTakeover)
		w.until("the takeover", 10*time.Second, w.isReady)
		assert.False(t, w.sawEvent("OtherOperatorActive"))
	})
}

// A backup tool creates the resource, and writes its status a moment later.
func TestAStatusFromABackupIsNoOtherOperator(t *testing.T) {
	for _, writer := range []string{"Sluice", "Apache"} {
		t.Run(writer, func(t *testing.T) {
			simulate(t, func(w *world) {
				w.start(statelessSession, withTakeover)
				if writer == "Apache" {
					w.handToApache()
					w.edit(shared, withTakeover)
				}
				backup := w.status(orders)
				w.crash()
				w.dropResource()
				w.run(10)
				w.apply(statelessSession, withTakeover, inAnnotations(`sluice.dev/paused: "true"`))
				w.await(orders, "Paused")
				changeObject(w.api, w.object(orders), func(object client.Object) {
					_, status := specAndStatus(object)
					*status = *backup.DeepCopy()
				})
				w.edit(orders, "metadata: {annotations: null}")
				w.run(10)
				require.NotNil(t, w.status(orders).Sluice)
				w.requireOutcome("Running", 1)
				assert.False(t, w.sawEvent("OtherOperatorActive"))
				if writer == "Apache" {
					w.writeAsApache(orders, backup)
					w.run(5)
					assert.True(t, w.sawEvent("OtherOperatorActive"), "a second write comes from no backup")
				}
			})
		})
	}
}

func TestSluiceStandsBackFromABlueGreenDeployment(t *testing.T) {
	simulate(t, func(w *world) {
		w.startColours(savepointAppHA, withTakeover)
		w.requireParentOutcome(blueRuns, 1)
		changeObject(w.api, w.parent(), func(parent *v1beta1.FlinkBlueGreenDeployment) {
			parent.Status.Sluice = nil
			parent.Status.ConditionedStatus = v1beta1.ConditionedStatus{}
		})
		w.editTemplate(withRelease(2))
		w.calls = [4]int{}
		w.run(int(quietPeriod.Seconds()) - 5)
		require.Zero(t, w.calls[kubeWrite])
		assert.Equal(t, 1, w.countEvents(orders+" OtherOperatorActive"))
		w.mayOverlap = true
		w.run(10)
		w.requireParentOutcome(greenRuns, 2)
	})
}

// The Apache operator leaves the pods of a job that it takes back as they are, with Sluice's annotations.
func TestASecondTakeoverKeepsAClusterThatSluiceHadStarted(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.start(setup)
		w.settle()
		w.crash()
		pods := w.api.objectStore["Pod"]
		for _, object := range w.resources() {
			theirs := w.status(object.GetName()).DeepCopy()
			theirs.Sluice = nil
			w.writeAsApache(object.GetName(), theirs)
			w.edit(object.GetName(), withTakeover)
		}
		w.requireOutcome("Running", 1)
		assert.Equal(t, pods, w.api.objectStore["Pod"])
		must(0, w.api.delete("Service", setup.cluster()+"-rest"))
		w.settle()
		assert.NotNil(t, w.api.get("Service", setup.cluster()+"-rest"))
		w.edit(orders, withRelease(2))
		w.requireOutcome("Running", 2)
	}, savepointApp, lastStateAppHA, savepointSession)
}

func TestAJobThatCrashesFromItsStartKeepsItsRestorePointThroughATakeover(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.allowStall(orders, "PodCrashing")
		w.start(setup, withoutPreflight)
		w.edit(orders, inJob("entryClass: "+flinktest.MissingClass))
		w.await(orders, "PodCrashing")
		path := w.status(orders).JobStatus.UpgradeSavepointPath
		require.True(t, w.stored(path))
		w.handToApache()
		changeObject(w.api, w.object(orders), func(object client.Object) {
			_, status := specAndStatus(object)
			specs := &status.ReconciliationStatus
			specs.LastReconciledSpec = strings.Replace(specs.LastReconciledSpec, `"stateless"`, `"savepoint"`, 1)
		})
		w.edit(orders, withTakeover)
		w.await(orders, "PodCrashing")
		assert.Equal(t, path, w.status(orders).JobStatus.UpgradeSavepointPath)

		w.edit(orders, withGoodMain)
		w.requireOutcome("Running", 2)
		assert.Equal(t, path, w.lastRun().From.Path)
	}, savepointApp, savepointAppHA)
}

// The Apache operator last looked before the job began to run, so only storage shows that it has passed its savepoint.
func TestATakeoverDoesNotGoBackBehindCheckpointsThatNobodySaw(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(savepointApp)
		path := w.upgrade(2)
		w.until("a checkpoint", time.Minute, func() bool { return w.lastRun().Saved.Count > 0 })
		w.handToApache()
		changeObject(w.api, w.object(orders), func(object client.Object) {
			_, status := specAndStatus(object)
			specs := &status.ReconciliationStatus
			specs.LastReconciledSpec = strings.Replace(specs.LastReconciledSpec, `"stateless"`, `"savepoint"`, 1)
			status.JobStatus.State = v1beta1.StateReconciling
		})
		require.Equal(t, path, w.status(orders).JobStatus.UpgradeSavepointPath)
		must(0, w.api.delete("Deployment", orders))
		w.run(10)
		newest := w.lastRun().Saved
		w.edit(orders, withTakeover)
		w.requireOutcome("Running", 3)
		assert.Equal(t, newest.Path, w.lastRun().From.Path)
	})
}

func TestTheRecordHoldsWhatTheApacheOperatorNeedsToTakeAJobBack(t *testing.T) {
	simulate(t, func(w *world) {
		recorded := func() v1beta1.FlinkDeploymentSpec {
			specs := w.status(orders).ReconciliationStatus
			assert.Equal(t, specs.LastReconciledSpec, specs.LastStableSpec)
			return must(v1beta1.ParseRecordedSpec[v1beta1.FlinkDeploymentSpec](specs.LastReconciledSpec)).Spec
		}
		w.start(savepointAppHA, inSpec(`image: "flink:2.1-orders", flinkVersion: null`))
		w.requireOutcome("Running", 1)
		assert.EqualValues(t, "v2_1", recorded().FlinkVersion, "derived from the image")

		// A record from an earlier release may lack the derived version.
		w.crash()
		changeObject(w.api, w.object(orders), func(object client.Object) {
			_, status := specAndStatus(object)
			specs := &status.ReconciliationStatus
			specs.LastReconciledSpec = strings.Replace(specs.LastReconciledSpec, `"flinkVersion":"v2_1",`, "", 1)
			specs.LastStableSpec = specs.LastReconciledSpec
			status.Sluice.StatusChecksum = workload.StatusChecksum(status)
		})
		require.Empty(t, recorded().FlinkVersion)
		w.edit(orders, inSpec("flinkVersion: v2_1, serviceAccount: flink, job: {parallelism: 1}"))
		w.requireOutcome("Running", 1)
		assert.EqualValues(t, "v2_1", recorded().FlinkVersion)
		assert.Equal(t, new("flink"), recorded().ServiceAccount)
		assert.Equal(t, new(int32(1)), recorded().Job.Parallelism)
	})
}
