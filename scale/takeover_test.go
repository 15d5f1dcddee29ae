package scale

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/internal/flink/testjobs"
	"github.com/sluice-operator/sluice/internal/testenv"
	"github.com/sluice-operator/sluice/reconcile/takeover"
)

const suspendedBlueGreen = `
metadata: {name: colours}
spec: {template: {spec: {image: "flink:1.20", flinkVersion: v1_20, job: {state: suspended}}}}
`

// eventually reads an object again until the condition holds.
func (f *fleet) eventually(t *testing.T, object client.Object, what string, holds func() bool) {
	t.Helper()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		require.NoError(c, f.env.Client.Get(t.Context(), client.ObjectKeyFromObject(object), object))
		assert.True(c, holds(), "%+v", object)
	}, takeover.QuietPeriod+testenv.Patience, time.Second, what)
}

func (f *fleet) countEvents(t *testing.T, object client.Object, reason v1beta1.Reason) (count int) {
	var events corev1.EventList
	require.NoError(t, f.env.Client.List(t.Context(), &events, client.InNamespace(f.namespace)))
	for _, event := range events.Items {
		if event.InvolvedObject.UID == object.GetUID() && event.Reason == string(reason) {
			count++
		}
	}
	return count
}

func TestHandBackAndStandBackWithTheApacheOperator(t *testing.T) {
	if apacheClassPath == "" {
		t.Skip("SKIPPED, NOT PASSED: set APACHE_OPERATOR_CLASSPATH to the Apache operator's, and SLUICE_FLINK_HOME")
	}
	f, flink := newFleet(t, testenv.CRDs), startFlink(t, 2)
	require.NoError(t, testjobs.Build(flink.home, f.jars.runnable))
	f.countAPIRequests(t)
	jobManager := f.node.addJobManager(clusterName(0), newCounter(t, flink.address, rest.NewTransport()))
	port := jobManager.port()
	cluster, job, colours := &v1beta1.FlinkDeployment{}, &v1beta1.FlinkSessionJob{}, &v1beta1.FlinkBlueGreenDeployment{}
	for object, manifest := range map[client.Object]string{
		cluster: fmt.Sprintf(burstCluster, clusterName(0), port, t.TempDir()),
		job:     fmt.Sprintf(burstJob, "orders", clusterName(0), f.jars.URL+runnableJar, v1beta1.UpgradeSavepoint),
		colours: suspendedBlueGreen,
	} {
		require.NoError(t, yaml.Unmarshal([]byte(manifest), object))
		object.SetNamespace(f.namespace)
	}
	edit := func(object client.Object, spec string) {
		require.NoError(t, f.env.Client.Patch(t.Context(), object, mergePatch(`{"spec":%s}`, spec)))
	}
	awaitJob := func(what string, holds func(status *v1beta1.CommonStatus) bool) *v1beta1.CommonStatus {
		f.eventually(t, job, what, func() bool {
			status := &job.Status
			return status.ObservedGeneration == job.Generation && status.JobStatus.State == v1beta1.StateRunning && holds(status)
		})
		return job.Status.DeepCopy()
	}
	underApache := func(status *v1beta1.CommonStatus) bool { return status.Sluice == nil }
	underSluice := func(status *v1beta1.CommonStatus) bool {
		return status.Sluice != nil && conditions.Get(&status.ConditionedStatus).State == conditions.Ready
	}
	requireOnlyJob := func(id string, earlier int) {
		jobs, err := flink.Jobs(t.Context())
		require.NoError(t, err)
		require.Len(t, jobs, earlier+1)
		for _, listed := range jobs {
			require.Equal(t, string(listed.ID) != id, listed.State.Terminal(), "%+v", listed)
		}
	}

	t.Log("Sluice runs a cluster whose flinkVersion it derives")
	cluster.Spec.FlinkVersion = ""
	sluice := f.startSluice(t)
	f.run(t, cluster)
	f.run(t, job)
	first := awaitJob("Sluice runs the job", underSluice).JobStatus.JobID
	var before, after appsv1.Deployment
	require.NoError(t, f.env.Client.Get(t.Context(), client.ObjectKeyFromObject(cluster), &before))
	sluice.kill()

	t.Log("the Apache operator takes both back, and runs a new blue/green deployment under Sluice's CRD")
	edit(cluster, `{"flinkVersion":"v1_20"}`)
	require.NoError(t, f.env.Client.Create(t.Context(), colours))
	apache := f.startApacheOperator(t)
	f.eventually(t, cluster, "the Apache operator has the cluster", func() bool {
		require.Empty(t, cluster.Status.Error)
		return cluster.Status.Sluice == nil && cluster.Status.ObservedGeneration == cluster.Generation
	})
	awaitJob("the Apache operator has the job", underApache)
	f.eventually(t, colours, "it is suspended", func() bool { return colours.Status.JobStatus.State == v1beta1.StateSuspended })
	requireOnlyJob(first, 0)

	t.Log("Sluice is told to take over too early, and stands back at that operator's next write")
	f.startSluice(t, "--takeover-namespaces", f.namespace)
	f.eventually(t, job, "Sluice takes the job over", func() bool { return f.countEvents(t, job, v1beta1.ReasonTakenOver) > 0 })
	edit(job, `{"flinkConfiguration":{"kubernetes.operator.savepoint.history.max.count":"5"}}`)
	f.eventually(t, job, "Sluice stands back", func() bool {
		return f.countEvents(t, job, v1beta1.ReasonOtherOperatorActive) > 0
	})
	edit(job, `{"restartNonce":1}`)
	second := awaitJob("the Apache operator upgrades the job", func(status *v1beta1.CommonStatus) bool {
		return underApache(status) && status.JobStatus.JobID != first && status.LifecycleState == v1beta1.LifecycleStable
	})
	requireOnlyJob(second.JobStatus.JobID, 1)
	assert.Equal(t, 1, f.countEvents(t, job, v1beta1.ReasonTakenOver))

	t.Log("Sluice takes over by itself once that operator has stopped, and upgrades the job")
	apache.kill()
	resumed := awaitJob("Sluice has the job", underSluice)
	assert.Equal(t, second.JobStatus.UpgradeSavepointPath, resumed.JobStatus.UpgradeSavepointPath)
	requireOnlyJob(second.JobStatus.JobID, 1)
	edit(job, `{"restartNonce":2}`)
	third := awaitJob("Sluice upgrades the job", underSluice)
	requireOnlyJob(third.JobStatus.JobID, 2)
	assert.Equal(t, second.JobStatus.JobID, third.Sluice.Run.From.JobID)
	require.NoError(t, f.env.Client.Get(t.Context(), client.ObjectKeyFromObject(cluster), &after))
	assert.Equal(t, before.UID, after.UID)
	assert.Equal(t, before.Generation, after.Generation)
}
