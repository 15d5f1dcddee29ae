package simulation

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/render"
	"github.com/sluice-operator/sluice/reconcile/observe"
)

const withTakeover = `metadata: {labels: {sluice.dev/takeover: "true"}}`

// apacheRecord writes a spec as the Apache operator records it: with its defaults, nulls, and nested configuration.
func apacheRecord(object client.Object) string {
	filled := `{"job":{"state":"running","upgradeMode":"stateless","parallelism":1,"initialSavepointPath":null,"savepointTriggerNonce":null,
		"checkpointTriggerNonce":null,"allowNonRestoredState":null,"savepointRedeployNonce":null,"autoscalerResetNonce":null},"restartNonce":null}`
	if simKindOf(object) == v1beta1.KindDeployment {
		filled = filled[:len(filled)-1] + `,"imagePullPolicy":null,"ingress":null,"podTemplate":null,"mode":null,
			"jobManager":{"replicas":1,"podTemplate":null,"resource":{"cpu":null,"memory":"1024m","ephemeralStorage":null}},
			"taskManager":{"replicas":null,"podTemplate":null,"resource":{"cpu":null,"memory":"2048m","ephemeralStorage":null}}}`
	}
	var spec, extra map[string]any
	simMust(0, json.Unmarshal(simMust(json.Marshal(simField(object, "Spec").Interface())), &spec))
	simMust(0, json.Unmarshal([]byte(filled), &extra))
	if job, isJob := spec["job"].(map[string]any); isJob {
		for key, value := range extra["job"].(map[string]any) {
			job[key] = value
		}
	}
	for key, value := range extra {
		if key != "job" || spec["job"] == nil {
			spec[key] = map[bool]any{true: value}[key != "job"]
		}
	}
	if config, has := spec["flinkConfiguration"].(map[string]any); has && config["execution.checkpointing.interval"] != nil {
		config["execution"] = map[string]any{"checkpointing": map[string]any{"interval": config["execution.checkpointing.interval"]}}
		delete(config, "execution.checkpointing.interval")
	}
	return fmt.Sprintf(`{"spec":%s,"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":true}}`, simMust(json.Marshal(spec)))
}

// handToApache leaves what runs as the Apache operator would have made it.
func (s *sim) handToApache() {
	s.crash()
	for _, object := range s.resources() {
		simChangeObject(s.api, object, func(object client.Object) {
			_, status := simParts(object)
			status.Sluice, status.Conditions = nil, nil
			status.ReconciliationStatus.LastReconciledSpec = apacheRecord(object)
			status.ReconciliationStatus.LastStableSpec = status.ReconciliationStatus.LastReconciledSpec
		})
		_ = s.api.delete("ConfigMap", observe.DeletionGuardName(object))
	}
	for _, object := range s.api.simStore["Deployment"] {
		simChangeObject(s.api, object.(*appsv1.Deployment), func(deployment *appsv1.Deployment) {
			deployment.OwnerReferences = deployment.OwnerReferences[:1]
			delete(deployment.Annotations, render.AnnotationDeployID)
			delete(deployment.Spec.Template.Annotations, render.AnnotationDeployID)
		})
	}
	for _, object := range s.api.simStore["Pod"] {
		simChangeObject(s.api, object.(*corev1.Pod), func(pod *corev1.Pod) { delete(pod.Annotations, render.AnnotationDeployID) })
	}
	s.calls = [4]int{}
}

func TestATakeoverNeedsConsentAndRestartsNothing(t *testing.T) {
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		s.start(setup)
		s.handToApache()
		pods := s.api.simStore["Pod"]
		s.run(10)
		assert.Zero(t, s.calls)
		assert.Contains(t, s.events[len(s.events)-1], "NotTakenOver: Another operator wrote this status")

		s.edit(setup.cluster(), withTakeover)
		s.edit(simOrders, withTakeover)
		s.end("Running", 1)
		assert.Equal(t, pods, s.api.simStore["Pod"])
		s.edit(simOrders, withRelease(2))
		s.end("Running", 2)
		s.delete(setup.cluster(), simForeground)
		s.end("Deleted", 2)
	}, simSetups()...)
}

