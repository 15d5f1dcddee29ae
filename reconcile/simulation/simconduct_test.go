package simulation

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
	workloadcontroller "github.com/sluice-operator/sluice/reconcile/controller/workload"
	"github.com/sluice-operator/sluice/reconcile/health"
)

func TestAPausedResourceIsLeftAloneAndItsStatusGoesOn(t *testing.T) {
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		s.start(setup)
		commands := s.calls[simCommand]
		s.edit(simOrders, inAnnotations(`sluice.dev/paused: "true"`), withRelease(2))
		s.run(10)
		assert.Equal(t, "Paused", s.reason(simOrders))
		s.tamper("fails", (*flinktest.JobManager).FailJob)
		s.run(10)
		assert.Equal(t, v1beta1.StateFailed, s.status(simOrders).JobStatus.State)
		assert.Equal(t, commands, s.calls[simCommand])
		s.edit(simOrders, inAnnotations("sluice.dev/paused: null"))
		s.end("Running", 2)
	}, savepointApp, savepointSession)
}

func TestAForeignObjectOfARenderedNameIsNotTouched(t *testing.T) {
	for _, foreign := range []client.Object{
		&appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: "orders"}},
		&corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "orders-rest"}},
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "flink-config-orders", Labels: map[string]string{flink.LabelApp: simOrders, flink.LabelType: flink.LabelTypeNative}}},
	} {
		simulate(t, func(s *sim) {
			kind := simKindOf(foreign)
			require.NoError(t, s.api.create(foreign))
			s.excuse(simOrders, "NameTaken")
			s.apply(statelessApp)
			s.end("Stalled:NameTaken", 0)
			s.delete(simOrders)
			s.run(10)
			require.Nil(t, s.object(simOrders))
			assert.Same(t, foreign, s.api.get(kind, foreign.GetName()))

			s.apply(statelessApp)
			s.await(simOrders, "NameTaken")
			require.NoError(t, s.api.delete(kind, foreign.GetName()))
			s.end("Running", 1)
		})
	}
}

func TestADeletedChildIsPutBackWithNoRestart(t *testing.T) {
	simulate(t, func(s *sim) {
		s.start(savepointApp, withStandalone, inSpec(`ingress: {template: "{{name}}.example.com"}`))
		for _, kind := range []string{"ConfigMap", "Service", "Ingress", "Deployment"} {
			require.NotEmpty(t, s.api.simStore[kind])
			for _, child := range s.api.simStore[kind] {
				if kind != "Deployment" || child.GetName() != simOrders {
					require.NoError(t, s.api.delete(kind, child.GetName()))
					s.end("Running", 1)
					assert.NotNil(t, s.api.get(kind, child.GetName()), child.GetName())
				}
			}
		}
	})
}

func TestNewDefaultsRestartNothing(t *testing.T) {
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		s.start(setup)
		config := s.api.get("ConfigMap", "flink-config-"+setup.cluster())
		s.defaults = simMust(flink.ParseDefaults(map[string]string{flink.ConfigFile: "{taskmanager.numberOfTaskSlots: 4, parallelism.default: 2, team: data}"}))
		s.crash()
		s.end("Running", 1)
		assert.Same(t, config, s.api.get("ConfigMap", config.GetName()))
	}, savepointApp, savepointSession)
}

func TestARespellingAndAnIngressEditRestartNothing(t *testing.T) {
	simulate(t, func(s *sim) {
		s.start(savepointApp)
		s.edit(simOrders, inConfig(`execution.checkpointing.dir: null, state: {checkpoints.dir: "s3://state/checkpoints"}`), inJob("parallelism: 1"))
		s.end("Running", 1)
		for _, host := range []string{"a.example.com", "b.example.com"} {
			s.edit(simOrders, inSpec("ingress: {template: "+host+"}"))
			s.end("Running", 1)
			assert.Equal(t, host, s.api.get("Ingress", simOrders).(*networkingv1.Ingress).Spec.Rules[0].Host)
		}
		s.edit(simOrders, inSpec("ingress: null"))
		s.end("Running", 1)
		assert.Empty(t, s.api.simStore["Ingress"])
	})
}

