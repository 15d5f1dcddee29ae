//go:build flink

package releases

import (
	"maps"
	"os"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/internal/render"
	"github.com/sluice-operator/sluice/internal/testenv"
)

// TestContract runs the tests that the fake JobManager passes on standalone clusters, as Sluice renders them.
func TestContract(t *testing.T) {
	onEachRelease(t, func(t *testing.T, r release) {
		quorum := testenv.ZooKeeper(t, r.home)
		jar, err := os.ReadFile(r.jar)
		require.NoError(t, err)
		flinktest.Contract(t, func(t *testing.T) flinktest.Target {
			return &target{
				release: r, content: jar, quorum: quorum, storage: t.TempDir(),
				tick: time.Tick(500 * time.Millisecond), deadline: time.Now().Add(5 * testenv.Patience),
			}
		})
	})
}

type target struct {
	release
	content         []byte
	quorum, storage string
	tick            <-chan time.Time
	deadline        time.Time
	// cluster is the last one that was started.
	cluster *cluster
}

func (t *target) Jar() ([]byte, string) { return t.content, "file://" + t.jar }

func (t *target) Directory() string { return "file://" + t.storage }

// Pause also gives up if a process has ended by itself.
func (t *target) Pause() bool {
	return (<-t.tick).Before(t.deadline) && !slices.ContainsFunc(t.cluster.processes, (*process).hasEnded)
}

func (t *target) Start(test *testing.T, options flinktest.Options) flinktest.Cluster {
	config := map[string]string{
		flink.KeySlots: strconv.Itoa(max(1, int(options.Slots))),
		// The contract describes Flink's defaults for these, which Sluice changes.
		flink.KeyCheckpointRetention: "NO_EXTERNALIZED_CHECKPOINTS", "job-result-store.delete-on-commit": "true",
	}
	if options.HA {
		maps.Copy(config, zooKeeperHA(t.quorum, t.storage))
	}
	maps.Copy(config, options.Config)
	fields := map[string]any{"mode": "standalone"}
	deploy := render.Deploy{ID: "run"}
	if application := options.Application; application != nil {
		fields["job"] = map[string]any{"jarURI": "local://" + t.jar, "entryClass": application.EntryClass}
		deploy.JobID, deploy.RestorePath = string(application.JobID), application.SavepointPath
	}

	c := &cluster{node: t.newNode(test, options.ClusterID, fields, config)}
	c.objects = render.Cluster(c.cluster, deploy)
	c.mount(c.objects.ConfigMaps[0])
	c.processes = []*process{c.run(c.objects.JobManager.Spec.Template.Spec)}
	if options.Slots > 0 {
		c.processes = append(c.processes, c.run(c.objects.TaskManager.Spec.Template.Spec))
	}
	t.cluster = c
	return c
}

type cluster struct {
	*node
	objects render.Objects
	// processes begins with the JobManager.
	processes []*process
}

func (c *cluster) Client() *rest.Client { return c.client() }

func (c *cluster) Restart() { c.replaceJobManager(syscall.SIGKILL) }

func (c *cluster) RestartGracefully() { c.replaceJobManager(syscall.SIGTERM) }

func (c *cluster) replaceJobManager(signal syscall.Signal) {
	c.processes[0].stop(signal)
	c.processes[0] = c.run(c.objects.JobManager.Spec.Template.Spec)
}
