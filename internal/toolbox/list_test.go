//go:build flink

package toolbox_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/render"
	"github.com/sluice-operator/sluice/internal/toolbox"
	. "github.com/sluice-operator/sluice/internal/toolbox/toolboxtest" //nolint:revive // The tests extend its contract.
)

// The kubectl plugin renders this pod, and takes the ConfigMap of the running cluster for the defaults.
func TestALoggingPodPrintsAListOfAnyLength(t *testing.T) {
	onEachFlink(t, func(t *testing.T, d *driver) {
		_, b := d.newBucket(t)
		const count = 40
		for id := 1; id <= count; id++ {
			b.Checkpoint(Run1, int64(id), id)
		}
		request := b.Request(toolbox.List, nil)
		request.Limit = 100

		dir := t.TempDir()
		spec := &v1beta1.FlinkDeploymentSpec{Image: "flink:" + b.FlinkVersion()}
		spec.Job = &v1beta1.JobSpec{JarURI: "local:///orders.jar"}
		spec.FlinkConfiguration = &runtime.RawExtension{Raw: fmt.Appendf(nil, `{"kubernetes.flink.conf.dir": %q}`, dir)}
		deployed := flink.NewCluster("etl", "orders", spec, flink.Defaults{})
		defaults, err := flink.ParseDefaults(render.Cluster(deployed, render.Deploy{}).ConfigMaps[0].Data)
		require.NoError(t, err)
		cluster := flink.NewCluster("etl", "orders", spec, defaults)
		pod := render.LoggingToolboxPod(cluster, "list", request)
		assert.Equal(t, render.LoggingToolboxPod(deployed, "list", request), pod)

		configMap := render.ToolboxConfigMap(cluster, "list", request)
		for name, content := range configMap.Data {
			configMap.BinaryData[name] = []byte(content)
		}
		for name, content := range configMap.BinaryData {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), content, 0o644))
		}
		args := pod.Spec.Containers[0].Args
		command := exec.Command(args[0], args[1:]...)
		command.Env = append(os.Environ(), "FLINK_HOME="+d.home, "FLINK_CONF_DIR="+dir, "FLINK_LOG_DIR="+dir)
		log, err := command.CombinedOutput()
		require.NoError(t, err, "%s", log)
		assert.Len(t, toolbox.ParseAnswers(string(log))[0].Points, count, "%s", log)
	})
}