func TestASpecThatGotPastAdmissionIsRefusedAndStopsNothing(t *testing.T) {
	for _, edit := range []string{
		inSpec("taskManager: {resource: {memory: 1m}}"), inSpec("job: null"), withStandalone,
		inJob("upgradeMode: stateless, parallelism: -1"), inJob("savepointRedeployNonce: 1"),
	} {
		simulate(t, func(s *sim) {
			s.start(savepointAppHA)
			good := simCopy(s.object(simOrders)).(*v1beta1.FlinkDeployment).Spec
			s.excuse(simOrders, "SpecRefused")
			s.edit(simOrders, edit, inSpec("restartNonce: 1"))
			s.end("Stalled:SpecRefused", 1)
			assert.Len(t, s.activeRuns(simOrders), 1)

			s.deleteJobManager(simOrders)
			s.end("Stalled:SpecRefused", 2)
			assert.Equal(t, s.flink.Runs()[0].Saved, s.lastRun().From, "the recorded spec is recovered, with its state")

			reverted := simCopy(s.object(simOrders)).(*v1beta1.FlinkDeployment)
			reverted.Spec = good
			require.NoError(t, s.api.update(reverted, false))
			s.end("Running", 2)
		})
	}
}

func TestAConfirmedLossOfStateIsCarriedOut(t *testing.T) {
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		s.start(setup)
		s.changeMode(v1beta1.UpgradeStateless)
		s.end("Running", 1)
		s.edit(simOrders, withRelease(2))
		s.end("Running", 2)
		assert.Zero(t, s.lastRun().From)
	}, savepointAppHA, savepointSession)
}

func TestAnUndecodableResourceStallsAndCanBeDeleted(t *testing.T) {
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		s.start(setup)
		s.excuse(simOrders, "SpecRefused")
		s.edit(simOrders, inJob("parallelism: 99999999999"))
		s.end("Stalled:SpecRefused", 1)
		assert.Contains(t, s.message(simOrders), "spec.job.parallelism has a number where a 32-bit integer belongs")
		assert.Len(t, s.activeRuns(simOrders), 1)
		s.delete(simOrders)
		s.end("Deleted", 1)
	}, savepointApp, savepointSession)
}

func TestTheNewJarIsInHandBeforeTheStop(t *testing.T) {
	simulate(t, func(s *sim) {
		const next = "https://jars.example.com/next.jar"
		s.start(savepointSession)
		s.missingJars = map[string]bool{next: true}
		s.edit(simOrders, inJob(`jarURI: "`+next+`"`))
		s.run(30)
		assert.Equal(t, "JarUnavailable", s.reason(simOrders))
		assert.Len(t, s.activeRuns(simOrders), 1)
		s.missingJars = nil
		s.end("Running", 2)
		assert.NotEqual(t, s.flink.Runs()[0].JarSHA256, s.lastRun().JarSHA256)
	})
}

func TestAFailedJobIsRestartedOnlyIfAsked(t *testing.T) {
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		s.start(setup)
		s.excuse(simOrders, "JobFailed")
		s.tamper("fails", (*flinktest.JobManager).FailJob)
		s.end("Stalled:JobFailed", 1)
		assert.Contains(t, s.message(simOrders), flinktest.TaskFailure)
		s.edit(simOrders, inConfig(`kubernetes.operator.job.restart.failed: "true"`))
		s.end("Running", 2)
		assert.Equal(t, setup.mode.Stateful(), s.lastRun().From.Count > 0)
	}, simSetups()...)
}

func TestAReactiveClusterIsResizedInPlace(t *testing.T) {
	simulate(t, func(s *sim) {
		s.start(savepointApp, withStandalone, inConfig("scheduler-mode: reactive"))
		s.edit(simOrders, inSpec("taskManager: {replicas: 3}"))
		s.end("Running", 1)
		assert.EqualValues(t, 3, *s.api.get("Deployment", "orders-taskmanager").(*appsv1.Deployment).Spec.Replicas)
	})
}

