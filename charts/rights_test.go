package charts_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
)

// withoutWebhooks lets a test store Flink resources, although no pod of Sluice runs.
const withoutWebhooks = "--set=webhook.failurePolicy=Ignore"

func clusterRoles(h helm, args ...string) map[string]rbacv1.ClusterRole {
	roles := map[string]rbacv1.ClusterRole{}
	for _, role := range objects[rbacv1.ClusterRole](h, h.template(args...), "ClusterRole") {
		roles[role.Name] = role
	}
	return roles
}

func TestOnlySluiceGetsAnAccountByDefault(t *testing.T) {
	eachHelm(t, func(h helm) {
		manifest := h.template("--skip-tests")
		accounts := objects[corev1.ServiceAccount](h, manifest, "ServiceAccount")
		require.Len(h, accounts, 1)
		assert.Equal(h, "gate-sluice", accounts[0].Name)

		assert.Equal(h, flink.ServiceAccountRules(), clusterRoles(h)["gate-sluice-job"].Rules)
		server := objects[appsv1.Deployment](h, manifest, "Deployment")[0].Spec.Template.Spec.Containers[0]
		assert.Contains(h, server.Args, "--job-cluster-role=gate-sluice-job")
	})
}

func TestRolesAreAggregated(t *testing.T) {
	eachHelm(t, func(h helm) {
		// A value that is null is absent, as it is when an upgrade reuses the values of an older chart.
		roles := clusterRoles(h, "--set=rbac.aggregate=null")
		allows := func(level, verb, resource string) bool {
			role := roles["gate-sluice-"+level]
			require.Equal(h, "true", role.Labels["rbac.authorization.k8s.io/aggregate-to-"+level])
			return slices.ContainsFunc(role.Rules, func(rule rbacv1.PolicyRule) bool {
				return slices.Contains(rule.Verbs, verb) && slices.Contains(rule.Resources, resource)
			})
		}
		for _, resource := range []string{"flinkdeployments", "flinksessionjobs", "flinkstatesnapshots"} {
			assert.True(h, allows("view", "watch", resource), resource)
			assert.False(h, allows("view", "patch", resource), resource)
			assert.True(h, allows("edit", "create", resource), resource)
			assert.False(h, allows("edit", "patch", resource+"/status"), resource)
		}
		assert.True(h, allows("admin", "update", "deployments/finalizers"))
		assert.NotContains(h, clusterRoles(h, "--set=rbac.aggregate=false"), "gate-sluice-view")
	})
}

// shell runs a command line that has kubectl on its path.
func (c cluster) shell(line string) {
	c.Helper()
	command := exec.CommandContext(c.Context(), "sh", "-c", line)
	path := filepath.Dir(c.kubectl) + string(os.PathListSeparator) + os.Getenv("PATH")
	command.Env = append(os.Environ(), "KUBECONFIG="+c.kubeconfig, "KUBECACHEDIR="+c.TempDir(), "PATH="+path)
	output, err := command.CombinedOutput()
	require.NoError(c, err, "%s\n%s", line, output)
}

func (c cluster) createCluster(namespace string) *v1beta1.FlinkDeployment {
	c.Helper()
	deployment := &v1beta1.FlinkDeployment{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "shared"}}
	deployment.Spec.Image = "flink:2.1"
	require.EventuallyWithT(c, func(t *assert.CollectT) {
		assert.NoError(t, c.client.Create(c.Context(), deployment))
	}, waitTimeout, pollInterval)
	return deployment
}

func TestTheQuotedCommandPreparesANamespace(t *testing.T) {
	eachHelm(t, func(h helm) {
		c := startCluster(h)
		notes := c.install()
		command := flink.PrepareCommand("sluice-job", "etl", "flink", false)
		assert.Contains(h, notes, command)
		c.shell(command)
		require.NoError(h, c.get("etl", "flink", &corev1.ServiceAccount{}))

		c.must("uninstall", "sluice", "--namespace=ops")
		c.requireRights("system:serviceaccount:etl:flink", map[string]bool{
			"create pods etl/": true,
			"create pods ops/": false,
		})
	})
}

func TestAnUpgradeTakesFlinksRightsInSluicesNamespaceOnceNoJobNeedsThem(t *testing.T) {
	eachHelm(t, func(h helm) {
		const flinkAccount = "system:serviceaccount:ops:flink"
		const startPods = "create pods ops/"
		c := startCluster(h)
		// These values give Flink's account rights in Sluice's own namespace.
		assert.Contains(h, c.install(withoutWebhooks, "--set=watchNamespaces={ops}"), "WARNING")
		job := c.createCluster("ops")

		notes := c.install("--reset-values", withoutWebhooks)
		assert.Contains(h, notes, "WARNING")
		assert.Contains(h, notes, "kubectl -n ops delete rolebinding flink-role-binding")
		require.NoError(h, c.get("ops", "flink", &corev1.ServiceAccount{}))
		require.NoError(h, c.get("ops", "flink-role-binding", &rbacv1.RoleBinding{}))
		c.requireRights(flinkAccount, map[string]bool{startPods: true})

		require.NoError(h, c.client.Delete(h.Context(), job))
		assert.Contains(h, c.install("--reset-values"), "was deleted")
		assert.True(h, apierrors.IsNotFound(c.get("ops", "flink-role-binding", &rbacv1.RoleBinding{})))
		c.requireRights(flinkAccount, map[string]bool{startPods: false})
	})
}

// No namespace controller runs here, so the test sends its requests.
func TestSluiceKeepsItsRightsUntilANamespaceHasNoFlinkResources(t *testing.T) {
	eachHelm(t, func(h helm) {
		c := startCluster(h)
		c.install(withoutWebhooks, "--set=watchNamespaces={etl,other}")
		job := c.createCluster("etl")
		c.createCluster("other")
		for _, name := range []string{"etl", "other"} {
			require.NoError(h, c.client.Delete(h.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}))
		}
		waitForRoleDeletion := func(namespace string, refused bool) {
			h.Helper()
			require.EventuallyWithT(h, func(t *assert.CollectT) {
				for _, kind := range []client.Object{&rbacv1.Role{}, &rbacv1.RoleBinding{}} {
					err := c.client.DeleteAllOf(h.Context(), kind, client.InNamespace(namespace), client.DryRunAll)
					assert.Equal(t, refused, err != nil && strings.Contains(err.Error(), "Sluice keeps its rights"), err)
				}
			}, 2*waitTimeout, pollInterval)
		}
		waitForRoleDeletion("etl", true)
		require.NoError(h, c.client.Delete(h.Context(), job))
		waitForRoleDeletion("etl", false)

		waitForRoleDeletion("other", true)
		_, complaint, err := c.run("upgrade", "sluice", chart,
			"--namespace=ops", withoutWebhooks, "--set=watchNamespaces={etl}")
		require.Error(h, err)
		assert.Contains(h, complaint, "The namespace other is still being deleted")

		c.must("uninstall", "sluice", "--namespace=ops", "--wait")
		assert.True(h, apierrors.IsNotFound(c.get("other", "sluice-watched", &rbacv1.RoleBinding{})))
	})
}

func TestWithoutRBACTheChartLeavesBindingsAlone(t *testing.T) {
	eachHelm(t, func(h helm) {
		c := startCluster(h)
		c.install(withoutWebhooks, "--set=watchNamespaces={ops}")
		assert.NotContains(h, c.install("--reset-values", "--set=rbac.create=false"), "was deleted")
		require.NoError(h, c.get("ops", "flink-role-binding", &rbacv1.RoleBinding{}))
	})
}
