package audit_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/cmd/sluice/cli"
	"github.com/sluice-operator/sluice/cmd/sluice/report"
	"github.com/sluice-operator/sluice/internal/testenv"
)

const (
	flinkKind = "apiVersion: flink.apache.org/v1beta1, kind: "
	rbacKind  = "apiVersion: rbac.authorization.k8s.io/v1, kind: "
	recorded  = `'{"spec":{},"resource_metadata":{"apiVersion":"flink.apache.org/v1beta1"}}'`
	policy    = `apiVersion: sluice.dev/v1alpha1, kind: FlinkPolicy, metadata: {name: team}, ` +
		`spec: {action: %s, severities: {config-key-misspelt: error}}`
)

var objects = []string{
	`apiVersion: v1, kind: Namespace, metadata: {name: etl}`,
	`apiVersion: v1, kind: ServiceAccount, metadata: {name: flink, namespace: etl}`,
	flinkKind + `FlinkDeployment, metadata: {name: shared, namespace: etl},
		spec: {image: "flink:2.1-orders", flinkConfiguration: {paralelism.default: "2"}},
		status: {reconciliationStatus: {state: DEPLOYED, lastReconciledSpec: ` + recorded + `}}`,
	flinkKind + `FlinkDeployment, metadata: {name: busy, namespace: etl},
		spec: {image: "flink:2.1"},
		status: {reconciliationStatus: {state: UPGRADING, lastReconciledSpec: ` + recorded + `}}`,
	flinkKind + `FlinkSessionJob, metadata: {name: orders, namespace: etl, labels: {team: a}},
		spec: {deploymentName: shared, job: {entryClass: A}}`,
	flinkKind + `FlinkSessionJob, metadata: {name: lost, namespace: default},
		spec: {deploymentName: shared, job: {entryClass: A}}`,
	rbacKind + `ClusterRole, metadata: {name: flink-viewer},
		rules: [{apiGroups: [flink.apache.org], resources: ["*"], verbs: [list]}]`,
	rbacKind + `RoleBinding, metadata: {name: viewer, namespace: etl},
		roleRef: {kind: ClusterRole, name: flink-viewer}, subjects: [{kind: User, name: viewer}]`,
}

// cluster is an API server behind a proxy that records every request except a GET.
type cluster struct {
	*testenv.Env
	t          *testing.T
	kubeconfig string
	lock       sync.Mutex
	writes     []string
}

func newCluster(t *testing.T, install testenv.Install) *cluster {
	c := &cluster{Env: testenv.New(t, install), t: t, kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}
	target, err := url.Parse(c.Config.Host)
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(c.Config)
	require.NoError(t, err)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			c.lock.Lock()
			c.writes = append(c.writes, r.URL.Path)
			c.lock.Unlock()
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	require.NoError(t, os.WriteFile(c.kubeconfig, fmt.Appendf(nil, `{current-context: etl,
  users: [{name: u, user: {token: unused}}],
  clusters: [{name: c, cluster: {server: %q, insecure-skip-tls-verify: true}}],
  contexts: [{name: etl, context: {cluster: c, user: u, namespace: etl}},
    {name: other, context: {cluster: c, user: u}}]}`, server.URL), 0o600))
	return c
}

func (c *cluster) create(texts ...string) {
	for _, text := range texts {
		object := &unstructured.Unstructured{}
		require.NoError(c.t, yaml.Unmarshal([]byte("{"+strings.ReplaceAll(text, "\t", " ")+"}"), &object.Object), text)
		status := object.Object["status"]
		require.NoError(c.t, c.Client.Create(c.t.Context(), object))
		if status != nil {
			object.Object["status"] = status
			require.NoError(c.t, c.Client.Status().Update(c.t.Context(), object))
		}
	}
}

// audit returns each finding as "name severity rule".
func (c *cluster) audit(stdin string, args ...string) (findings []string, notes string, code int) {
	var stdout, stderr strings.Builder
	code = cli.Run(c.t.Context(), append([]string{"audit", "-o", "json", "--kubeconfig", c.kubeconfig}, args...),
		strings.NewReader(stdin), &stdout, &stderr)
	var output struct{ Findings []report.Finding }
	if stdout.Len() > 0 {
		require.NoError(c.t, json.Unmarshal([]byte(stdout.String()), &output))
	}
	for _, f := range output.Findings {
		findings = append(findings, f.Name+" "+f.Severity+" "+f.Rule)
	}
	return findings, stderr.String(), code
}

var inETL = []string{
	"busy warning takeover-blocked",
	"shared warning config-key-misspelt",
}

