package plugin_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/cmd/kubectl-sluice/plugin"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/internal/testenv"
	"github.com/sluice-operator/sluice/internal/workload"
)

var env *testenv.Env

func TestMain(m *testing.M) { testenv.Main(m, testenv.CRDs, &env) }

const jobID = "a1b2c3d4e5f600000000000100000001"

// cluster is a namespace of the real API server, and a node with a fake kubelet. The test plays Sluice's part.
type cluster struct {
	t         *testing.T
	namespace string
	// logs has each log by "pod/container", with "/previous" after that for the run before.
	logs sync.Map
	// ports has the address on loopback that each "pod:port" is forwarded to.
	ports sync.Map
}

func newCluster(t *testing.T) *cluster {
	c := &cluster{t: t, namespace: env.Namespace(t)}
	mux := http.NewServeMux()
	mux.HandleFunc("/containerLogs/{namespace}/{pod}/{container}", c.serveLog)
	mux.HandleFunc("/portForward/{namespace}/{pod}", c.servePortForward)
	kubelet := httptest.NewTLSServer(mux)
	t.Cleanup(kubelet.Close)

	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: c.namespace}}
	node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: testenv.Loopback}}
	node.Status.DaemonEndpoints.KubeletEndpoint.Port = int32(kubelet.Listener.Addr().(*net.TCPAddr).Port)
	require.NoError(t, env.Client.Create(t.Context(), node))
	return c
}

func (c *cluster) serveLog(w http.ResponseWriter, r *http.Request) {
	key := r.PathValue("pod") + "/" + r.PathValue("container")
	if r.FormValue("previous") == "true" {
		key += "/previous"
	}
	log, found := c.logs.Load(key)
	if !found {
		http.Error(w, "no log "+key, http.StatusBadRequest)
		return
	}
	fmt.Fprint(w, log)
	if r.FormValue("follow") == "true" {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}
}

func (c *cluster) servePortForward(w http.ResponseWriter, r *http.Request) {
	if _, err := httpstream.Handshake(r, w, []string{portforward.PortForwardProtocolV1Name}); err != nil {
		return
	}
	upgrader := spdy.NewResponseUpgrader()
	connection := upgrader.UpgradeResponse(w, r, func(stream httpstream.Stream, replied <-chan struct{}) error {
		go func() {
			<-replied
			defer stream.Close()
			address, listens := c.ports.Load(r.PathValue("pod") + ":" + stream.Headers().Get(corev1.PortHeader))
			if !listens || stream.Headers().Get(corev1.StreamType) != corev1.StreamTypeData {
				return
			}
			if server, err := net.Dial("tcp", address.(string)); err == nil {
				go func() {
					_, _ = io.Copy(server, stream)
					server.Close()
				}()
				_, _ = io.Copy(stream, server)
			}
		}()
		return nil
	})
	if connection != nil {
		<-connection.CloseChan()
	}
}

func (c *cluster) create(apiVersion, kind, name, rest string) {
	c.t.Helper()
	object := &unstructured.Unstructured{}
	require.NoError(c.t, yaml.Unmarshal([]byte(rest), &object.Object))
	object.SetAPIVersion(apiVersion)
	object.SetKind(kind)
	object.SetNamespace(c.namespace)
	object.SetName(name)
	require.NoError(c.t, env.Client.Create(c.t.Context(), object))
}

func (c *cluster) resource(kind, name, rest string) {
	c.t.Helper()
	c.create(v1beta1.GroupVersion.String(), kind, name, rest)
}

// application creates one that is Ready. The settings are added to its flinkConfiguration.
func (c *cluster) application(name, mode, settings string) {
	c.t.Helper()
	c.resource(v1beta1.KindDeployment, name, "spec: "+applicationSpec(mode, settings))
	c.setStatus(v1beta1.KindDeployment, name, "Ready", "JobRunning", running)
}

