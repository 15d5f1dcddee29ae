package simulation

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
)

// A wait names its cause, stalls at the deadline, and ends by itself when the cause goes.

// awaitStall requires the reason at once, and that it stalls the job later.
func (s *sim) awaitStall(t *testing.T, reason, says string) {
	s.await(simOrders, reason)
	assert.Contains(t, s.message(simOrders), says)
	assert.False(t, s.stalled(simOrders))
	s.tick(6 * time.Minute)
	s.until("it stalls with "+reason, 30*time.Second, func() bool { return s.stalled(simOrders) && s.reason(simOrders) == reason })
}

func TestAContainerThatCannotStartIsPodBlocked(t *testing.T) {
	simulate(t, func(s *sim) {
		s.apply(savepointApp)
		s.until("a pod", time.Minute, func() bool { return len(s.api.simStore["Pod"]) > 0 })
		setWaiting := func(waiting *corev1.ContainerStateWaiting) {
			simChangeObject(s.api, s.api.simStore["Pod"][0].(*corev1.Pod), func(pod *corev1.Pod) { pod.Status.ContainerStatuses[0].State.Waiting = waiting })
		}
		setWaiting(&corev1.ContainerStateWaiting{Reason: "CreateContainerConfigError", Message: `secret "s3" not found`})
		s.awaitStall(t, "PodBlocked", `cannot start: secret "s3" not found`)
		setWaiting(nil)
		s.end("Running", 1)
	})
}

func TestAnObjectThatCannotBeWrittenIsDeployFailed(t *testing.T) {
	simulate(t, func(s *sim) {
		s.fateOf = func(_ simCall, what string) simFate {
			return map[bool]simFate{true: simRequestLost}[strings.HasSuffix(what, " Deployment orders")]
		}
		s.apply(savepointApp)
		s.awaitStall(t, "DeployFailed", errSimLost.Error())
		s.fateOf = nil
		s.end("Running", 1)
	})
}

func TestAJobThatComesBeforeItsClusterIsClusterMissing(t *testing.T) {
	simulate(t, func(s *sim) {
		s.create(v1beta1.KindSessionJob, simOrders, inSpec("deploymentName: "+simShared), inJob(`jarURI: "`+simJar+`"`), withGoodMain)
		s.awaitStall(t, "ClusterMissing", `There is no session cluster "shared".`)
		s.create(v1beta1.KindDeployment, simShared, simCluster)
		s.end("Running", 1)
	})
}

func TestAStopWhoseSavepointFailsLeavesTheJobRunning(t *testing.T) {
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		s.start(setup)
		s.setFaults(flinktest.Failures{FailSavepoints: true})
		s.edit(simOrders, withRelease(2))
		s.awaitStall(t, "SavepointFailed", "Failed to create savepoint directory")
		assert.True(t, s.flink.Runs()[0].Active())
		s.setFaults(flinktest.Failures{})
		s.end("Running", 2)
		assert.True(t, s.lastRun().From.Savepoint)
	}, savepointApp, savepointSession)
}

func TestALastSnapshotThatCannotBeCreatedIsNamedInAnEvent(t *testing.T) {
	for name, hinder := range map[string]func(*sim){
		"forbidden": func(s *sim) { s.api.terminating = true },
		"lost each time": func(s *sim) {
			s.fateOf = func(_ simCall, what string) simFate {
				return map[bool]simFate{true: simRequestLost}[strings.HasPrefix(what, "create "+v1beta1.KindSnapshot)]
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
				s.start(setup)
				hinder(s)
				s.delete(simOrders)
				s.end("Deleted", 1)
				assert.Contains(t, s.events, "orders SnapshotNotLeft: No snapshot could be created for the last restore point, "+s.lastRun().Saved.Path+".")
			}, savepointApp, savepointSession)
		})
	}
}