func TestAListedNamespaceIsTakenOverWithNoLabel(t *testing.T) {
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		restartWith := func(namespaces ...string) {
			s.crash()
			s.startProcess()
			s.takeoverNamespaces = namespaces
			s.crash()
		}
		s.start(setup)
		s.handToApache()
		restartWith("other")
		s.run(10)
		assert.Zero(t, s.calls)
		restartWith("other", simNamespace)
		s.end("Running", 1)
	}, lastStateAppHA, savepointSession)
}

func TestATakeoverOfAnUnsupportedFeatureNeedsItsOwnConsent(t *testing.T) {
	simulate(t, func(s *sim) {
		s.start(lastStateAppHA, inConfig(`job.autoscaler.enabled: "true"`), withTakeover)
		s.handToApache()
		s.run(10)
		assert.Zero(t, s.calls)
		assert.Contains(t, s.events[len(s.events)-1], "it uses the autoscaler")
		s.edit(simOrders, inAnnotations(`sluice.dev/accept-unsupported: "true"`))
		s.end("Running", 1)
	})
}

func TestTheStatusKeepsTheShapesThatTheApacheOperatorReads(t *testing.T) {
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		recorded := func() *v1beta1.JobSpec {
			status := s.status(simOrders).ReconciliationStatus
			assert.Equal(t, v1beta1.ReconciliationDeployed, status.State)
			assert.Equal(t, status.LastReconciledSpec, status.LastStableSpec)
			assert.Contains(t, status.LastReconciledSpec, `"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1","firstDeployment":`)
			return simMust(v1beta1.ParseRecordedSpec[v1beta1.FlinkSessionJobSpec](status.LastReconciledSpec)).Spec.Job
		}
		s.start(setup)
		s.settle()
		assert.Equal(t, v1beta1.JobRunning, recorded().State)
		assert.Equal(t, v1beta1.UpgradeStateless, recorded().UpgradeMode, "the way in which it was restored")
		assert.Contains(t, string(simMust(json.Marshal(s.status(simOrders).JobStatus))), `"savepointHistory":[]`)

		s.edit(simOrders, withSuspension)
		s.end("Suspended", 1)
		assert.Equal(t, v1beta1.JobSuspended, recorded().State)
		assert.Equal(t, v1beta1.UpgradeSavepoint, recorded().UpgradeMode)
		assert.Equal(t, s.lastRun().Saved.Path, s.status(simOrders).JobStatus.UpgradeSavepointPath)
		assert.True(t, s.status(simOrders).JobStatus.State.Terminal())
	}, savepointApp, lastStateAppHA, savepointSession, lastStateSessionHA)
}

func TestAResourceThatWasTakenBackIsLeftAloneAndCanBeTakenOverAgain(t *testing.T) {
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		s.start(setup)
		s.edit(simOrders, withSuspension)
		s.end("Suspended", 1)
		// The other operator records the spec in its own way, and leaves the ledger in the status.
		simChangeObject(s.api, s.object(simOrders), func(object client.Object) {
			_, status := simParts(object)
			status.ReconciliationStatus.LastReconciledSpec = strings.NewReplacer(`"running"`, `"suspended"`, `"stateless"`, `"savepoint"`).Replace(apacheRecord(object))
		})
		s.edit(simOrders, withResumption)
		s.calls = [4]int{}
		s.run(10)
		require.Zero(t, s.calls[simWrite]+s.calls[simCommand])

		s.edit(simOrders, withTakeover)
		s.end("Running", 2)
		assert.Equal(t, s.flink.Runs()[0].Saved, s.lastRun().From)
	}, savepointApp, savepointSession)
}
