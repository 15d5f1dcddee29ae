package admission_test

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-logr/logr/funcr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-operator/sluice/internal/testenv"
	"github.com/sluice-operator/sluice/webhook/admission"
)

// policyCluster is an API server in which a test creates policies, and gives rights to the user "sluice".
type policyCluster struct {
	*testenv.Env
	t *testing.T
}

func (c policyCluster) kubectl(stdin, command string) {
	c.t.Helper()
	output, err := c.Kubectl(c.t.Context(), stdin, strings.Fields(command)...)
	require.NoError(c.t, err, output)
}

func (c policyCluster) createPolicy(name string) {
	c.t.Helper()
	c.kubectl("apiVersion: sluice.dev/v1alpha1\nkind: FlinkPolicy\nspec: {}\nmetadata: {name: "+name+"}", "create -f -")
}

func (c policyCluster) grant(verb string) {
	c.t.Helper()
	c.kubectl("", "create clusterrole "+verb+" --resource=flinkpolicies.sluice.dev --verb="+verb)
	c.kubectl("", "create clusterrolebinding "+verb+" --user=sluice --clusterrole="+verb)
}

func policyNames(watcher *admission.PolicyWatcher) (names []string) {
	for _, p := range watcher.Current() {
		names = append(names, p.Name)
	}
	return names
}

func TestThePolicyWatcherFollowsRightsPoliciesAndTheCRD(t *testing.T) {
	c := policyCluster{testenv.New(t, testenv.CRDs), t}
	asSluice := rest.CopyConfig(c.Config)
	asSluice.Impersonate.UserName = "sluice"
	c.createPolicy("first")

	watcher, err := admission.NewPolicyWatcher(t.Context(), asSluice)
	require.True(t, apierrors.IsForbidden(err), "got %v", err)
	require.Nil(t, watcher)

	c.grant("list")
	require.Eventually(t, func() bool {
		watcher, err = admission.NewPolicyWatcher(t.Context(), asSluice)
		return err == nil
	}, testenv.Patience, testenv.Poll)
	assert.Equal(t, []string{"first"}, policyNames(watcher), "the policies are in force before Start")

	var failures atomic.Int32
	logger := funcr.New(func(_, line string) {
		if strings.Contains(line, "cannot be read") {
			failures.Add(1)
		}
	}, funcr.Options{})
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(t, watcher.Start(log.IntoContext(t.Context(), logger))) })
	t.Cleanup(running.Wait)
	awaitPolicies := func(names ...string) {
		t.Helper()
		require.EventuallyWithT(t, func(t *assert.CollectT) {
			assert.ElementsMatch(t, names, policyNames(watcher))
		}, testenv.Patience, testenv.Poll)
	}

	require.Eventually(t, func() bool { return failures.Load() > 0 }, testenv.Patience, testenv.Poll)
	assert.Equal(t, []string{"first"}, policyNames(watcher), "they stay in force without the right to watch")

	c.grant("watch")
	c.createPolicy("second")
	awaitPolicies("first", "second")
	c.kubectl("", "delete flinkpolicy first")
	awaitPolicies("second")

	crd := &apiextensionsv1.CustomResourceDefinition{}
	require.NoError(t, c.Client.Get(t.Context(), client.ObjectKey{Name: "flinkpolicies.sluice.dev"}, crd))
	c.kubectl("", "delete crd "+crd.Name)
	awaitPolicies()
	crd.ObjectMeta = metav1.ObjectMeta{Name: crd.Name}
	_, err = envtest.InstallCRDs(c.Config, envtest.CRDInstallOptions{
		CRDs:    []*apiextensionsv1.CustomResourceDefinition{crd},
		MaxTime: testenv.Patience,
	})
	require.NoError(t, err)
	c.createPolicy("third")
	awaitPolicies("third")
}
