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
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
	"github.com/sluice-operator/sluice/internal/render"
	"github.com/sluice-operator/sluice/reconcile/observe"
)

func TestTheSnapshotsOfAnotherOperatorsJobAreLeftAlone(t *testing.T) {
	simulateWithSnapshots(t, func(w *world) {
		w.start(savepointAppHA)
		require.NoError(t, w.api.update(edited(w.object(orders), []string{"status: {sluice: null}"}), true))
		w.createSnapshot("one", "savepoint: {}")
		w.edit(orders, inJob("savepointTriggerNonce: 1"))
		writes := w.calls[kubeWrite]
		w.run(40)
		assert.Equal(t, writes, w.calls[kubeWrite])

		w.edit(orders, `metadata: {labels: {sluice.dev/takeover: "true"}}`)
		w.awaitSnapshot("one", "Completed")
		assert.Len(t, w.snapshots("-manual-"), 1, "the nonce that the other operator had not served")
	})
}

func TestASessionJobIsWatchedWhileAnotherOperatorRunsItsCluster(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(statelessSession)
		w.handToApache()
		w.edit(orders, withTakeover)
		w.run(120)
		require.True(t, w.isReady())
		w.actOnJob("fails", (*flinktest.JobManager).FailJob)
		w.until("the failure shows", 10*time.Second, func() bool { return w.reason(orders) == "JobFailed" })
	})
}

// apacheRecord writes a spec as the Apache operator records it: with its defaults, nulls, and nested configuration.
func apacheRecord(object client.Object) string {
	filled := `{"job":{"state":"running","upgradeMode":"stateless","parallelism":1,"initialSavepointPath":null,
		"savepointTriggerNonce":null,"checkpointTriggerNonce":null,"allowNonRestoredState":null,
		"savepointRedeployNonce":null,"autoscalerResetNonce":null},"restartNonce":null}`
	if kindOf(object) == v1beta1.KindDeployment {
		filled = filled[:len(filled)-1] + `,"imagePullPolicy":null,"ingress":null,"podTemplate":null,"mode":null,
			"jobManager":{"replicas":1,"podTemplate":null,"resource":{"cpu":null,"memory":"1024m","ephemeralStorage":null}},
			"taskManager":{"replicas":null,"podTemplate":null,"resource":{"cpu":null,"memory":"2048m","ephemeralStorage":null}}}`
	}
	var spec, extra map[string]any
	must(0, json.Unmarshal(must(json.Marshal(fieldOf(object, "Spec").Interface())), &spec))
	must(0, json.Unmarshal([]byte(filled), &extra))
	if job, isJob := spec["job"].(map[string]any); isJob {
		for key, value := range extra["job"].(map[string]any) {
			job[key] = value
		}
	}
	if spec["job"] == nil {
		spec["job"] = nil // The operator writes the null too.
	}
	for key, value := range extra {
		if key != "job" {
			spec[key] = value
		}
	}
	config, _ := spec["flinkConfiguration"].(map[string]any)
	if interval := config["execution.checkpointing.interval"]; interval != nil {
		config["execution"] = map[string]any{"checkpointing": map[string]any{"interval": interval}}
		delete(config, "execution.checkpointing.interval")
	}
	const metadata = `{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}`
	return fmt.Sprintf(`{"spec":%s,"resource_metadata":%s}`, must(json.Marshal(spec)), metadata)
}

// handToApache leaves what runs as the Apache operator would have made it.
func (w *world) handToApache() {
	w.crash()
	for _, object := range w.resources() {
		changeObject(w.api, object, func(object client.Object) {
			_, status := specAndStatus(object)
			status.Sluice = nil
			status.Conditions = nil
			recorded := object
			if status.Autoscaler != nil {
				recorded = edited(object, []string{withOverridesOf(status.Autoscaler)})
			}
			status.Autoscaler = nil
			status.ReconciliationStatus.LastReconciledSpec = apacheRecord(recorded)
			status.ReconciliationStatus.LastStableSpec = status.ReconciliationStatus.LastReconciledSpec
		})
		_ = w.api.delete("ConfigMap", observe.DeletionGuardName(object))
	}
	for _, object := range w.api.objectStore["Deployment"] {
		changeObject(w.api, object.(*appsv1.Deployment), func(deployment *appsv1.Deployment) {
			deployment.OwnerReferences = deployment.OwnerReferences[:1]
			delete(deployment.Annotations, render.AnnotationDeployID)
			delete(deployment.Spec.Template.Annotations, render.AnnotationDeployID)
		})
	}
	for _, object := range w.api.objectStore["Pod"] {
		changeObject(w.api, object.(*corev1.Pod), func(pod *corev1.Pod) {
			delete(pod.Annotations, render.AnnotationDeployID)
		})
	}
	w.calls = [4]int{}
}

