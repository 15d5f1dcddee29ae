package harness

import (
	"os"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-operator/sluice/e2e/cluster"
	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/internal/testenv"
)

// Root returns the root of the checkout.
var Root = sync.OnceValue(func() string {
	root, err := testenv.Root()
	utilruntime.Must(err)
	return root
})

// connect returns a scenario in Sluice's namespace.
func connect(t *testing.T) *Scenario {
	t.Helper()
	kubeconfig := os.Getenv(cluster.KubeconfigVariable)
	if kubeconfig == "" {
		t.Skipf("SKIPPED: no cluster. Run `make e2e`, which sets %s", cluster.KubeconfigVariable)
	}
	log.SetLogger(logr.Discard())
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	require.NoError(t, err)
	config.QPS = -1
	config.WarningHandler = rest.NoWarnings{}

	kinds := kube.NewScheme()
	require.NoError(t, apiextensionsv1.AddToScheme(kinds))
	live, err := client.New(config, client.Options{Scheme: kinds})
	require.NoError(t, err)
	s := &Scenario{
		T:          t,
		Namespace:  SluiceNamespace,
		Kubeconfig: kubeconfig,
		Client:     live,
		Clientset:  kubernetes.NewForConfigOrDie(config),
		dynamic:    dynamic.NewForConfigOrDie(config),
	}
	if os.Getenv(cluster.DirVariable) == "" {
		s.requireNoForeignFlink()
	}
	return s
}

// nodeDir returns the folder of the harness's own cluster, and skips the scenario on any other.
func (s *Scenario) nodeDir(need string) string {
	s.T.Helper()
	dir := os.Getenv(cluster.DirVariable)
	if dir == "" {
		s.T.Skipf("SKIPPED on this cluster: only the harness's own has %s", need)
	}
	return dir
}
