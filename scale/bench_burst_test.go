package scale

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/rest"
	"github.com/sluice-operator/sluice/internal/flink/testjobs"
	"github.com/sluice-operator/sluice/internal/testenv"
)

var burstJobs = flag.Int("burst", 100, "the jobs of BenchmarkBurst")

// burstCluster takes a name, a REST port, and a local directory for state. Both operators accept it.
const burstCluster = `
metadata: {name: %s}
spec:
  image: flink:1.20
  flinkVersion: v1_20
  serviceAccount: flink
  flinkConfiguration:
    rest.port: "%d"
    state.checkpoints.dir: file://%[3]s/checkpoints
    state.savepoints.dir: file://%[3]s/savepoints
  jobManager: {resource: {cpu: 1, memory: 2048m}}
  taskManager: {resource: {cpu: 1, memory: 3072m}}
  podTemplate:
    spec:
      containers: [{name: flink-main-container, volumeMounts: [{name: state, mountPath: %[3]s}]}]
      volumes: [{name: state, persistentVolumeClaim: {claimName: flink-state}}]
`

// burstJob takes a name, a cluster, the jar's address, and an upgradeMode.
const burstJob = `
metadata: {name: %s}
spec:
  deploymentName: %s
  flinkConfiguration:
    execution.checkpointing.interval: 10 min
  job: {jarURI: %q, parallelism: 1, upgradeMode: %s}
`

// burst is a fleet whose one session cluster is real Flink, and whose operator's requests are counted.
type burst struct {
	*fleet
	flink              *realFlink
	operator           *process
	toKubernetes, toJM *counter
}

// BenchmarkBurst applies many session jobs at once, and then deletes them at once. Each case gets a new API server, a
// new operator and a new Flink.
func BenchmarkBurst(b *testing.B) {
	operators := []string{"Sluice"}
	if apacheClassPath != "" {
		operators = append(operators, "Apache")
	}
	for _, load := range []struct {
		name    string
		mode    v1beta1.UpgradeMode
		starved bool
	}{
		{name: "Idle", mode: v1beta1.UpgradeStateless},
		{name: "Starved", mode: v1beta1.UpgradeStateless, starved: true},
		{name: "Stateful", mode: v1beta1.UpgradeSavepoint},
	} {
		for _, operator := range operators {
			b.Run(load.name+"/"+operator, func(b *testing.B) {
				burst := newBurst(b, operator == "Apache")
				// One job comes and goes first, so that no JVM is measured while it loads its classes.
				burst.measure(b, 1, load.mode)
				if load.starved {
					burst.flink.starve(b)
				}
				burst.measure(b, *burstJobs, load.mode)
			})
		}
	}
}

// newBurst runs Sluice with its webhooks, and the Apache operator without.
func newBurst(b *testing.B, withApache bool) *burst {
	install := testenv.CRDsAndWebhooks
	if withApache {
		install = testenv.CRDs
	}
	f := &burst{fleet: newFleet(b, install), flink: startFlink(b, *burstJobs)}
	require.NoError(b, testjobs.Build(f.flink.home, f.jars.runnable))
	f.node.flinkHome.Store(&f.flink.home)
	f.toKubernetes = f.countAPIRequests(b)
	f.toJM = newCounter(b, f.flink.address, rest.NewTransport())
	if withApache {
		f.operator = f.startApacheOperator(b)
	} else {
		f.operator = f.startSluice(b)
		require.NoError(b, f.env.AwaitSluice(b.Context()))
	}

	jobManager := f.node.addJobManager(clusterName(0), f.toJM)
	port := jobManager.port()
	cluster := &v1beta1.FlinkDeployment{}
	require.NoError(b, yaml.Unmarshal(fmt.Appendf(nil, burstCluster, clusterName(0), port, b.TempDir()), cluster))
	cluster.Namespace = f.namespace
	f.run(b, cluster)
	return f
}

func (f *burst) measure(b *testing.B, count int, mode v1beta1.UpgradeMode) {
	jobs := make([]v1beta1.Object, count)
	for i := range jobs {
		jobs[i] = &v1beta1.FlinkSessionJob{}
		manifest := fmt.Appendf(nil, burstJob, fmt.Sprint("job-", count+i), clusterName(0), f.jars.URL+runnableJar, mode)
		require.NoError(b, yaml.Unmarshal(manifest, jobs[i]))
		jobs[i].SetNamespace(f.namespace)
	}
	printRequests := func(step string) {
		printResult(b, "Kubernetes requests to %s each of %d: %s", step, count, f.toKubernetes.take().describe(count))
		printResult(b, "Flink requests to %s each of %d: %s", step, count, f.toJM.take().describe(count))
	}

	f.toKubernetes.take()
	f.toJM.take()
	operatorCPU, jobManagerCPU := f.operator.cpuSeconds(), f.flink.jobManager.cpuSeconds()
	applied := time.Now()
	f.run(b, jobs...)
	inStatus := time.Since(applied)
	printRequests("start")
	_, peak := f.operator.resident()
	printResult(b, "CPU seconds of the operator %.1f and of the JobManager %.1f; the operator's peak %.0f MiB",
		f.operator.cpuSeconds()-operatorCPU, f.flink.jobManager.cpuSeconds()-jobManagerCPU, peak)
	printResult(b, "%d jobs: each status says RUNNING after %.1f s, and Flink runs all tasks after %.1f s",
		count, inStatus.Seconds(), f.flink.awaitRunning(b, count).Sub(applied).Seconds())

	f.toKubernetes.take()
	f.toJM.take()
	gone := timed(func() {
		concurrently(b, count, 16, func(i int) error { return f.env.Client.Delete(b.Context(), jobs[i]) })
		f.awaitGone(b, jobs...)
	})
	printRequests("delete")
	printResult(b, "%d jobs: deleted after %.1f s", count, gone.Seconds())
}
