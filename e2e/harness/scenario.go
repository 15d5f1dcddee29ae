// Package harness gives a scenario its cluster, a Sluice installed as it asks, a namespace of its own, and a report
// when it fails.
//
// If [Start] or [Alone] installs full mode, every status that a Flink resource of the namespace passes through is
// checked against the rules of statustest, the Argo CD health script and kstatus.
//
// Scenarios share one cluster, also across processes. Each starts with one call of [Start], [Alone], [Empty] or
// [Bare], after t.Parallel if it calls that, and gives its subtests a [Scenario.Sub].
package harness

import (
	"context"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// scenarioLabel marks the namespaces that scenarios made.
const scenarioLabel = "sluice.test/scenario"

// Scenario is one test's view of the cluster. Its methods fail the test on an error, except those whose names
// begin with Try.
type Scenario struct {
	T *testing.T
	// Namespace is fresh, and has the service account and role that the chart gives Flink.
	Namespace string
	// Client does not cache, and knows the built-in kinds, CRDs and the Flink kinds.
	Client    client.Client
	Clientset kubernetes.Interface
	// Kubeconfig is the path of an administrator's kubeconfig.
	Kubeconfig string

	dynamic dynamic.Interface
	// reconciled says that Sluice writes the statuses, which each [Scenario.Sub] then checks and keeps in its history.
	reconciled bool
	history    *history
}

// Start begins a scenario that leaves Sluice as it is. It runs beside others that ask for the same install.
func Start(t *testing.T, install Install) *Scenario {
	t.Helper()
	s := connect(t)
	lock := lockInstall(t)
	defer lock.leaveQueue()
	if s.installedFingerprint() != install.fingerprint(t) {
		lock.waitUntilAlone()
		s.Install(install)
		s.setInstalledFingerprint(install.fingerprint(t))
		lock.share()
	}
	s.reconciled = !install.GateOnly
	return s.Sub(t)
}

// Alone begins a scenario that may change or break Sluice. No other runs meanwhile.
func Alone(t *testing.T, install Install) *Scenario {
	t.Helper()
	s := connect(t)
	lock := lockInstall(t)
	defer lock.leaveQueue()
	lock.waitUntilAlone()
	if s.installedFingerprint() != install.fingerprint(t) {
		s.Install(install)
	}
	s.setInstalledFingerprint("")
	s.reconciled = !install.GateOnly
	return s.Sub(t)
}

// Empty begins a scenario on a cluster with neither Sluice nor the Flink CRDs. No other runs meanwhile.
func Empty(t *testing.T) *Scenario {
	t.Helper()
	s := connect(t)
	lock := lockInstall(t)
	defer lock.leaveQueue()
	lock.waitUntilAlone()
	s.RemoveSluice()
	return s.Sub(t)
}

// Bare begins a scenario that makes no Flink resources, so that it does not matter whether Sluice is installed.
// It waits for no other scenario.
func Bare(t *testing.T) *Scenario {
	t.Helper()
	return connect(t).Sub(t)
}

var notInAName = regexp.MustCompile(`[^a-z0-9]+`)

// Sub returns the scenario of a subtest, with a namespace of its own.
func (s *Scenario) Sub(t *testing.T) *Scenario {
	t.Helper()
	name := strings.TrimPrefix(notInAName.ReplaceAllString(strings.ToLower(t.Name()), "-"), "test")
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		GenerateName: strings.Trim(name[:min(len(name), 24)], "-") + "-",
		Labels:       map[string]string{scenarioLabel: "true"},
	}}
	require.NoError(t, s.Client.Create(t.Context(), namespace))
	sub := *s
	sub.T = t
	sub.Namespace = namespace.Name
	t.Cleanup(func() {
		if t.Failed() {
			sub.Report(SluiceNamespace)
			if os.Getenv("KEEP") != "" {
				t.Logf("namespace %s is kept", sub.Namespace)
				return
			}
		}
		require.NoError(t, client.IgnoreNotFound(s.Client.Delete(context.Background(), namespace)))
	})
	sub.applyJobRBAC()
	if sub.reconciled {
		sub.watchStatuses()
	}
	return &sub
}

func (s *Scenario) applyJobRBAC() {
	s.T.Helper()
	s.Apply(s.Helm("template", Release, Chart(),
		"--show-only", "templates/job-rbac.yaml", "--set", "watchNamespaces={"+s.Namespace+"}"))
}

// In returns the same scenario, looking at another namespace.
func (s *Scenario) In(namespace string) *Scenario {
	other := *s
	other.Namespace = namespace
	return &other
}

// Get reads the object of that name from the scenario's namespace.
func (s *Scenario) Get(name string, object client.Object) {
	s.T.Helper()
	require.NoError(s.T, s.TryGet(name, object))
}

// TryGet is [Scenario.Get] for an object that may not exist.
func (s *Scenario) TryGet(name string, object client.Object) error {
	key := client.ObjectKey{Namespace: s.Namespace, Name: name}
	reset(object)
	return s.Client.Get(s.T.Context(), key, object)
}

// List reads the objects of the scenario's namespace that match the label selector, which may be empty.
func (s *Scenario) List(list client.ObjectList, selector string) {
	s.T.Helper()
	require.NoError(s.T, s.TryList(list, selector))
}

// TryList is [Scenario.List] for use in [Scenario.Eventually].
func (s *Scenario) TryList(list client.ObjectList, selector string) error {
	parsed, err := labels.Parse(selector)
	if err != nil {
		return err
	}
	reset(list)
	return s.Client.List(s.T.Context(), list,
		client.InNamespace(s.Namespace), client.MatchingLabelsSelector{Selector: parsed})
}

// reset empties an object, since decoding into it would keep the fields that have been removed since the last time.
func reset(object runtime.Object) {
	kind := object.GetObjectKind().GroupVersionKind()
	reflect.ValueOf(object).Elem().SetZero()
	object.GetObjectKind().SetGroupVersionKind(kind)
}
