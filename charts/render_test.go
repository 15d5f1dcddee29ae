// Package charts_test runs Helm on the chart. It is outside the chart, so that it is not packaged.
package charts_test

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	certmanagerv1 "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

const (
	chart       = "sluice"
	everything  = "--values=testdata/everything.yaml"
	kubeVersion = "--kube-version=1.30.0"
)

type helm struct {
	*testing.T
	binary     string
	kubeconfig string
}

// eachHelm runs a test with every binary that SLUICE_HELM lists. `make test` lists Helm 4 and Helm 3.
func eachHelm(t *testing.T, test func(helm)) {
	binaries := filepath.SplitList(os.Getenv("SLUICE_HELM"))
	if len(binaries) == 0 {
		binary, err := exec.LookPath("helm")
		if err != nil {
			t.Skip("SKIPPED: the chart is NOT TESTED, as helm is neither on PATH nor named by SLUICE_HELM")
		}
		binaries = []string{binary}
	}
	// Reading the chart here makes Go's test cache notice when it changes.
	require.NoError(t, os.CopyFS(t.TempDir(), os.DirFS(".")))
	for _, binary := range binaries {
		version := helm{T: t, binary: binary}.must("version", "--template={{.Version}}")
		t.Run(version, func(t *testing.T) { test(helm{T: t, binary: binary}) })
	}
}

func (h helm) run(args ...string) (stdout, stderr string, err error) {
	command := exec.CommandContext(h.Context(), h.binary, args...)
	command.Env = append(os.Environ(), "KUBECONFIG="+cmp.Or(h.kubeconfig, os.DevNull))
	var complaints bytes.Buffer
	command.Stderr = &complaints
	output, err := command.Output()
	return string(output), complaints.String(), err
}

func (h helm) must(args ...string) string {
	h.Helper()
	stdout, stderr, err := h.run(args...)
	require.NoError(h, err, "helm %s\n%s%s", strings.Join(args, " "), stdout, stderr)
	return stdout
}

func (h helm) template(args ...string) string {
	h.Helper()
	return h.must(append([]string{"template", "gate", chart, "--namespace=ops", kubeVersion}, args...)...)
}

// objects decodes the manifest's documents of one kind, or all for "".
func objects[T any](t require.TestingT, manifest, kind string) []T {
	var found []T
	for reader := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(manifest))); ; {
		document, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return found
		}
		require.NoError(t, err)
		var header metav1.TypeMeta
		require.NoError(t, yaml.Unmarshal(document, &header))
		switch {
		case header.Kind == "":
		case kind == "":
			found = append(found, *new(T))
			require.NoError(t, yaml.Unmarshal(document, &found[len(found)-1]))
		case kind == header.Kind:
			found = append(found, *new(T))
			require.NoError(t, yaml.UnmarshalStrict(document, &found[len(found)-1]))
		}
	}
}

func TestLintAndDeterminism(t *testing.T) {
	eachHelm(t, func(h helm) {
		for _, values := range []string{"--set=replicas=2", everything} {
			h.must("lint", "--strict", chart, kubeVersion, values)
			manifest := h.template(values)
			assert.Equal(h, manifest, h.template(values))
			for _, object := range objects[metav1.PartialObjectMetadata](h, manifest, "") {
				assert.Equal(h, "gate", object.Labels["app.kubernetes.io/instance"], "%s %s", object.Kind, object.Name)
			}
		}
	})
}

func TestSchemaRefusesMistakes(t *testing.T) {
	eachHelm(t, func(h helm) {
		for value, named := range map[string]string{
			"replicaCount=3":               "replicaCount",
			"reconciler.enable=false":      "enable",
			"certs.mode=certmanager":       "mode",
			"webhook.failurePolicy=fail":   "failurePolicy",
			"watchNamespaces=etl":          "watchNamespaces",
			"artifacts.allow={nexus.corp}": "allow",
			"artifacts.allow[0].prefix=s3://a/,artifacts.allow[0].namespace=etl": "namespace",
			"ownerKinds[0].kind=Secret,ownerKinds[0].resource=secrets":           "resource",
		} {
			_, stderr, err := h.run("template", chart, kubeVersion, "--set="+value)
			require.Error(h, err, value)
			assert.Contains(h, stderr, "schema", value)
			assert.Contains(h, stderr, named, value)
		}
	})
}

func TestGateOnlyModeRendersOnlyThePolicyCRD(t *testing.T) {
	eachHelm(t, func(h helm) {
		crds := func(args ...string) (names []string) {
			manifest := h.template(args...)
			for _, crd := range objects[apiextensionsv1.CustomResourceDefinition](h, manifest, "CustomResourceDefinition") {
				names = append(names, crd.Spec.Names.Kind)
			}
			return names
		}
		assert.ElementsMatch(h, []string{
			"FlinkDeployment", "FlinkSessionJob", "FlinkStateSnapshot", "FlinkBlueGreenDeployment", "FlinkPolicy",
		}, crds())
		assert.Equal(h, []string{"FlinkPolicy"}, crds("--set=reconciler.enabled=false"))
		assert.Empty(h, crds("--set=crds.create=false"))
	})
}

