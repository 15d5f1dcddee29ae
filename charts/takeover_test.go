package charts_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

const (
	apacheRelease   = "flink-kubernetes-operator"
	apacheNamespace = "flink-operator"
	apacheAccount   = "system:serviceaccount:flink-operator:flink-operator"
	apacheWebhooks  = "flink-operator-flink-operator-webhook-configuration"

	// createCertManagerCRDs lets the Apache chart ask for its webhooks' certificate.
	createCertManagerCRDs = `for kind in Certificate Issuer; do plural=$(echo $kind | tr A-Z a-z)s; kubectl create -f - <<END
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: $plural.cert-manager.io}
spec:
  group: cert-manager.io
  scope: Namespaced
  names: {kind: $kind, plural: $plural}
  versions:
    - {name: v1, served: true, storage: true,
       schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
END
done && kubectl wait --for=condition=Established crd --all`
)

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// besideApache is a cluster in which the Apache chart is installed for the namespaces etl and other. No pod runs in it,
// so a test must not write a Flink resource: the API server would call a webhook that is not there.
type besideApache struct {
	cluster
	apacheChart string
}

func (c besideApache) upgradeApache(args ...string) {
	c.Helper()
	release := []string{"upgrade", "--install", apacheRelease, c.apacheChart, "--namespace", apacheNamespace}
	c.must(append(release, args...)...)
}

func (c besideApache) operator() *appsv1.Deployment {
	var operator appsv1.Deployment
	require.NoError(c, c.get(apacheNamespace, apacheRelease, &operator))
	return &operator
}

// follow runs the one block of commands in the guide that holds the text.
func (c besideApache) follow(text string) {
	c.Helper()
	guide, err := os.ReadFile("../docs/guides/take-over.md")
	require.NoError(c, err)
	var blocks []string
	for _, match := range shellBlock.FindAllStringSubmatch(string(guide), -1) {
		if strings.Contains(match[1], text) {
			blocks = append(blocks, match[1])
		}
	}
	require.Len(c, blocks, 1, text)

	values := filepath.Join(c.TempDir(), "values.yaml")
	require.NoError(c, os.WriteFile(values, []byte("watchNamespaces: [etl]"), 0o600))
	changes := []string{"helm ", c.binary + " ", "$APACHE_CHART", c.apacheChart, "sluice-values.yaml", values, " --wait", ""}
	if !c.appliesOnServer() {
		changes = append(changes, " --force-conflicts", "")
	}
	c.shell("set -e; cd ..\n" + strings.NewReplacer(changes...).Replace(blocks[0]))
}

func (c besideApache) requireJobsKeepTheirAccount(account *corev1.ServiceAccount) {
	c.Helper()
	var now corev1.ServiceAccount
	require.NoError(c, c.get("etl", "flink", &now))
	require.Equal(c, account.UID, now.UID, "the tokens of running pods are bound to it")
	rights := map[string]bool{"create pods etl/": true, "update configmaps etl/a": true}
	c.requireRights("system:serviceaccount:etl:flink", rights)
}

func TestTheTakeoverGuide(t *testing.T) {
	apacheChart := os.Getenv("APACHE_OPERATOR_CHART")
	if apacheChart == "" {
		t.Skip("SKIPPED, NOT PASSED: set APACHE_OPERATOR_CHART to the folder of the Apache operator's chart")
	}
	const runJobs = "update flinkdeployments.flink.apache.org "
	eachHelm(t, func(h helm) {
		c := besideApache{startCluster(h), apacheChart}
		c.shell(createCertManagerCRDs)
		c.upgradeApache("--create-namespace", "--set=watchNamespaces={etl,other}")
		var account corev1.ServiceAccount
		require.NoError(h, c.get("etl", "flink", &account))
		var webhooks admissionv1.ValidatingWebhookConfiguration
		pod := c.operator().Spec.Template

		h.Log("the ways that the guide warns of")
		c.upgradeApache("--set=watchNamespaces={other}")
		assert.Equal(h, pod, c.operator().Spec.Template, "the pod stays, with the list that it has read")
		c.requireRights(apacheAccount, map[string]bool{runJobs + "etl/a": false})
		c.upgradeApache("--set-json=watchNamespaces=[]")
		assert.Equal(h, pod, c.operator().Spec.Template)
		c.requireRights(apacheAccount, map[string]bool{runJobs + "etl/a": true, runJobs + "ops/a": true})
		c.upgradeApache("--set=watchNamespaces={etl,other},replicas=0")
		require.NoError(h, c.get("", apacheWebhooks, &webhooks))
		assert.Equal(h, admissionv1.Fail, *webhooks.Webhooks[0].FailurePolicy)
		c.upgradeApache("--set=watchNamespaces={etl,other}")
		c.requireJobsKeepTheirAccount(&account)

		h.Log("the guide's steps")
		c.follow("kubectl annotate")
		c.follow("replicas=0")
		assert.Zero(h, *c.operator().Spec.Replicas)
		assert.True(h, apierrors.IsNotFound(c.get("", apacheWebhooks, &webhooks)))
		assert.True(h, apierrors.IsNotFound(c.get("", apacheWebhooks, &admissionv1.MutatingWebhookConfiguration{})))
		c.follow("--take-ownership")
		c.requireRights("system:serviceaccount:sluice:sluice", map[string]bool{"create deployments.apps etl/": true})
		c.requireJobsKeepTheirAccount(&account)

		c.follow("watchNamespaces={other}")
		assert.EqualValues(h, 1, *c.operator().Spec.Replicas)
		c.requireRights(apacheAccount, map[string]bool{runJobs + "etl/a": false, runJobs + "other/a": true})
		require.NoError(h, c.get("", apacheWebhooks, &webhooks))
		assert.Equal(h, []string{"other"}, webhooks.Webhooks[0].NamespaceSelector.MatchExpressions[0].Values)
		c.requireJobsKeepTheirAccount(&account)

		c.upgradeApache("--set=watchNamespaces={etl,other}")
		c.follow("helm uninstall")
		c.requireJobsKeepTheirAccount(&account)
		for _, name := range []string{"flinkdeployments.flink.apache.org", blueGreenCRD} {
			var crd apiextensionsv1.CustomResourceDefinition
			require.NoError(h, c.get("", name, &crd))
			assert.Contains(h, crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["status"].Properties, "sluice", name)
		}
	})
}
