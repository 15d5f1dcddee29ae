package audit_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/internal/testenv"
)

// cutValues splits the notes of an audit at the blank line before the chart values.
func cutValues(notes string) (others, values string) {
	others, values, _ = strings.Cut(notes, "\n\n")
	return others + "\n", values
}

func writeFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestAuditPrintsTheChartValuesThatTheJobsNeed(t *testing.T) {
	job := func(namespace, name, jar, status string) string {
		return fmt.Sprintf(flinkKind+`FlinkSessionJob, metadata: {name: %s, namespace: %s},
			spec: {deploymentName: shared, job: {jarURI: %q, entryClass: A}}%s`, name, namespace, jar, status)
	}
	const rolledBack = `, status: {reconciliationStatus: {state: ROLLED_BACK, lastReconciledSpec: ` + recorded + `,
		lastStableSpec: '{"job":{"jarURI":"gs://stable/a.jar"}}'}}`
	c := newCluster(t, testenv.CRDs)
	c.create(objects[:3]...)
	c.create(
		flinkKind+`FlinkDeployment, metadata: {name: app, namespace: etl},
			spec: {image: "flink:2.1", job: {jarURI: "s3://fetched-by-flink/a.jar"}}`,
		job("etl", "private", "http://user:secret@10.0.0.5:8080/jars/a.jar?token=secret", ""),
		job("default", "private", "http://10.0.0.5:8080/b.jar", ""),
		job("etl", "named", "https://nexus.example/a.jar", rolledBack),
		job("etl", "bucket", "s3a://jars/a.jar", ""),
		job("etl", "listed", "s3://listed/a.jar", ""),
		job("etl", "in-image", "local:///opt/a.jar", ""),
	)
	listed := writeFile(t, `allow: [{prefix: "s3://listed/", secretName: keys}]`)

	_, notes, _ := c.audit("", "-A", "--artifacts", listed)
	_, values := cutValues(notes)
	assert.YAMLEq(t, `
artifacts:
  allow:
    - {prefix: "s3://listed/", secretName: keys}
    - {prefix: "gs://stable/", namespaces: [etl]}
    - {prefix: "http://10.0.0.5:8080/", namespaces: [default, etl]}
    - {prefix: "https://nexus.example/", namespaces: [etl]}
    - {prefix: "s3://jars/", namespaces: [etl]}
jobServiceAccount: {create: false}
rbac: {jobRole: {create: false}, jobRoleBinding: {create: false}}`, values)
	assert.NotContains(t, values, ":secret")

	var parsed struct{ Artifacts any }
	require.NoError(t, yaml.Unmarshal([]byte(values), &parsed))
	artifacts, err := yaml.Marshal(parsed.Artifacts)
	require.NoError(t, err)
	findings, notes, code := c.audit("", "-A", "--artifacts", writeFile(t, string(artifacts)))
	require.NotEqual(t, 2, code, notes)
	assert.NotContains(t, strings.Join(findings, "\n"), "jar-not-allowed", "the printed entries are enough")
	assert.NotContains(t, notes, "artifacts:")

	_, notes, _ = c.audit("", "--defaults", writeFile(t, `kubernetes.operator.user.artifacts.http.header: "Token:hidden"`))
	assert.Contains(t, notes, "kubernetes.operator.user.artifacts.http.hosts: http://10.0.0.5:8080;nexus.example\n")
	assert.NotContains(t, notes, "hidden")

	_, notes, code = c.audit("", "--gate-only")
	require.NotEqual(t, 2, code, notes)
	assert.NotContains(t, notes, "chart")
}
