package scale

import (
	"fmt"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/testenv"
)

// disturb hangs the upper half of the clusters, and starts jobs that need those or a jar that never ends. There are
// more of each than Sluice has workers. A create fails if its admission reaches the timeout.
func (f *fleet) disturb(t testing.TB, clusters int) (onHung, dripping []v1beta1.Object) {
	for i := clusters / 2; i < clusters; i++ {
		f.node.jobManager(clusterName(i)).hung.Store(true)
		onHung = append(onHung, f.job(t, fmt.Sprint("on-hung-", i), clusterName(i), smallJar))
	}
	for i := range 16 {
		jar := fmt.Sprint(drippingJars, i, ".jar")
		dripping = append(dripping, f.job(t, fmt.Sprint("dripping-", i), clusterName(i%2), jar))
	}
	f.create(t, append(onHung, dripping...)...)
	require.Eventually(t, func() bool {
		return f.jars.dripping.Load() >= int64(len(dripping))
	}, testenv.Patience, testenv.Poll)
	return onHung, dripping
}

func TestHungClustersAndADrippingJarServerHoldUpNothingElse(t *testing.T) {
	t.Parallel()
	const clusters = 20
	f := newFleet(t, testenv.CRDsAndWebhooks)
	f.startSluice(t)
	all := f.runClusters(t, clusters)
	earlier := f.jobs(t, "earlier", clusters, clusters)
	f.run(t, earlier...)

	onHung, dripping := f.disturb(t, clusters)
	later := f.jobs(t, "later", clusters, clusters/2)
	f.run(t, later...)
	f.awaitReason(t, "JobManagerUnreachable", all[clusters/2:]...)
	f.awaitReason(t, "ClusterNotReady", append(onHung, earlier[clusters/2:]...)...)

	t.Log("all of it recovers")
	f.node.each(func(jm *jobManager) { jm.hung.Store(false) })
	for _, job := range dripping {
		patch := mergePatch(`{"spec":{"job":{"jarURI":%q}}}`, f.jars.URL+smallJar)
		require.NoError(t, f.env.Client.Patch(t.Context(), job, patch))
	}
	for _, jobs := range [][]v1beta1.Object{earlier, later, onHung, dripping} {
		f.awaitReady(t, jobs...)
		f.ranOnce(t, jobs)
	}
}

// amidSubmissions creates jobs on three clusters, and calls the fault while Flink holds the first run request and
// other jobs are at every earlier step.
func (f *fleet) amidSubmissions(t *testing.T, prefix string, fault func()) []v1beta1.Object {
	jobs := f.jobs(t, prefix, 30, 3)
	f.amidRunRequest(t, func() { f.create(t, jobs...) }, fault)
	return jobs
}

// amidRunRequest calls the fault while Flink holds the first run request that the trigger leads to.
func (f *fleet) amidRunRequest(t *testing.T, trigger, fault func()) {
	reached := make(chan struct{})
	injected := make(chan struct{})
	defer close(injected)
	reach := sync.OnceFunc(func() { close(reached) })
	hold := func() {
		reach()
		<-injected
	}
	f.node.each(func(jm *jobManager) { jm.onRun.Store(&hold) })
	trigger()
	awaitClosed(t, reached, "Flink gets a run request")
	fault()
}

func TestAKilledLeaderIsReplaced(t *testing.T) {
	t.Parallel()
	f := newFleet(t, testenv.CRDs)
	leader := f.startSluice(t, "--namespace", f.namespace)
	f.runClusters(t, 3)
	f.startSluice(t, "--namespace", f.namespace)
	jobs := f.amidSubmissions(t, "job", leader.kill)
	f.awaitReady(t, jobs...)
	f.ranOnce(t, jobs)
}

func TestALeaderThatWakesPastItsLeaseStartsNoJobTwice(t *testing.T) {
	t.Parallel()
	f := newFleet(t, testenv.CRDs)
	leader := f.startSluice(t, "--namespace", f.namespace)
	f.runClusters(t, 3)
	f.startSluice(t, "--namespace", f.namespace)
	before := f.amidSubmissions(t, "before", func() { require.NoError(t, leader.Process.Signal(syscall.SIGSTOP)) })
	f.run(t, f.jobs(t, "successor", 1, 1)...)
	after := f.amidSubmissions(t, "after", func() { require.NoError(t, leader.Process.Signal(syscall.SIGCONT)) })

	leader.awaitExit()
	assert.NotZero(t, leader.ProcessState.ExitCode())
	for _, jobs := range [][]v1beta1.Object{before, after} {
		f.awaitReady(t, jobs...)
		f.ranOnce(t, jobs)
	}
}

func TestTheAPIServerRestarts(t *testing.T) {
	t.Parallel()
	f := newFleet(t, testenv.CRDs)
	f.startSluice(t)
	f.runClusters(t, 3)
	before := f.amidSubmissions(t, "before", func() { require.NoError(t, f.env.StopAPIServer()) })
	require.NoError(t, f.env.StartAPIServer())
	after := f.jobs(t, "after", 3, 3)
	for _, job := range after {
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			assert.NoError(c, client.IgnoreAlreadyExists(f.env.Client.Create(t.Context(), job)))
		}, testenv.Patience, testenv.Poll)
	}
	for _, jobs := range [][]v1beta1.Object{before, after} {
		f.awaitReady(t, jobs...)
		f.ranOnce(t, jobs)
	}
}

func TestAResourceThatDoesNotDecodeDisturbsNoOther(t *testing.T) {
	t.Parallel()
	f := newFleet(t, testenv.CRDs)
	crd := &apiextensionsv1.CustomResourceDefinition{}
	crd.Name = "flinkdeployments.flink.apache.org"
	patch := []byte(`[{"op": "replace", "path": "/spec/versions/0/schema/openAPIV3Schema/properties/spec",
		"value": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}]`)
	require.NoError(t, f.env.Client.Patch(t.Context(), crd, client.RawPatch(types.JSONPatchType, patch)))
	var broken unstructured.Unstructured
	require.NoError(t, yaml.Unmarshal(fmt.Appendf(nil, clusterManifest, "broken", 8081), &broken))
	broken.SetNamespace(f.namespace)
	require.NoError(t, unstructured.SetNestedField(broken.Object, "two", "spec", "jobManager", "replicas"))
	require.Eventually(t, func() bool {
		return f.env.Client.Create(t.Context(), &broken) == nil
	}, testenv.Patience, testenv.Poll, "the looser CRD takes effect")

	f.startSluice(t)
	f.runClusters(t, 1)
	f.run(t, f.jobs(t, "job", 2, 1)...)
	var stored v1beta1.FlinkDeployment
	stored.Name = broken.GetName()
	f.awaitReason(t, "SpecRefused", &stored)
	require.NoError(t, f.env.Client.Get(t.Context(), client.ObjectKeyFromObject(&broken), &stored))
	assert.Contains(t, stored.Status.Error, "spec.jobManager.replicas has a string where a 32-bit integer belongs")

	require.NoError(t, f.env.Client.Delete(t.Context(), &broken))
	f.awaitGone(t, &stored)
}