func TestSettingsReachThePod(t *testing.T) {
	eachHelm(t, func(h helm) {
		manifest := h.template(everything)
		pod := objects[appsv1.Deployment](h, manifest, "Deployment")[0].Spec.Template
		assert.Subset(h, pod.Spec.Containers[0].Args, []string{
			"--namespace=ops", "--watch-namespaces=etl,2024", "--service=gate-sluice", "--shutdown-delay=20s",
			"--owner-kinds=Pod,Workflow.argoproj.io", "--certs-mode=cert-manager", "--certs-secret=gate-sluice-tls",
		})
		assert.Greater(h, *pod.Spec.TerminationGracePeriodSeconds, int64(20+30))

		files := map[string]map[string]string{}
		for _, configMap := range objects[corev1.ConfigMap](h, manifest, "ConfigMap") {
			files[configMap.Name] = configMap.Data
		}
		assert.Equal(h, map[string]string{"config.yaml": "note: \"{{ kept }}\"\n"}, files["gate-sluice-defaults"])
		const artifacts = `{gcs: {}, azure: {}, s3: {pathStyle: true},
			allow: ["https://nexus.example/", {prefix: "s3://jars/", namespaces: [etl], secretName: jars}]}`
		assert.YAMLEq(h, artifacts,
			files["gate-sluice-artifacts"]["artifacts.yaml"])

		for _, change := range []string{"artifacts.s3.region=north", `defaultConfiguration.config\.yaml=a: b`} {
			changed := objects[appsv1.Deployment](h, h.template(everything, "--set="+change), "Deployment")[0]
			assert.NotEqual(h, pod.Annotations, changed.Spec.Template.Annotations, change)
		}
	})
}

func TestIssuers(t *testing.T) {
	eachHelm(t, func(h helm) {
		own := objects[certmanagerv1.Certificate](h, h.template(everything), "Certificate")
		require.Len(h, own, 2)
		rootKey := own[0].Spec.PrivateKey
		assert.Equal(h, certmanagerv1.RotationPolicyNever, rootKey.RotationPolicy, "a renewed root keeps its key")
		assert.Equal(h, []string{"gate-sluice.ops.svc"}, own[1].Spec.DNSNames)

		manifest := h.template(everything, "--set=certs.certManager.issuerRef.name=corporate")
		assert.Empty(h, objects[certmanagerv1.Issuer](h, manifest, "Issuer"))
		theirs := objects[certmanagerv1.Certificate](h, manifest, "Certificate")
		require.Len(h, theirs, 1)
		assert.Equal(h, "corporate", theirs[0].Spec.IssuerRef.Name)
	})
}

func TestOnlyFlinkKindsFailClosed(t *testing.T) {
	eachHelm(t, func(h helm) {
		// A validating webhook has a subset of a mutating one's fields.
		hooks := func(args ...string) []admissionv1.MutatingWebhook {
			manifest := h.template(args...)
			return append(
				objects[admissionv1.MutatingWebhookConfiguration](h, manifest, "MutatingWebhookConfiguration")[0].Webhooks,
				objects[admissionv1.MutatingWebhookConfiguration](h, manifest, "ValidatingWebhookConfiguration")[0].Webhooks...)
		}
		for _, hook := range hooks() {
			assert.Empty(h, hook.ClientConfig.CABundle)
			assert.Equal(h, "ops/gate-sluice", hook.ClientConfig.Service.Namespace+"/"+hook.ClientConfig.Service.Name)
			for _, rule := range hook.Rules {
				assert.Subset(h, []admissionv1.OperationType{admissionv1.Create, admissionv1.Update}, rule.Operations)
				if *hook.FailurePolicy == admissionv1.Fail {
					assert.Subset(h, []string{"flink.apache.org", "sluice.dev"}, rule.APIGroups)
					assert.Nil(h, hook.NamespaceSelector, "no namespace is a way round %s", hook.Name)
				} else {
					assert.Contains(h, metav1.FormatLabelSelector(hook.NamespaceSelector), "notin (kube-node-lease,kube-system)")
				}
			}
		}
		for _, hook := range hooks(everything) {
			assert.Equal(h, admissionv1.Ignore, *hook.FailurePolicy)
			assert.Equal(h, "kubernetes.io/metadata.name in (2024,etl)", metav1.FormatLabelSelector(hook.NamespaceSelector))
		}
	})
}

// appliesOnServer reports whether this Helm uses server-side apply, which Helm 3 does not.
func (h helm) appliesOnServer() bool { return !strings.HasPrefix(h.must("version", "--short"), "v3") }
