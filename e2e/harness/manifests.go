package harness

import (
	"fmt"
	"strings"
)

// SessionCluster is the manifest of a small session cluster that every mode admits.
func SessionCluster(name string, flink Flink) string {
	return fmt.Sprintf(`
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: %s
spec:
  image: %s
  flinkVersion: %s
  serviceAccount: flink
  jobManager: {resource: {cpu: 0.1, memory: 768m}}
  taskManager: {resource: {cpu: 0.1, memory: 1024m}}
`, name, flink.Image(), flink.Version())
}

// WithHeapForSQL gives the JobManager of a small cluster the memory that Flink's planner needs.
func WithHeapForSQL(manifest string) string {
	return strings.Replace(manifest, "memory: 768m", "memory: 1024m", 1)
}

// UnlistedJar is in a bucket that Sluice may not read. Gate-only mode admits it unprobed, as another program would
// download it.
const UnlistedJar = "s3://jars/orders.jar"

// SessionJob is the manifest of a stateless job.
func SessionJob(name, clusterName, jarURI string) string {
	return fmt.Sprintf(`
apiVersion: flink.apache.org/v1beta1
kind: FlinkSessionJob
metadata:
  name: %s
spec:
  deploymentName: %s
  job: {jarURI: %q, entryClass: sluice.test.Count, parallelism: 1}
`, name, clusterName, jarURI)
}
