package harness

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

// Home returns the folder of the version's distribution.
func (f Flink) Home(t *testing.T) string {
	t.Helper()
	for home := range strings.FieldsSeq(os.Getenv("SLUICE_E2E_FLINKS")) {
		if strings.HasPrefix(filepath.Base(home), "flink-"+string(f)+".") {
			return home
		}
	}
	require.FailNow(t, "SLUICE_E2E_FLINKS, which `make e2e` sets, names no Flink "+string(f))
	return ""
}

// RunApplication is the verb of `flink` that starts an application cluster. Flink 2 folded it into run.
func (f Flink) RunApplication() string {
	if f == Flink1 {
		return "run-application"
	}
	return "run"
}

// FlinkClient runs a script of Flink's own client against the scenario's namespace. The pod template is YAML.
func (s *Scenario) FlinkClient(flink Flink, settings map[string]string, podTemplate string, command ...string) {
	s.T.Helper()
	dir := s.T.TempDir()
	own := map[string]string{
		"kubernetes.namespace": s.Namespace, "kubernetes.config.file": s.Kubeconfig,
		"kubernetes.pod-template-file.default": filepath.Join(dir, "pod.yaml"),
	}
	maps.Copy(own, settings)
	template, err := yaml.YAMLToJSON([]byte(podTemplate))
	require.NoError(s.T, err)
	config, err := yaml.Marshal(own)
	require.NoError(s.T, err)
	for name, content := range map[string][]byte{
		"pod.yaml": template, "config.yaml": config, "log4j-console.properties": nil, "logback-console.xml": nil,
	} {
		require.NoError(s.T, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	cmd := exec.CommandContext(s.T.Context(), filepath.Join(flink.Home(s.T), "bin", command[0]), command[1:]...)
	cmd.Env = append(os.Environ(), "FLINK_CONF_DIR="+dir, "FLINK_LOG_DIR="+dir, "JVM_ARGS=-XX:TieredStopAtLevel=1")
	s.Must(Run(cmd))
}
