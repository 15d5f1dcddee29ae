package charts_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/sluice-operator/sluice/reconcile/shard"
)

const twoShards = `--set-json=shards=[{"name":"a","selector":"team in (a,b)"},{"name":"7","selector":"!x","replicas":0}]`

func TestEachShardGetsOnlyADeploymentAndALease(t *testing.T) {
	eachHelm(t, func(h helm) {
		h.must("lint", "--strict", chart, kubeVersion, twoShards)
		names := func(manifest string) (all []string) {
			for _, object := range objects[metav1.PartialObjectMetadata](h, manifest, "") {
				all = append(all, object.Kind+" "+object.Name)
			}
			return all
		}
		manifest := h.template(twoShards)
		added := []string{"Deployment gate-sluice-shard-a", "Deployment gate-sluice-shard-7", "Service gate-sluice-shards"}
		assert.ElementsMatch(h, append(names(h.template()), added...), names(manifest))

		deployments := objects[appsv1.Deployment](h, manifest, "Deployment")
		services := objects[corev1.Service](h, manifest, "Service")
		for i, deployment := range deployments {
			pod := deployment.Spec.Template
			args := pod.Spec.Containers[0].Args
			assert.Subset(h, args, []string{"--shards=a=team in (a,b)", "--shards=7=!x"})
			selects := func(set map[string]string) bool { return labels.SelectorFromSet(set).Matches(labels.Set(pod.Labels)) }
			for _, other := range deployments {
				assert.Equal(h, other.Name == deployment.Name, selects(other.Spec.Selector.MatchLabels))
			}
			assert.Equal(h, i == 0, selects(services[0].Spec.Selector), "only the default shard answers admission")
			assert.Equal(h, i > 0, selects(services[1].Spec.Selector))
			assert.Equal(h, []int32{2, 2, 0}[i], *deployment.Spec.Replicas)
			if i > 0 {
				assert.Contains(h, args, "--shard="+pod.Labels["sluice.dev/shard"])
			}
		}
		own := objects[rbacv1.Role](h, manifest, "Role")[0]
		assert.Equal(h, []string{"gate-sluice", "gate-sluice-shard-a", "gate-sluice-shard-7"}, own.Rules[1].ResourceNames)

		// A value that is null is absent, as it is when an upgrade reuses the values of an older chart.
		assert.NotContains(h, h.template("--set=shards=null", "--show-only=templates/deployment.yaml"), "shard")
		_, stderr, err := h.run("template", chart, kubeVersion, twoShards, "--set=reconciler.enabled=false")
		require.Error(h, err)
		assert.Contains(h, stderr, "gate-only mode")
	})
}

func TestTheChartRefusesTheShardsThatSluiceWould(t *testing.T) {
	selectors := []string{
		"team=payments", " team == a , !example.com/x", "team!=", "team notin (a, b),tier", "team in(a)", "size>3",
		"team: payments", "team=a b", "team in a", "team in (a", "=a", "team=a,", "team=a/b", "{team: a}", "team=-a", " ",
	}
	eachHelm(t, func(h helm) {
		for _, selector := range selectors {
			shards := fmt.Sprintf(`--set-json=shards=[{"name":"a","selector":%q}]`, selector)
			_, stderr, err := h.run("template", chart, kubeVersion, shards, "--show-only=templates/deployment.yaml")
			assert.Equal(h, new(shard.List).Add("a="+selector) == nil, err == nil, "%q: %s", selector, stderr)
		}
		_, stderr, _ := h.run("template", chart, kubeVersion, twoShards, "--set=shards[1].name=a")
		assert.Contains(h, stderr, `the name "a" is taken`)
	})
}
