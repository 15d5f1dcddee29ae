package charts_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/certs"
	"github.com/sluice-operator/sluice/internal/testenv"
)

const (
	account      = "system:serviceaccount:ops:sluice"
	waitTimeout  = time.Minute
	pollInterval = 100 * time.Millisecond
)

type cluster struct {
	helm
	config  *rest.Config
	client  client.Client
	kubectl string
}

func startCluster(h helm) cluster {
	env := testenv.New(h, testenv.Nothing)
	h.kubeconfig = env.Kubeconfig
	c := cluster{helm: h, config: env.Config, client: env.Client, kubectl: env.KubectlPath()}
	for _, name := range []string{"ops", "etl", "other"} {
		require.NoError(h, c.client.Create(h.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
			Name: name, Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
		}}))
	}
	return c
}

// install returns what Helm prints, which ends with the chart's notes.
func (c cluster) install(args ...string) string {
	c.Helper()
	return c.must(append([]string{"upgrade", "--install", "sluice", chart, "--namespace=ops"}, args...)...)
}

// requireRights checks lines of "verb resource[.group] namespace/name" against the API server's authorizer.
func (c cluster) requireRights(account string, rights map[string]bool) {
	c.Helper()
	require.EventuallyWithT(c, func(t *assert.CollectT) {
		for right, want := range rights {
			words := strings.Fields(right)
			asked := &authorizationv1.ResourceAttributes{Verb: words[0]}
			asked.Resource, asked.Group, _ = strings.Cut(words[1], ".")
			asked.Namespace, asked.Name, _ = strings.Cut(words[2], "/")
			review := &authorizationv1.SubjectAccessReview{
				Spec: authorizationv1.SubjectAccessReviewSpec{User: account, ResourceAttributes: asked},
			}
			require.NoError(t, c.client.Create(c.Context(), review))
			assert.Equal(t, want, review.Status.Allowed, right)
		}
	}, waitTimeout, pollInterval)
}

func (c cluster) get(namespace, name string, object client.Object) error {
	return c.client.Get(c.Context(), client.ObjectKey{Namespace: namespace, Name: name}, object)
}

func (c cluster) caBundle() []byte {
	var configuration admissionv1.ValidatingWebhookConfiguration
	require.NoError(c, c.get("", "sluice", &configuration))
	return configuration.Webhooks[0].ClientConfig.CABundle
}

func (c cluster) requireRestrictedPods() {
	var deployment appsv1.Deployment
	require.NoError(c, c.get("ops", "sluice", &deployment))
	test := objects[corev1.Pod](c, c.template(), "Pod")[0]
	for _, spec := range []corev1.PodSpec{deployment.Spec.Template.Spec, test.Spec} {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ops", Name: "probe"}, Spec: spec}
		require.NoError(c, c.client.Create(c.Context(), pod.DeepCopy(), client.DryRunAll))
		pod.Spec.SecurityContext = nil
		require.ErrorContains(c, c.client.Create(c.Context(), pod, client.DryRunAll), "violates PodSecurity")
	}
}

// runCertificates does what a pod does, with a pod's rights, until the test ends.
func (c cluster) runCertificates(t *testing.T) {
	config := rest.CopyConfig(c.config)
	config.Impersonate.UserName = account
	source, err := certs.New(config, certs.Options{
		Mode: certs.SelfManaged, Namespace: "ops", Service: "sluice", Secret: "sluice-ca",
		WebhookConfiguration: "sluice", Lifetime: time.Hour,
	})
	require.NoError(t, err)
	stopped := make(chan error)
	go func() { stopped <- source.Start(t.Context()) }()
	t.Cleanup(func() { assert.NoError(t, <-stopped) })
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		assert.NoError(t, source.Ready(nil))
	}, waitTimeout, pollInterval)
}

// requireTestRightsComeAndGo runs `helm test`, and marks its pod as succeeded, since no kubelet runs.
func (c cluster) requireTestRightsComeAndGo() {
	const create = "create flinkdeployments.flink.apache.org etl/"
	var running sync.WaitGroup
	running.Go(func() {
		_, stderr, err := c.run("test", "sluice", "--namespace=ops", "--timeout=2m")
		assert.NoError(c, err, stderr)
	})
	defer running.Wait()
	var pod corev1.Pod
	require.Eventually(c, func() bool { return c.get("ops", "sluice-test", &pod) == nil }, waitTimeout, pollInterval)
	assert.Equal(c, []string{"--namespace=etl"}, pod.Spec.Containers[0].Args)
	tester := "system:serviceaccount:ops:" + pod.Spec.ServiceAccountName
	c.requireRights(tester, map[string]bool{create: true})
	pod.Status.Phase = corev1.PodSucceeded
	require.NoError(c, c.client.Status().Update(c.Context(), &pod))
	c.requireRights(tester, map[string]bool{create: false})
}

func TestLifeOfARelease(t *testing.T) {
	eachHelm(t, func(h helm) {
		c := startCluster(h)
		c.install()
		c.requireRestrictedPods()
		c.requireRights(account, map[string]bool{
			"list flinkdeployments.flink.apache.org /": true,
			"create deployments.apps other/":           true,
			"watch secrets ops/sluice-ca":              true,
			"get secrets ops/jars":                     false,
			"list secrets ops/":                        false,
			"get secrets etl/sluice-ca":                false,
			"watch flinkpolicies.sluice.dev /":         true,
			"update flinkpolicies.sluice.dev /a":       false,
			"get namespaces /other":                    true,
			"patch namespaces /other":                  false,
			"create secrets etl/":                      false,
			"patch validatingwebhookconfigurations.admissionregistration.k8s.io /another": false,
		})
		h.Run("certificates need no more rights", c.runCertificates)

		bundle := c.caBundle()
		c.install("--set=reconciler.enabled=false,watchNamespaces={etl}",
			"--set=artifacts.allow[0].prefix=s3://jars/,artifacts.allow[0].secretName=jars")
		assert.Equal(h, bundle, c.caBundle(), "an upgrade leaves the caBundle alone")
		c.requireRights(account, map[string]bool{
			"delete flinksessionjobs.flink.apache.org etl/a":             true,
			"create localsubjectaccessreviews.authorization.k8s.io etl/": true,
			"get cronjobs.batch etl/a":                                   true,
			"get secrets ops/jars":                                       true,
			"get secrets ops/another":                                    false,
			"update flinkdeployments.flink.apache.org etl/a":             false,
			"create deployments.apps etl/":                               false,
			"list flinkpolicies.sluice.dev /":                            true,
			"get namespaces /etl":                                        true,
			"get namespaces /other":                                      false,
			"get pods other/a":                                           false,
		})

		c.requireTestRightsComeAndGo()

		c.install("--reset-values", "--set=watchNamespaces={etl}")
		c.must("uninstall", "sluice", "--namespace=ops")
		assert.True(h, apierrors.IsNotFound(c.get("", "sluice", &admissionv1.ValidatingWebhookConfiguration{})))
		require.NoError(h, c.get("etl", "flink", &corev1.ServiceAccount{}))
		require.NoError(h, c.get("etl", "flink", &rbacv1.Role{}))
		require.NoError(h, c.get("etl", "flink-role-binding", &rbacv1.RoleBinding{}))
		crd := &metav1.PartialObjectMetadata{
			TypeMeta: metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"},
		}
		require.NoError(h, c.get("", "flinkdeployments.flink.apache.org", crd))
		assert.Nil(h, crd.DeletionTimestamp)

		c.install("--set=watchNamespaces={etl}")
	})
}
