package scale

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/testenv"
)

// No webhook is installed, so all of these are stored.
func TestAResourcePastALimitGetsAStatusAndCanBeDeleted(t *testing.T) {
	t.Parallel()
	f := newFleet(t, testenv.CRDs)
	limits := map[*v1beta1.FlinkDeployment]string{}
	add := func(name, limit string, change func(*v1beta1.FlinkDeploymentSpec)) {
		cluster := f.cluster(t, name)
		change(&cluster.Spec)
		limits[cluster] = limit
		f.create(t, cluster)
	}
	add("tiny", "exponent of 3 digits", func(spec *v1beta1.FlinkDeploymentSpec) {
		spec.PodTemplate = &runtime.RawExtension{Raw: []byte(`{"spec": {"overhead": {"cpu": "1e-999999999"}}}`)}
	})
	add("crowded", "limit of 1000 containers", func(spec *v1beta1.FlinkDeploymentSpec) {
		containers := strings.Repeat("{},", 2000) + "{}"
		spec.PodTemplate = &runtime.RawExtension{Raw: []byte(`{"spec": {"containers": [` + containers + `]}}`)}
	})
	add("large", "limit of 1400 KiB", func(spec *v1beta1.FlinkDeploymentSpec) {
		spec.LogConfiguration = map[string]string{"log4j-console.properties": strings.Repeat("x", 600<<10)}
	})
	f.startSluice(t)
	for cluster, limit := range limits {
		f.awaitReason(t, "SpecRefused", cluster)
		require.NoError(t, f.env.Client.Get(t.Context(), client.ObjectKeyFromObject(cluster), cluster))
		assert.Contains(t, cluster.Status.Error, limit)
		require.NoError(t, f.env.Client.Delete(t.Context(), cluster))
		f.awaitGone(t, cluster)
	}
}

func TestAnEditPastALimitStopsNothingAndTheJobCanBeSuspended(t *testing.T) {
	t.Parallel()
	f := newFleet(t, testenv.CRDs)
	f.startSluice(t)
	// The largest spec that is admitted fits with both its records.
	cluster := f.cluster(t, clusterName(0))
	cluster.Spec.LogConfiguration = map[string]string{"log4j-console.properties": strings.Repeat("x", 464<<10)}
	f.run(t, cluster)
	jobs := f.jobs(t, "job", 2, 1)
	f.run(t, jobs...)

	large, err := json.Marshal(strings.Repeat("x", 600<<10))
	require.NoError(t, err)
	edited := jobs[0]
	unchanged := jobs[1]
	require.NoError(t, f.env.Client.Patch(t.Context(), edited, mergePatch(`{"spec": {"job": {"args": [%s]}}}`, large)))
	// Once a job has started, this field changes nothing.
	patch := mergePatch(`{"spec": {"job": {"initialSavepointPath": %s}}}`, large)
	require.NoError(t, f.env.Client.Patch(t.Context(), unchanged, patch))
	f.awaitReason(t, "SpecRefused", edited)
	f.awaitReady(t, unchanged)
	f.ranOnce(t, jobs)

	for _, job := range jobs {
		require.NoError(t, f.env.Client.Patch(t.Context(), job, mergePatch(`{"spec": {"job": {"state": "suspended"}}}`)))
		require.Eventually(t, func() bool {
			var stored v1beta1.FlinkSessionJob
			err := f.env.Client.Get(t.Context(), client.ObjectKeyFromObject(job), &stored)
			return err == nil && stored.Status.Sluice.Run == nil && strings.Contains(stored.Status.Error, "limit of 1400 KiB")
		}, testenv.Patience, testenv.Poll, "%s stops, and says why its spec is not recorded", job.GetName())
		require.NoError(t, f.env.Client.Delete(t.Context(), job))
	}
	f.awaitGone(t, jobs...)
}
