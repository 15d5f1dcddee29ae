package harness

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/e2e/cluster"
)

// Where Sluice is installed. The release also names its Deployment, Service and webhook configurations.
const (
	Release         = "sluice"
	SluiceNamespace = "sluice-e2e"
	// SluicePods selects the replicas.
	SluicePods = "app.kubernetes.io/name=sluice,app.kubernetes.io/component=server"
)

// fingerprintAnnotation, on Sluice's namespace, says which install is there. It is empty once a scenario may have
// changed that install.
const fingerprintAnnotation = "sluice.test/installed"

// lastReleaseTag is the tag that hack/e2e.mk gives the image of the last release.
const lastReleaseTag = "e2e-release"

// Install says how Sluice is installed. The zero value is the chart's defaults, but that jars may come from
// [Scenario.Serve].
type Install struct {
	// GateOnly installs the webhooks alone, on CRDs that Helm does not own.
	GateOnly bool
	// LastRelease installs the chart and the image of the last release, which `make e2e` builds from Git.
	LastRelease bool
	// Values are more chart values, as YAML.
	Values string
}

// The two installs that most scenarios share.
var (
	Full = Install{}
	Gate = Install{GateOnly: true}
)

// Chart returns the path of the chart.
func Chart() string { return filepath.Join(Root(), "charts", "sluice") }

// Chart returns the path of the chart that the install uses.
func (i Install) Chart() string {
	if i.LastRelease {
		return filepath.Join(os.Getenv("SLUICE_E2E_RELEASE"), "charts", "sluice")
	}
	return Chart()
}

// Install installs or upgrades Sluice and waits until it answers. Only a scenario that runs alone may call it.
func (s *Scenario) Install(install Install) {
	s.T.Helper()
	s = s.In(SluiceNamespace)
	defer func() {
		if s.T.Failed() {
			s.Report(SluiceNamespace)
		}
	}()
	s.setInstalledFingerprint("")
	s.removeLeftovers()
	// Helm would refuse to go on while it has the record of a command that was killed.
	s.Kubectl("delete", "secrets", "--selector", "owner=helm,status in (pending-install,pending-upgrade,uninstalling)")
	if install.GateOnly && !s.hasForeignCRDs() {
		s.ApplyForeignCRDs()
	}
	s.Must(s.TryUpgrade(install, "--wait", "--take-ownership", "--force-conflicts"))
	s.WaitForReplicas()
	s.WaitForGarbageCollector()
}

// TryUpgrade runs `helm upgrade --install` with the install's values and the flags, and nothing else.
func (s *Scenario) TryUpgrade(install Install, flags ...string) Result {
	// The image's name stays the same from build to build, so an annotation has to replace the pods.
	values := fmt.Sprintf(`{reconciler: {enabled: %t}, artifacts: {allow: ['http://%s/']},
		operatorPod: {annotations: {sluice.test/image: %q}}}`,
		!install.GateOnly, cluster.RelayAddress, loadedImage())
	own := filepath.Join(s.T.TempDir(), "values.yaml")
	if err := os.WriteFile(own, []byte(install.Values), 0o600); err != nil {
		return Result{Err: err}
	}
	if install.LastRelease {
		flags = append([]string{"--set", "image.tag=" + lastReleaseTag}, flags...)
	}
	return s.In(SluiceNamespace).tool("helm", values, append([]string{
		"upgrade", "--install", Release, install.Chart(), "--create-namespace", "--timeout", Timeout.String(),
		"--reset-values", "--values", "-", "--values", own,
	}, flags...))
}

// WaitForReplicas waits until Sluice's pods are all ready and of the current template, with none on its way out.
func (s *Scenario) WaitForReplicas() {
	s.T.Helper()
	s = s.In(SluiceNamespace)
	var deployment appsv1.Deployment
	s.Wait(Release, &deployment, "has only ready, current pods", func() bool {
		want := *deployment.Spec.Replicas
		status := deployment.Status
		var pods corev1.PodList
		rolledOut := status.ObservedGeneration == deployment.Generation && status.UpdatedReplicas == want
		ready := rolledOut && status.ReadyReplicas == want
		return ready && s.TryList(&pods, SluicePods) == nil && len(pods.Items) == int(want)
	})
}

// fingerprint identifies an install. It changes with the values, the chart and the image.
func (i Install) fingerprint(t *testing.T) string {
	t.Helper()
	hash := sha256.New()
	fmt.Fprintln(hash, i, loadedImage())
	chart := os.DirFS(i.Chart())
	require.NoError(t, fs.WalkDir(chart, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(chart, path)
		hash.Write(data)
		return err
	}))
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// loadedImage identifies the build of Sluice in the harness's own cluster, or else the one last made.
func loadedImage() string {
	if dir := os.Getenv(cluster.DirVariable); dir != "" {
		manifest, _ := os.ReadFile(filepath.Join(dir, cluster.LoadedDir, "sluice-image.tar"))
		return fmt.Sprintf("%x", sha256.Sum256(manifest))
	}
	archive, _ := os.ReadFile(filepath.Join(Root(), "dist", "sluice-image.tar"))
	return fmt.Sprintf("%x", sha256.Sum256(archive))
}

func (s *Scenario) installedFingerprint() string {
	s.T.Helper()
	var namespace corev1.Namespace
	require.NoError(s.T, client.IgnoreNotFound(s.TryGet(SluiceNamespace, &namespace)))
	return namespace.Annotations[fingerprintAnnotation]
}

func (s *Scenario) setInstalledFingerprint(fingerprint string) {
	s.T.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: SluiceNamespace}}
	patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: %q}}}`, fingerprintAnnotation, fingerprint)
	err := s.Client.Patch(s.T.Context(), namespace, client.RawPatch(types.MergePatchType, patch))
	require.NoError(s.T, client.IgnoreNotFound(err))
}
