package flink_test

import (
	"fmt"
	goruntime "runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
)

func withTemplates(base, role string) *flink.Cluster {
	spec := &v1beta1.FlinkDeploymentSpec{
		PodTemplate: &runtime.RawExtension{Raw: []byte(base)},
		TaskManager: &v1beta1.RoleSpec{PodTemplate: &runtime.RawExtension{Raw: []byte(role)}},
	}
	return flink.NewCluster("etl", "orders", spec, flink.Defaults{})
}

func listOf(entry string, count int) string {
	return "[" + strings.Repeat(entry+",", count-1) + entry + "]"
}

// quantityPlaces holds pod templates by the path at which they take a quantity.
var quantityPlaces = map[string]string{
	"spec.volumes[0].emptyDir.sizeLimit": `{"spec": {"volumes": [{"emptyDir": {"sizeLimit": %s}}]}}`,
	"spec.overhead.cpu":                  `{"spec": {"overhead": {"cpu": %s}}}`,
	"spec.resources.requests.cpu":        `{"spec": {"resources": {"requests": {"cpu": %s}}}}`,
	"spec.initContainers[1].resources.limits.a": `{"spec": {"initContainers": [{}, ` +
		`{"resources": {"limits": {"a": %s}}}]}}`,
	"spec.ephemeralContainers[0].env[0].valueFrom.resourceFieldRef.divisor": `{"spec": {"ephemeralContainers":
		[{"env": [{"valueFrom": {"resourceFieldRef": {"divisor": %s}}}]}]}}`,
	"spec.volumes[0].ephemeral.volumeClaimTemplate.spec.resources.requests.storage": `{"spec": {"volumes":
		[{"ephemeral": {"volumeClaimTemplate": {"spec": {"resources": {"requests": {"storage": %s}}}}}}]}}`,
	"status.containerStatuses[0].allocatedResources.cpu": `{"status": {"containerStatuses":
		[{"allocatedResources": {"cpu": %s}}]}}`,
	"spec.overhead.twice": `{"spec": {"overhead": {"twice": %s}}, "spec": {}}`,
}

func TestAQuantityPastTheLimitIsNotParsed(t *testing.T) {
	long := `"` + strings.Repeat("1", 65) + `"`
	for field, template := range quantityPlaces {
		for _, quantity := range []string{`"1e-999999999"`, `" 1E+999999999 "`, `1e-999999999`, `"0.5e1000"`, long} {
			cluster := withTemplates("{}", fmt.Sprintf(template, quantity))
			require.NotNil(t, cluster.TemplateLimitError(), "%s: %s", field, quantity)
			assert.Equal(t, "spec.taskManager.podTemplate."+field, cluster.TemplateLimitError().Field)
			assert.Contains(t, cluster.TemplateLimitError().Cause, "limit of 64 characters and an exponent of 3 digits")
			assert.True(t, cluster.TaskManager.Unreadable)
		}
		for _, quantity := range []string{`"10Gi"`, `"1e-999"`, `0.5`, `null`} {
			assert.False(t, withTemplates("{}", fmt.Sprintf(template, quantity)).TaskManager.Unreadable, field)
		}
	}
	_, err := flink.ParseMemory("1e-999999999")
	require.ErrorIs(t, err, flink.ErrQuantityPastLimit)
}

func TestTextThatLooksLikeAQuantityStaysText(t *testing.T) {
	cluster := withTemplates(`{"metadata": {"annotations": {"sizeLimit": "1e-999999999"}}, "limits": {"a": "1e-999999999"},
		"spec": {"containers": [{"name": "flink-main-container", "args": ["4e12345"]}]}}`, "{}")
	require.Nil(t, cluster.TemplateLimitError())
	assert.Equal(t, "1e-999999999", cluster.TaskManager.Pod.Annotations["sizeLimit"])
	assert.Equal(t, []string{"4e12345"}, cluster.TaskManager.Main().Args)
}

func TestPodTemplateLimits(t *testing.T) {
	spec := func(field, value string) string { return `{"spec": {"` + field + `": ` + value + `}}` }
	for template, limit := range map[string]string{
		spec("containers", listOf("{}", 1001)):                                 "limit of 1000 containers",
		spec("initContainers", listOf("null", 1001)):                           "limit of 1000 containers",
		spec("ephemeralContainers", listOf("1", 1001)):                         "limit of 1000 containers",
		spec("volumes", listOf("{}", 20001)):                                   "limit of 20000 entries",
		spec("containers", listOf(`{"env":`+listOf("{}", 300)+`}`, 67)):        "limit of 20000 entries",
		spec("nodeSelector", "{"+strings.Repeat(`"a":"b",`, 20000)+`"a":"b"}`): "limit of 20000 entries",
		spec("hostname", `"`+strings.Repeat("a", 1<<20)+`"`):                   "limit of 1 MiB",
	} {
		excess := withTemplates(template, "{}").TemplateLimitError()
		require.NotNil(t, excess, limit)
		assert.Contains(t, excess.Cause, limit)
	}
	assert.Len(t, withTemplates(spec("containers", listOf("{}", 1000)), "{}").TaskManager.Pod.Spec.Containers, 1000)
	assert.Len(t, withTemplates(spec("volumes", listOf("{}", 20000)), "{}").TaskManager.Pod.Spec.Volumes, 20000)
}

// The fuzzer's input is short, so the test repeats a part of it to reach the limits. Arithmetic on long numbers
// allocates as it goes, so the limit on memory also limits time. The fuzzer itself fails an input that takes 10 s.
func FuzzPodTemplate(f *testing.F) {
	for _, template := range quantityPlaces {
		before, after, _ := strings.Cut(template, "%s")
		f.Add(before+`"1e-`, "9", `"`+after, uint32(9))
		f.Add(before+`"0.`, "1", `"`+after, uint32(500000))
	}
	for _, list := range []string{"containers", "volumes", "tolerations", "unknown"} {
		f.Add(`{"spec": {"`+list+`": [`, "{},", "{}]}}", uint32(300000))
		f.Add(`{"spec": {"`+list+`": [`, `{"name": "a"},`, "null]}}", uint32(900))
	}
	f.Add(`{"status": {"containerStatuses": [`, "0,", "0]}}", uint32(19999))
	f.Add(`{"spec": {"containers": [{"args": [`, "0,", "0]}]}}", uint32(500000))
	f.Add(`{"spec": {"containers": {"a": [`, "[", "]}}}", uint32(20000))
	f.Fuzz(func(t *testing.T, before, repeated, after string, count uint32) {
		const (
			maxObject    = 3 << 20
			maxAllocated = 256 << 20
		)
		template := before + strings.Repeat(repeated, min(int(count), maxObject/max(len(repeated), 1))) + after
		var start, end goruntime.MemStats
		goruntime.ReadMemStats(&start)
		cluster := withTemplates(template, template)
		goruntime.ReadMemStats(&end)
		require.Less(t, end.TotalAlloc-start.TotalAlloc, uint64(maxAllocated))
		require.LessOrEqual(t, len(cluster.JobManager.Pod.Spec.Containers), 1000)
		if cluster.TemplateLimitError() != nil {
			require.True(t, cluster.JobManager.Unreadable)
		}
	})
}