func applicationSpec(mode, settings string) string {
	return fmt.Sprintf(`{image: "flink:2.1", flinkVersion: v2_1, job: {jarURI: "local:///job.jar", upgradeMode: %s},
  flinkConfiguration: {execution.checkpointing.dir: "s3://state/checkpoints", %s}}`, mode, settings)
}

var running = fmt.Sprintf(`jobStatus: {state: RUNNING, jobId: %s, startTime: "%d"}, sluice: {runs: 1,
  run: {jobId: %[1]s, restarts: {count: 2, cause: java.io.IOException}}}`, jobID, time.Now().Add(-50*time.Hour).UnixMilli())

func (c *cluster) get(kind, name string) v1beta1.Object {
	c.t.Helper()
	object := v1beta1.New(kind)
	require.NoError(c.t, env.Client.Get(c.t.Context(), client.ObjectKey{Namespace: c.namespace, Name: name}, object))
	return object
}

func (c *cluster) mergePatch(text string) client.Patch {
	patch, err := yaml.YAMLToJSON([]byte(text))
	require.NoError(c.t, err)
	return client.RawPatch(types.MergePatchType, patch)
}

func (c *cluster) patch(name, patch string) {
	c.t.Helper()
	require.NoError(c.t, env.Client.Patch(c.t.Context(), c.get(deployment, name), c.mergePatch(patch)))
}

// setStatus describes the present generation. The state is Ready, Reconciling or Stalled.
func (c *cluster) setStatus(kind, name, state, reason, rest string) {
	c.t.Helper()
	object := c.get(kind, name)
	condition := func(name, value string) string {
		return fmt.Sprintf(`{type: %s, status: "%s", reason: %s, message: Because., lastTransitionTime: "2026-01-01T00:00:00Z"}`,
			name, value, reason)
	}
	conditions := condition(state, "True")
	if state != "Ready" {
		conditions += ", " + condition("Ready", "False")
	}
	patch := fmt.Sprintf("status: {observedGeneration: %d, conditions: [%s], %s}", object.GetGeneration(), conditions, rest)
	require.NoError(c.t, env.Client.Status().Patch(c.t.Context(), object, c.withChecksum(object, patch)))
}

// withChecksum makes a patch of a status look like Sluice's.
func (c *cluster) withChecksum(object v1beta1.Object, patch string) client.Patch {
	var whole struct{ Status v1beta1.CommonStatus }
	stored, err := json.Marshal(object)
	require.NoError(c.t, err)
	require.NoError(c.t, json.Unmarshal(stored, &whole))
	var tree map[string]map[string]any
	require.NoError(c.t, errors.Join(yaml.Unmarshal([]byte(patch), &whole), yaml.Unmarshal([]byte(patch), &tree)))
	if _, isWorkload := tree["status"]["sluice"]; isWorkload {
		tree["status"]["sluice"].(map[string]any)["seal"] = workload.StatusChecksum(&whole.Status)
	}
	sealed, err := json.Marshal(tree)
	require.NoError(c.t, err)
	return client.RawPatch(types.MergePatchType, sealed)
}

const runs = "state: {running: {}}"

// pod creates a pod of a cluster, whose Flink container has those fields in its status.
func (c *cluster) pod(name, cluster, role, status string) {
	c.t.Helper()
	c.create("v1", "Pod", name, fmt.Sprintf(`{metadata: {labels: {app: %s, component: %s, type: %s}},
  spec: {nodeName: %s, containers: [{name: %s, image: flink}]}}`,
		cluster, role, flink.LabelTypeNative, c.namespace, flink.MainContainer))
	c.setContainerStatus(name, status)
}

func (c *cluster) setContainerStatus(name, status string) {
	c.t.Helper()
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: name}}
	patch := fmt.Sprintf("status: {containerStatuses: [{name: %s, %s}]}", flink.MainContainer, status)
	require.NoError(c.t, env.Client.Status().Patch(c.t.Context(), pod, c.mergePatch(patch)))
}