func TestATakeoverNeedsConsentAndRestartsNothing(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.start(setup)
		w.handToApache()
		pods := w.api.objectStore["Pod"]
		w.run(10)
		assert.Zero(t, w.calls)
		assert.Contains(t, w.events[len(w.events)-1], "NotTakenOver: Another operator wrote this status")

		w.edit(setup.cluster(), withTakeover)
		w.edit(orders, withTakeover)
		w.requireOutcome("Running", 1)
		assert.Equal(t, pods, w.api.objectStore["Pod"])
		w.edit(orders, withRelease(2))
		w.requireOutcome("Running", 2)
		w.delete(setup.cluster(), foreground)
		w.requireOutcome("Deleted", 2)
	}, allSetups()...)
}

func TestAListedNamespaceIsTakenOverWithNoLabel(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		restartWith := func(namespaces ...string) {
			w.takeoverNamespaces = namespaces
			w.crash()
		}
		w.start(setup)
		w.handToApache()
		restartWith("other")
		w.run(10)
		assert.Zero(t, w.calls)
		restartWith("other", namespace)
		w.requireOutcome("Running", 1)
	}, lastStateAppHA, savepointSession)
}

func TestATakeoverOfAnUnsupportedFeatureNeedsItsOwnConsent(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(lastStateAppHA, withTakeover)
		w.edit(orders, inConfig(`high-availability.type: com.example.HaFactory`))
		w.handToApache()
		w.run(10)
		assert.Zero(t, w.calls)
		assert.Contains(t, w.events[len(w.events)-1], "it uses high availability through a factory class")
		w.edit(orders, inAnnotations(`sluice.dev/accept-unsupported: "true"`))
		w.requireOutcome("Running", 1)
	})
}

func TestATakeoverNeedsNoConsentForTLSOrTheHostsNetwork(t *testing.T) {
	simulate(t, func(w *world) {
		w.start(lastStateAppHA, withTakeover, inConfig(`kubernetes.hostnetwork.enabled: "true",
			security.ssl.rest: {enabled: "true", keystore: /a, keystore-password: a, key-password: a}`))
		w.handToApache()
		w.requireOutcome("Running", 1)
		assert.Contains(t, strings.Join(w.events, "\n"), "Taken over")
	})
}

func TestTheStatusKeepsTheShapesThatTheApacheOperatorReads(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		recorded := func() *v1beta1.JobSpec {
			status := w.status(orders).ReconciliationStatus
			assert.Equal(t, v1beta1.ReconciliationDeployed, status.State)
			assert.Equal(t, status.LastReconciledSpec, status.LastStableSpec)
			assert.Contains(t, status.LastReconciledSpec,
				`"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":`)
			return must(v1beta1.ParseRecordedSpec[v1beta1.FlinkSessionJobSpec](status.LastReconciledSpec)).Spec.Job
		}
		w.start(setup)
		w.settle()
		assert.Equal(t, v1beta1.JobRunning, recorded().State)
		assert.Equal(t, v1beta1.UpgradeStateless, recorded().UpgradeMode, "the way in which it was restored")
		assert.Contains(t, string(must(json.Marshal(w.status(orders).JobStatus))), `"savepointHistory":[]`)

		w.edit(orders, withSuspension)
		w.requireOutcome("Suspended", 1)
		assert.Equal(t, v1beta1.JobSuspended, recorded().State)
		assert.Equal(t, v1beta1.UpgradeSavepoint, recorded().UpgradeMode)
		assert.Equal(t, w.lastRun().Saved.Path, w.status(orders).JobStatus.UpgradeSavepointPath)
		assert.True(t, w.status(orders).JobStatus.State.Terminal())
	}, savepointApp, lastStateAppHA, savepointSession, lastStateSessionHA)
}

func TestAResourceThatWasTakenBackIsLeftAloneAndCanBeTakenOverAgain(t *testing.T) {
	simulateEach(t, func(t *testing.T, w *world, setup jobSetup) {
		w.start(setup)
		w.edit(orders, withSuspension)
		w.requireOutcome("Suspended", 1)
		// The other operator records the spec in its own way, and leaves status.sluice as it is.
		changeObject(w.api, w.object(orders), func(object client.Object) {
			_, status := specAndStatus(object)
			suspend := strings.NewReplacer(`"running"`, `"suspended"`, `"stateless"`, `"savepoint"`)
			status.ReconciliationStatus.LastReconciledSpec = suspend.Replace(apacheRecord(object))
		})
		w.edit(orders, withResumption)
		w.calls = [4]int{}
		w.run(10)
		require.Zero(t, w.calls[kubeWrite]+w.calls[flinkCommand])

		w.edit(orders, withTakeover)
		w.requireOutcome("Running", 2)
		assert.Equal(t, w.flink.Runs()[0].Saved, w.lastRun().From)
	}, savepointApp, savepointSession)
}