func TestAnAdaptiveJobIsRescaledInPlace(t *testing.T) {
	simulate(t, func(s *sim) {
		s.start(savepointApp, inConfig("jobmanager.scheduler: adaptive"))
		s.onRequest("PUT ", func() simFate { return simCrashBefore })
		s.edit(simOrders, inConfig(`pipeline.jobvertex-parallelism-overrides: "00000000000000000000000000000002:3"`))
		s.end("Running", 1)
		assert.EqualValues(t, 1+3, simMust(s.jobManager(simOrders).Client().Jobs(t.Context()))[0].Tasks.Running)
	})
}

func TestAtRestEachClusterIsPolledOnceAndNothingIsWritten(t *testing.T) {
	simulate(t, func(s *sim) {
		s.snapshots = true
		s.start(lastStateSessionHA)
		for i := range 5 {
			s.addSessionJob(fmt.Sprint("job", i), simShared, withGoodMain)
		}
		s.end("Running", 6)
		s.calls = [4]int{}
		s.run(60)
		polls, checkpointReadings := int(time.Minute/workloadcontroller.PollInterval), int(time.Minute/health.MinInterval)
		assert.Equal(t, [4]int{simQuery: 2*polls + checkpointReadings}, s.calls,
			"a poll is the overview and the list of jobs, and only the one stateful job is asked for its checkpoints")
	})
}

func TestAHungClusterDelaysNoOther(t *testing.T) {
	var took [2]time.Duration
	for i, hung := range []string{"", "slow"} {
		simulate(t, func(s *sim) {
			s.create(v1beta1.KindDeployment, "slow", simCluster)
			s.addSessionJob("waits", "slow", withGoodMain)
			s.start(savepointSession)
			s.hung = hung
			s.edit("waits", withRelease(2))
			s.edit(simOrders, withRelease(2))
			start := s.flink.Now()
			s.await(simOrders, "JobRunning")
			took[i] = s.flink.Now().Sub(start)
			s.run(20)
			assert.Equal(t, hung != "", s.reason("slow") == "JobManagerUnreachable")
		})
	}
	assert.Equal(t, took[0], took[1])
}

func TestSecretsReachNoStatusAndNoEvent(t *testing.T) {
	const secret = "hunter2-hunter2"
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		var told strings.Builder
		watch := s.api.watch
		s.api.watch = func(change simChange) {
			_, status := simParts(change.after)
			shown := *status
			shown.ReconciliationStatus = v1beta1.ReconciliationStatus{} // The recorded specs hold it whole.
			told.Write(simMust(json.Marshal(shown)))
			watch(change)
		}
		// The program quotes the value that it cannot parse.
		s.apply(setup, inConfig("s3.secret-key: "+secret), inJob("args: [--limit, "+secret+"]"))
		s.run(30)
		assert.Contains(t, s.message(simOrders), `For input string: "***"`)
		s.edit(simOrders, inConfig("s3.secret-key: null"), withRelease(2))
		s.await(simOrders, "JobRunning")
		assert.NotContains(t, told.String()+strings.Join(s.events, "\n"), secret)
	}, statelessApp, statelessSession)
}

func TestFailingReadsAreRetriedEverMoreSlowly(t *testing.T) {
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		s.start(setup)
		failed := 0
		s.fateOf = func(kind simCall, _ string) simFate {
			if kind != simRead {
				return simServed
			}
			failed++
			return simRequestLost
		}
		s.edit(simOrders, inJob("parallelism: 2"))
		s.run(60)
		assert.InDelta(t, 13, failed, 6)
		s.fateOf = nil
		s.end("Running", 2)
	}, savepointAppHA)
}

func TestAnUpgradeTellsWhereTheJobStartsFrom(t *testing.T) {
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		s.start(setup)
		s.edit(simOrders, inJob("parallelism: 2"))
		s.end("Running", 2)
		assert.Regexp(t, `orders Deploying: Creating the cluster, to start the job from .*savepoint`, strings.Join(s.events, "\n"))
	}, savepointAppHA)
}
