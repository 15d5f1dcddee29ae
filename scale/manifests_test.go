package scale

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
)

// clusterManifest takes a name and a REST port.
const clusterManifest = `apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: %s
spec:
  image: flink:2.1
  flinkVersion: v2_1
  flinkConfiguration:
    rest.port: %d
    taskmanager.numberOfTaskSlots: 8
    high-availability.type: kubernetes
    high-availability.storageDir: file:///state/ha
    execution.checkpointing.dir: file:///state/checkpoints
    execution.checkpointing.savepoint-dir: file:///state/savepoints
  jobManager:
    resource: {cpu: 1, memory: 2048m}
  taskManager:
    resource: {cpu: 2, memory: 4096m}
  podTemplate:
    metadata:
      labels: {team: data}
    spec:
      containers:
        - name: flink-main-container
          env:
            - {name: TZ, value: UTC}
          volumeMounts:
            - {name: state, mountPath: /state}
        - name: log-shipper
          image: registry.example.com/log-shipper:1.2.3
      volumes:
        - name: state
          persistentVolumeClaim: {claimName: flink-state}
`

// jobManifest takes a name, a cluster, the jar's address and an entry class.
const jobManifest = `apiVersion: flink.apache.org/v1beta1
kind: FlinkSessionJob
metadata:
  name: %[1]s
  labels: {team: data}
spec:
  deploymentName: %[2]s
  flinkConfiguration:
    execution.checkpointing.interval: 30 min
    restart-strategy.type: exponential-delay
  job:
    jarURI: %[3]s
    entryClass: %[4]s
    args: [--topic, %[1]s]
    parallelism: 2
    upgradeMode: savepoint
`

func clusterName(i int) string { return fmt.Sprint("cluster-", i) }

func (f *fleet) cluster(t testing.TB, name string) *v1beta1.FlinkDeployment {
	port := f.node.addJobManager(name, nil).port()
	var cluster v1beta1.FlinkDeployment
	require.NoError(t, yaml.Unmarshal(fmt.Appendf(nil, clusterManifest, name, port), &cluster))
	cluster.Namespace = f.namespace
	return &cluster
}

func (f *fleet) job(t testing.TB, name, cluster, jar string) *v1beta1.FlinkSessionJob {
	var job v1beta1.FlinkSessionJob
	manifest := fmt.Appendf(nil, jobManifest, name, cluster, f.jars.URL+jar, flinktest.CountClass)
	require.NoError(t, yaml.Unmarshal(manifest, &job))
	job.Namespace = f.namespace
	return &job
}

// jobs spreads jobs with the small jar over the first clusters.
func (f *fleet) jobs(t testing.TB, prefix string, count, clusters int) (jobs []v1beta1.Object) {
	for i := range count {
		jobs = append(jobs, f.job(t, fmt.Sprint(prefix, "-", i), clusterName(i%clusters), smallJar))
	}
	return jobs
}
