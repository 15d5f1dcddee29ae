// Package certmanager tests certs.mode=cert-manager against cert-manager's own CRDs and controllers, which run in the
// test process.
package certmanager

import (
	"context"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	certmanagerv1 "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	"github.com/cert-manager/cert-manager/pkg/controller"
	"github.com/cert-manager/cert-manager/pkg/controller/cainjector"
	"github.com/cert-manager/cert-manager/pkg/controller/certificaterequests/approver"
	"github.com/cert-manager/cert-manager/pkg/controller/certificaterequests/ca"
	"github.com/cert-manager/cert-manager/pkg/controller/certificaterequests/selfsigned"
	"github.com/cert-manager/cert-manager/pkg/controller/certificates/issuing"
	"github.com/cert-manager/cert-manager/pkg/controller/certificates/keymanager"
	"github.com/cert-manager/cert-manager/pkg/controller/certificates/readiness"
	"github.com/cert-manager/cert-manager/pkg/controller/certificates/requestmanager"
	"github.com/cert-manager/cert-manager/pkg/controller/certificates/trigger"
	"github.com/cert-manager/cert-manager/pkg/controller/issuers"
	_ "github.com/cert-manager/cert-manager/pkg/issuer/ca"
	_ "github.com/cert-manager/cert-manager/pkg/issuer/selfsigned"
	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/sluice-operator/sluice/e2e/harness"
)

var controllerNames = []string{
	issuers.ControllerName,
	trigger.ControllerName, keymanager.ControllerName, requestmanager.ControllerName,
	issuing.ControllerName, readiness.ControllerName,
	approver.ControllerName, selfsigned.CRControllerName, ca.CRControllerName,
}

// startCertManager installs the CRDs and runs the controllers until the test ends.
func startCertManager(s *harness.Scenario) {
	t := s.T
	t.Helper()
	require.NoError(t, certmanagerv1.AddToScheme(s.Client.Scheme()))
	var crd apiextensionsv1.CustomResourceDefinition
	if s.TryGet("certificates.cert-manager.io", &crd) == nil && crd.Labels["app.kubernetes.io/name"] == "cert-manager" {
		t.Log("the cluster has a cert-manager of its own, which is used")
		return
	}
	list := exec.Command("go", "list", "-f", "{{.Module.Dir}}", "github.com/cert-manager/cert-manager/pkg/controller")
	module := s.Must(harness.Run(list))
	crds := filepath.Join(module, "deploy", "crds")
	s.Kubectl("apply", "--server-side", "--filename", crds)
	s.WaitEstablished("issuers.cert-manager.io", "certificates.cert-manager.io", "certificaterequests.cert-manager.io")

	// What goes wrong shows in the events and conditions of the failure report.
	klog.SetLogger(logr.Discard())
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	t.Cleanup(func() {
		stop()
		running.Wait()
	})
	factory, err := controller.NewContextFactory(ctx, controller.ContextOptions{
		Kubeconfig: s.Kubeconfig,
		Namespace:  harness.SluiceNamespace,
		CertificateOptions: controller.CertificateOptions{
			CertificateRequestMinimumBackoffDuration: time.Hour,
			CertificateRequestMaximumBackoffDuration: time.Hour,
		},
	})
	require.NoError(t, err)
	for _, name := range controllerNames {
		loop, err := controller.Known()[name](factory)
		require.NoError(t, err, name)
		running.Go(func() { assert.NoError(t, loop.Run(1, ctx), name) })
	}
	shared, err := factory.Build()
	require.NoError(t, err)
	shared.SharedInformerFactory.Start(ctx.Done())
	shared.KubeSharedInformerFactory.Start(ctx.Done())

	injector, err := newInjector(ctx, s, shared.RESTConfig)
	require.NoError(t, err)
	running.Go(func() { assert.NoError(t, injector.Start(ctx)) })
}

func newInjector(ctx context.Context, s *harness.Scenario, config *rest.Config) (manager.Manager, error) {
	options := manager.Options{Scheme: s.Client.Scheme(), Metrics: metrics.Options{BindAddress: "0"}}
	options.Controller.SkipNameValidation = new(true) // Each test of this process starts an injector of its own.
	injector, err := manager.New(config, options)
	if err != nil {
		return nil, err
	}
	return injector, cainjector.RegisterAllInjectors(ctx, injector, cainjector.SetupOptions{
		EnableCertificatesDataSource: true,
		EnabledReconcilersFor: map[string]bool{
			cainjector.MutatingWebhookConfigurationName:   true,
			cainjector.ValidatingWebhookConfigurationName: true,
		},
	})
}
