package run

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/e2e/harness"
	"github.com/sluice-operator/sluice/internal/flink/testjobs"
)

var (
	exampleJar   = regexp.MustCompile(`local:///opt/flink/examples/\S+`)
	exampleClass = regexp.MustCompile(`org\.apache\.flink\.streaming\.examples\S+`)
)

// The images here lack Flink's example jobs, so a test job stands in for each.
func TestSlowRunOfTheExamples(t *testing.T) {
	t.Parallel()
	all := harness.Start(t, harness.Full)
	files, err := filepath.Glob(filepath.Join(harness.Root(), "examples", "*.yaml"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			s := all.Sub(t)
			text, err := os.ReadFile(file)
			require.NoError(t, err)
			manifest := exampleJar.ReplaceAllString(string(text), harness.JobsJar)
			manifest = exampleClass.ReplaceAllString(manifest, testjobs.Count)
			s.AddVolume(s.Namespace)
			manifest = strings.NewReplacer(
				"cpu: 0.5", "cpu: 0.1",
				"cpu: 1,", "cpu: 0.1,",
				"accessModes:", "storageClassName: "+s.Namespace+"\n  accessModes:",
			).Replace(manifest)
			switch filepath.Base(file) {
			case "state-on-s3.yaml":
				runOnS3(s, manifest)
			case "pyflink.yaml":
				runUntilReady(s, withPython(t, manifest))
				requireOutput(s, `\+[IU]\[(odd|even), \d+\]`)
			case "sql.yaml":
				runUntilReady(s, manifest)
				requireOutput(s, `\+[IU]\[\d, \d+\]`)
			default:
				runUntilReady(s, manifest)
			}
		})
	}
}

func runUntilReady(s *harness.Scenario, manifest string) {
	s.Apply(manifest)
	s.Kubectl("wait", "--for=condition=Ready", "flink", "--all", timeout)
}

func requireOutput(s *harness.Scenario, pattern string) {
	s.Eventually("the job prints rows", func(c *assert.CollectT) {
		assert.Regexp(c, pattern, s.TryKubectl("logs", "--selector=component=taskmanager", "--tail=200").Stdout)
	})
}

// withPython mounts an environment with PyFlink into the stock image, in place of the image that the guide builds.
func withPython(t *testing.T, manifest string) string {
	python := os.Getenv("SLUICE_E2E_PYTHON")
	require.DirExists(t, python, "SLUICE_E2E_PYTHON, which `make e2e-full` sets, names no folder")
	return strings.NewReplacer(
		"image: pyflink:", "image: flink:",
		"          volumeMounts:\n", `          env:
            - {name: PATH, value: "/opt/python/bin:/opt/flink/bin:/opt/java/bin:/usr/sbin:/usr/bin"}
          volumeMounts:
            - {name: python, mountPath: /opt/python}
`,
		"      volumes:\n", fmt.Sprintf("      volumes:\n        - {name: python, hostPath: {path: %q}}\n", python),
	).Replace(manifest)
}

// runOnS3 adds what the guide says to add for MinIO, and mounts the plugin that the images here lack.
func runOnS3(s *harness.Scenario, manifest string) {
	store := s.StartS3()
	s.Kubectl("create", "secret", "generic", "s3-state",
		"--from-literal=access-key="+harness.S3AccessKey, "--from-literal=secret-key="+harness.S3SecretKey)
	plugins := fmt.Sprintf("{name: opt, hostPath: {path: %q}}", store.PluginDir)
	runUntilReady(s, strings.NewReplacer(
		"image: flink:2.1.0", "image: flink:2.1",
		"acme-state", harness.S3Bucket,
		"interval: 1 min", fmt.Sprintf("interval: 2s\n    s3.endpoint: %s\n    s3.path.style.access: \"true\"", store.Endpoint),
		"      containers:\n", "      volumes: ["+plugins+"]\n      containers:\n",
		"          env:\n", `          volumeMounts: [{name: opt, mountPath: /opt/flink/opt}]
          env:
            - {name: AWS_EC2_METADATA_DISABLED, value: "true"}
`,
	).Replace(manifest))
	s.Eventually("the bucket has a checkpoint", func(c *assert.CollectT) {
		assert.Regexp(c, `/chk-\d+/_metadata`, store.Keys("orders/checkpoints/"))
	})
}