// jobManager gives a cluster a pod with the fake JobManager, whose job has checkpointed. start is that of the server.
func (c *cluster) jobManager(cluster string, start func(*httptest.Server)) {
	world := flinktest.NewWorld(time.Now().Add(-time.Hour))
	fake := world.Start(flinktest.Options{
		ClusterID:   cluster,
		Application: &rest.RunRequest{JobID: jobID, EntryClass: flinktest.CountClass, Parallelism: 2},
		Config: map[string]string{
			"execution.checkpointing.interval": "2s", "execution.checkpointing.dir": "s3://user:hunter2@state/checkpoints",
		},
	})
	for range 60 {
		world.StepBy(time.Second)
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("get") == "busyTimeMsPerSecond,backPressuredTimeMsPerSecond" { // The fake lacks these gauges.
			fmt.Fprint(w, `[{"id":"busyTimeMsPerSecond","max":"NaN"},{"id":"backPressuredTimeMsPerSecond","max":870.0}]`)
			return
		}
		fake.ServeHTTP(w, r)
	}))
	start(server)
	c.t.Cleanup(server.Close)
	c.pod(cluster+"-jm", cluster, "jobmanager", runs)
	c.ports.Store(cluster+"-jm:8081", server.Listener.Addr().String())
}

// user returns the flag for a user who has those rules of a Role, once they are in force.
func (c *cluster) user(rules string) string {
	const rbac = "rbac.authorization.k8s.io"
	c.create(rbac+"/v1", "Role", "user", "rules: "+rules)
	c.create(rbac+"/v1", "RoleBinding", "user", fmt.Sprintf(
		"{roleRef: {apiGroup: %s, kind: Role, name: user}, subjects: [{apiGroup: %[1]s, kind: User, name: ann}]}", rbac))
	eventually(c.t, func() bool { return c.run("status", "--as=ann").code == 0 })
	return "--as=ann"
}

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, testenv.Patience, testenv.Poll)
}

// output can be read while a command writes to it.
type output struct {
	lock sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(data []byte) (int, error) {
	o.lock.Lock()
	defer o.lock.Unlock()
	return o.text.Write(data)
}

func (o *output) String() string {
	o.lock.Lock()
	defer o.lock.Unlock()
	return o.text.String()
}

// process is one run of the plugin.
type process struct {
	t              *testing.T
	stdout, stderr output
	interrupt      context.CancelFunc
	done           chan struct{}
	code           int
}

func (c *cluster) start(stdin string, args ...string) *process {
	ctx, cancel := context.WithTimeout(c.t.Context(), testenv.Patience)
	p := &process{t: c.t, interrupt: cancel, done: make(chan struct{})}
	args = append([]string{args[0], "--kubeconfig", env.Kubeconfig, "-n", c.namespace}, args[1:]...)
	go func() {
		defer close(p.done)
		p.code = plugin.Run(ctx, args, strings.NewReader(stdin), &p.stdout, &p.stderr)
	}()
	return p
}

func (c *cluster) run(args ...string) *process {
	p := c.start("", args...)
	<-p.done
	return p
}

// says waits until the text is on standard error.
func (p *process) says(text string) {
	p.t.Helper()
	require.EventuallyWithT(p.t, func(c *assert.CollectT) {
		select {
		case <-p.done:
		default:
			assert.Contains(c, p.stderr.String(), text)
		}
	}, testenv.Patience, testenv.Poll)
	require.Contains(p.t, p.stderr.String(), text)
}

// exits waits for the end, checks the exit code and the texts on standard error, and returns standard output.
func (p *process) exits(code int, said ...string) string {
	p.t.Helper()
	<-p.done
	require.Equal(p.t, code, p.code, "%s%s", &p.stdout, &p.stderr)
	for _, text := range said {
		assert.Contains(p.t, p.stderr.String(), text)
	}
	return p.stdout.String()
}
