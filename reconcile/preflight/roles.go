// Package preflight decides how an edit of a FlinkDeployment is checked before a healthy job is stopped for it, and
// what the pods' answers mean. It does no I/O and reads no clock.
//
// Package lifecycle records in status.sluice.preflight that an edit is to be checked, and waits. This package owns the
// result. Begin with Decide (decide.go). Roles says which pods need a check, and Request (request.go) what each checks.
package preflight

import (
	"maps"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/render"
	"github.com/sluice-operator/sluice/internal/workload"
)

// checkedKeyPrefixes begin the keys that decide whether the JVM starts, a class loads or a directory can be used. The
// keys that shape a pod are not among them, since the pod itself is compared.
var checkedKeyPrefixes = []string{
	flink.KeyCheckpointDir, flink.KeySavepointDir, flink.KeyHAStorageDir, flink.KeyHAType, flink.KeyClasspaths,
	flink.JobManager.KubernetesKey("entrypoint.args"),
	"high-availability.zookeeper.", "env.", "classloader.", "plugin.", "security.", "user.artifacts.",
	"fs.", "s3.", "s3a.", "presto.", "gs.", "flink.hadoop.",
}

// Roles returns the roles whose pods have to be checked for the workload's edit. It returns none if nothing has
// changed that a check could find fault with, as for a new parallelism, new arguments or more memory.
func Roles(w *workload.Workload) (roles []flink.RoleName) {
	before, after := w.Deployed(), w.Desired
	if w.Kind == workload.SessionJob || before == nil {
		return nil
	}
	same := equality.Semantic.DeepEqual
	jobManager := render.CheckedTemplate(after.Cluster, flink.JobManager)
	if !same(jobManager, render.CheckedTemplate(before.Cluster, flink.JobManager)) || !sameSettings(before, after) {
		roles = append(roles, flink.JobManager)
	}
	taskManager := render.CheckedTemplate(after.Cluster, flink.TaskManager)
	if !same(taskManager, jobManager) && !same(taskManager, render.CheckedTemplate(before.Cluster, flink.TaskManager)) {
		roles = append(roles, flink.TaskManager)
	}
	return roles
}

func sameSettings(before, after *workload.ResolvedSpec) bool {
	sameCluster := before.Cluster.Version == after.Cluster.Version && before.Cluster.Mode == after.Cluster.Mode
	return sameCluster && sameProgram(before, after) && maps.Equal(checkedKeys(before.Config), checkedKeys(after.Config))
}

func sameProgram(before, after *workload.ResolvedSpec) bool {
	if !before.HasJob() || !after.HasJob() {
		return true
	}
	if after.Job.IsSQL() && !maps.Equal(before.Config.PlannerSettings(), after.Config.PlannerSettings()) {
		return false
	}
	return before.Job.JarIdentity() == after.Job.JarIdentity() && before.Job.Spec.EntryClass == after.Job.Spec.EntryClass
}

func checkedKeys(config flink.Config) map[string]string {
	values := map[string]string{}
	for key, setting := range config {
		if flink.HasAnyPrefix(key, checkedKeyPrefixes...) {
			values[key] = setting.Value
		}
	}
	return values
}