func TestAuditOfAResourcePastALimit(t *testing.T) {
	c := newCluster(t, testenv.CRDs)
	c.create(objects[0], objects[1], flinkKind+`FlinkDeployment, metadata: {name: tiny, namespace: etl},
		spec: {image: "flink:2.1", podTemplate: {spec: {overhead: {cpu: "1e-999999999"}}}}`)
	findings, _, code := c.audit("")
	assert.Equal(t, []string{"tiny error pod-template-past-limit"}, findings)
	assert.Equal(t, 1, code)
}

func TestAudit(t *testing.T) {
	c := newCluster(t, testenv.CRDs)
	c.create(objects...)

	findings, notes, code := c.audit("")
	assert.Equal(t, inETL, findings)
	notes, _ = cutValues(notes)
	assert.Equal(t,
		"Not checked: the rights of service accounts (needs --access-reviews).\n"+
			"Run by another operator: 2. Ready for a takeover: 1.\n", notes)
	assert.Zero(t, code)
	_, _, code = c.audit("", "--strict")
	assert.Equal(t, 1, code)

	findings, _, code = c.audit("", "-A")
	assert.ElementsMatch(t, append([]string{"lost error deployment-missing"}, inETL...), findings)
	assert.Equal(t, 1, code)
	for _, args := range [][]string{{"-n", "default"}, {"--context", "other"}} {
		findings, _, _ = c.audit("", args...)
		assert.Equal(t, []string{"lost error deployment-missing"}, findings)
	}
	findings, _, code = c.audit("", "-A", "-l", "team=a")
	assert.Empty(t, findings, "the job's cluster is found although it is not selected")
	assert.Zero(t, code)
	findings, notes, code = c.audit("", "--gate-only")
	require.NotEqual(t, 2, code, notes)
	assert.NotContains(t, findings, "busy warning takeover-blocked")

	require.Eventually(t, func() bool {
		findings, notes, code = c.audit("", "--as", "viewer")
		return code != 2
	}, testenv.Patience, testenv.Poll)
	assert.Equal(t, inETL, findings)
	assert.Contains(t, notes, "Not checked: ServiceAccounts (forbidden), the cluster's FlinkPolicies (forbidden).\n")
	_, notes, code = c.audit("", "--as", "viewer", "-A")
	assert.Contains(t, notes, `User "viewer" cannot list`)
	assert.Equal(t, 2, code)

	c.create(fmt.Sprintf(policy, "enforce"))
	findings, _, _ = c.audit("")
	assert.Contains(t, findings, "shared error config-key-misspelt")
	findings, _, code = c.audit("{"+fmt.Sprintf(policy, "audit")+"}", "--policy", "-")
	assert.Contains(t, findings, "shared warning config-key-misspelt", "the file replaces the stored policy")
	assert.Zero(t, code)
	assert.Empty(t, c.writes)

	findings, notes, _ = c.audit("", "--access-reviews")
	assert.Contains(t, strings.Join(findings, "\n"), "account")
	assert.NotContains(t, notes, "Not checked")
	require.NotEmpty(t, c.writes)
	for _, path := range c.writes {
		assert.Equal(t, "/apis/authorization.k8s.io/v1/namespaces/etl/localsubjectaccessreviews", path)
	}
}

func TestAuditWithoutSluice(t *testing.T) {
	c := newCluster(t, testenv.Nothing)
	_, notes, code := c.audit("")
	assert.Contains(t, notes, "no CRDs of flink.apache.org/v1beta1")
	assert.Equal(t, 2, code)

	shared := os.Getenv("SLUICE_SHARED")
	if shared == "" {
		t.Skip("SKIPPED, NOT PASSED: set SLUICE_SHARED to a folder that holds the Apache operator's CRDs in upstream/crds")
	}
	// Without that of snapshots, as in older releases.
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, plural := range []string{"flinkdeployments", "flinksessionjobs"} {
		text, err := os.ReadFile(filepath.Join(shared, "upstream", "crds", plural+".flink.apache.org-v1.yml"))
		require.NoError(t, err)
		crds = append(crds, &apiextensionsv1.CustomResourceDefinition{})
		require.NoError(t, yaml.Unmarshal(text, crds[len(crds)-1]))
	}
	_, err := envtest.InstallCRDs(c.Config, envtest.CRDInstallOptions{CRDs: crds, MaxTime: testenv.Patience})
	require.NoError(t, err)
	c.create(objects...)
	findings, _, code := c.audit("")
	assert.Equal(t, inETL, findings)
	assert.Zero(t, code)
	assert.Empty(t, c.writes)
}
