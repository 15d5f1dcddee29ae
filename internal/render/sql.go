package render

import (
	"net/url"
	"path"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/toolbox"
)

// SQLJarPath returns where the JobManager of a SQL application finds its jar.
func SQLJarPath(cluster *flink.Cluster) string {
	return path.Join(cluster.ConfDir(), toolbox.SQLJarFile)
}

// withSQLRunner returns a SQL application as one that names a jar and a class, and any other cluster as it is.
func withSQLRunner(cluster *flink.Cluster) *flink.Cluster {
	if cluster.Job == nil || !cluster.Job.IsSQL() {
		return cluster
	}
	job := *cluster.Job
	job.Spec.JarURI = (&url.URL{Scheme: "local", Path: SQLJarPath(cluster)}).String()
	job.Spec.EntryClass = toolbox.SQLClass
	withRunner := *cluster
	withRunner.Job = &job
	return &withRunner
}

func (r *renderer) addSQLJar(configMap *corev1.ConfigMap) {
	if r.Job == nil || !r.Job.IsSQL() {
		return
	}
	if configMap.BinaryData == nil {
		configMap.BinaryData = map[string][]byte{}
	}
	configMap.BinaryData[toolbox.SQLJarFile] = toolbox.SQLJar(r.Job.Script())
}
