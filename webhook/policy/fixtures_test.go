package policy_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	mergepatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/webhook/admission"
	"github.com/sluice-operator/sluice/webhook/policy"
	"github.com/sluice-operator/sluice/webhook/rules"
)

const (
	narrow = `rules: [{name: narrow, expression: "job.parallelism <= 4", appliesTo: [Application, SessionJob], ` +
		`message: too wide, fix: Narrow it}]`
	wide = `spec: {job: {parallelism: 8}}`
	// advised gets the warning ha-advised, and broken the error replicas-invalid.
	advised = `spec: {job: {upgradeMode: last-state}, flinkConfiguration: {execution.checkpointing.dir: "s3://state/cp"}}`
	broken  = `spec: {jobManager: {replicas: 0}}`
	restart = `spec: {restartNonce: 1}`
	suspend = `spec: {job: {state: suspended}}`
	gold    = `metadata: {labels: {tier: gold}}`
)

var today = time.Date(2030, 6, 15, 12, 0, 0, 0, time.UTC)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// merged decodes YAML merge patches, laid over each other.
func merged[T any](into T, patches ...string) T {
	data := []byte("{}")
	for _, patch := range patches {
		data = must(mergepatch.MergePatch(data, must(yaml.YAMLToJSON([]byte(patch)))))
	}
	return must(into, yaml.Unmarshal(data, into))
}

func compile(name string, spec ...string) *policy.Policy {
	source := &v1alpha1.FlinkPolicy{Spec: *merged(&v1alpha1.FlinkPolicySpec{}, spec...)}
	source.Name = name
	return policy.Compile(source)
}

// set names its policies a, b and so on.
func set(t *testing.T, specs ...string) (policies policy.Set) {
	t.Helper()
	for i, spec := range specs {
		policies = append(policies, compile(string(rune('a'+i)), spec))
		require.Empty(t, policies[i].Errors)
	}
	return policies
}

func rule(expression string) string {
	return fmt.Sprintf(`rules: [{name: r, expression: %q, message: m, fix: f}]`, expression)
}

func cluster(patches ...string) v1beta1.Object {
	const base = `{metadata: {name: shared, namespace: etl}, ` +
		`spec: {image: "registry.invalid/flink:1", flinkVersion: v2_1}}`
	return merged(&v1beta1.FlinkDeployment{}, append([]string{base}, patches...)...)
}

func app(patches ...string) v1beta1.Object {
	return cluster(append([]string{`{metadata: {name: orders}, spec: {job: {jarURI: "local:///a.jar"}}}`}, patches...)...)
}

func sessionJob(patches ...string) v1beta1.Object {
	const base = `{metadata: {name: orders, namespace: etl}, spec: {deploymentName: shared, job: {entryClass: a.B}}}`
	return merged(&v1beta1.FlinkSessionJob{}, append([]string{base}, patches...)...)
}

type request struct {
	object, old, cluster v1beta1.Object
	namespaceLabels      map[string]string
	gateOnly             bool
}

func (r request) input() (rules.Input, policy.Environment) {
	var files admission.FileSet
	if r.cluster != nil {
		files.AddResource("", v1beta1.KindDeployment, r.cluster)
	}
	validator := admission.Validator{
		Installation: rules.Installation{GateOnly: r.gateOnly}, Source: files.SourceFor(""), Partial: true,
	}
	in := validator.ResolveReferences(context.Background(), admission.Request{New: r.object, Old: r.old})
	return in, policy.Environment{Now: today, NamespaceLabels: r.namespaceLabels}
}

func names(findings []rules.Finding) (names []string) {
	for _, finding := range findings {
		names = append(names, string(finding.Severity)+" "+finding.Rule)
	}
	return names
}
