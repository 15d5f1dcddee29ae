package e2e

import (
	"fmt"
	"maps"
	"net"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/e2e/harness"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

// slowContractParts are the subtests of the contract that `make e2e` leaves out.
var slowContractParts = []string{"shutdown", "session_with_HA", "application", "scaling"}

// TestFlinkContract runs the tests that the fake JobManager passes against real Flink. Its clusters are bare pods,
// so that nothing of Sluice but the REST client takes part.
func TestFlinkContract(t *testing.T) {
	harness.Bare(t).OnFlink(harness.Flink2, func(s *harness.Scenario, flink harness.Flink) {
		jar := s.Jar(flink)
		flinktest.Contract(s.T, func(t *testing.T) flinktest.Target {
			if !harness.Thorough() && slices.Contains(slowContractParts, path.Base(t.Name())) {
				t.Skip("`make e2e-full` runs this part")
			}
			part := s.Sub(t)
			return &podTarget{
				scenario: part, flink: flink, jar: jar, storage: part.HostPath(),
				tick: time.Tick(200 * time.Millisecond), deadline: time.Now().Add(3 * harness.Timeout),
			}
		})
	})
}

// podTarget starts the clusters of the contract as pods.
type podTarget struct {
	scenario *harness.Scenario
	flink    harness.Flink
	jar      []byte
	storage  string
	tick     <-chan time.Time
	deadline time.Time
	pauses   int
}

const storageMount = "/state"

func (p *podTarget) Jar() ([]byte, string) {
	return p.jar, strings.Replace(harness.JobsJar, "local:", "file:", 1)
}

func (p *podTarget) Directory() string { return "file://" + storageMount }

// Pause also gives up if a pod has failed by itself, since waiting longer would not help.
func (p *podTarget) Pause() bool {
	p.pauses++
	if p.pauses%25 == 0 {
		var pods corev1.PodList
		if p.scenario.TryList(&pods, "") == nil && slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool {
			return pod.Status.Phase == corev1.PodFailed && pod.DeletionTimestamp == nil
		}) {
			return false
		}
	}
	return (<-p.tick).Before(p.deadline)
}

func (p *podTarget) Start(t *testing.T, options flinktest.Options) flinktest.Cluster {
	scenario := *p.scenario
	scenario.T = t
	c := &podCluster{target: p, scenario: &scenario, options: options}
	t.Cleanup(func() {
		// After a failure, the scenario's report needs the pods.
		if !t.Failed() {
			scenario.Kubectl("delete", "pods", "--all", "--wait=false")
		}
	})
	c.startJobManager()
	if options.Slots > 0 {
		c.create(options.ClusterID+"-taskmanager", c.address, []string{"taskmanager.sh", "start-foreground"})
	}
	return c
}

type podCluster struct {
	target   *podTarget
	scenario *harness.Scenario
	options  flinktest.Options
	// address is the JobManager's pod IP.
	address string
}

func (c *podCluster) Client() *rest.Client {
	return rest.New("http://"+net.JoinHostPort(c.address, "8081"), rest.NewTransport())
}

func (c *podCluster) Restart() { c.replaceJobManager() }

// RestartGracefully signals Flink itself, because the pod's shell does not pass SIGTERM on.
func (c *podCluster) RestartGracefully() {
	c.scenario.Kubectl("exec", c.options.ClusterID, "--", "bash", "-c", "kill -TERM $(pidof java)")
	c.replaceJobManager(client.GracePeriodSeconds(60))
}

func (c *podCluster) replaceJobManager(options ...client.DeleteOption) {
	var pod corev1.Pod
	c.scenario.Get(c.options.ClusterID, &pod)
	require.NoError(c.scenario.T, c.scenario.Client.Delete(c.scenario.T.Context(), &pod, options...))
	c.scenario.WaitGone(c.options.ClusterID, &pod)
	c.startJobManager()
}

func (c *podCluster) startJobManager() {
	command := []string{"jobmanager.sh", "start-foreground"}
	if application := c.options.Application; application != nil {
		command = []string{
			"standalone-job.sh", "start-foreground", "--jars", harness.JobsJar,
			"--job-classname", application.EntryClass, "--job-id", string(application.JobID),
		}
		if application.SavepointPath != "" {
			command = append(command, "--fromSavepoint", application.SavepointPath)
		}
	}
	c.create(c.options.ClusterID, "$(POD_IP)", command)
	var pod corev1.Pod
	c.scenario.Wait(c.options.ClusterID, &pod, "has an address", func() bool { return pod.Status.PodIP != "" })
	c.address = pod.Status.PodIP
}

func (c *podCluster) settings(jobManagerAddress string) map[string]string {
	settings := map[string]string{
		"jobmanager.rpc.address":              jobManagerAddress,
		"rest.address":                        jobManagerAddress,
		"jobmanager.memory.process.size":      "1g",
		"taskmanager.host":                    "$(POD_IP)",
		"taskmanager.memory.process.size":     "1g",
		"taskmanager.memory.managed.fraction": "0",
		"taskmanager.numberOfTaskSlots":       strconv.Itoa(max(1, int(c.options.Slots))),
	}
	if c.options.HA {
		maps.Copy(settings, map[string]string{
			"high-availability.type":       "kubernetes",
			"high-availability.storageDir": c.target.Directory() + "/ha",
			"kubernetes.cluster-id":        c.options.ClusterID,
			"kubernetes.namespace":         c.scenario.Namespace,
			// The next JobManager takes over as soon as the lease of the killed one runs out.
			"high-availability.kubernetes.leader-election.retry-period": "1s",
		})
	}
	maps.Copy(settings, c.options.Config)
	return settings
}

func (c *podCluster) create(name, jobManagerAddress string, command []string) {
	settings := c.settings(jobManagerAddress)
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		command = append(command, "-D", fmt.Sprintf("%s=%s", key, settings[key]))
	}
	require.NoError(c.scenario.T, c.scenario.Client.Create(c.scenario.T.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: c.scenario.Namespace, Name: name},
		Spec: corev1.PodSpec{
			ServiceAccountName:            "flink",
			RestartPolicy:                 corev1.RestartPolicyNever,
			TerminationGracePeriodSeconds: new(int64(1)),
			Containers: []corev1.Container{{
				Name: "flink", Image: c.target.flink.Image(),
				// As process 1 the shell ignores SIGTERM, so Flink is killed without warning.
				Command: append([]string{"bash", "-c", `"$@"; exit`, "bash"}, command...),
				Env: []corev1.EnvVar{{Name: "POD_IP", ValueFrom: &corev1.EnvVarSource{
					FieldRef: &corev1.ObjectFieldSelector{FieldPath: "status.podIP"},
				}}},
				VolumeMounts: []corev1.VolumeMount{{Name: "state", MountPath: storageMount}},
			}},
			Volumes: []corev1.Volume{{Name: "state", VolumeSource: corev1.VolumeSource{
				HostPath: &corev1.HostPathVolumeSource{Path: c.target.storage},
			}}},
		},
	}))
}
