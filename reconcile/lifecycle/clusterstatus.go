package lifecycle

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/flink"
)

// runningReasons are the Apache operator's reasons for its condition Running, where there is no job.
var runningReasons = map[v1beta1.JobManagerStatus]v1beta1.Reason{
	v1beta1.JobManagerReady:            "JobManagerReady",
	v1beta1.JobManagerDeployedNotReady: "DeployedNotReady",
	v1beta1.JobManagerDeploying:        "JobManagerIsDeploying",
	v1beta1.JobManagerMissing:          "JobManagerDeploymentMissing",
	v1beta1.JobManagerError:            "Error",
}

// fillClusterStatus sets the fields that only a FlinkDeployment has. The job's state is empty if there is no job.
func (p *planner) fillClusterStatus(status *v1beta1.FlinkDeploymentStatus, jobState v1beta1.FlinkJobState) {
	jobManager := p.jobManagerStatus()
	status.JobManagerDeploymentStatus = jobManager
	if p.nextReconciled == nil {
		return
	}

	running := p.Flink.Answers()
	why := conditions.Explain(runningReasons[jobManager], "The JobManager is %s.", jobManager)
	if state := string(jobState); state != "" {
		running = jobState == v1beta1.StateRunning
		why = conditions.Explain(v1beta1.Reason(state[:1]+strings.ToLower(state[1:])), "The job is %s.", state)
	}
	running = running && p.Cluster.HasDeployment()
	conditions.SetOne(&status.ConditionedStatus, p.now, v1beta1.ConditionRunning, running, *why)

	spec := p.nextReconciled
	if spec == p.LastReconciled {
		spec = p.Deployed()
	}
	status.TaskManager = &v1beta1.TaskManagerStatus{}
	if run := p.state.Run; run != nil && run.End == nil {
		status.TaskManager.LabelSelector = "component=taskmanager,app=" + p.Meta.Name
		status.TaskManager.Replicas = int32(spec.Cluster.TaskManagers())
	}
	if p.Flink.Answers() {
		p.fillClusterInfo(status, spec.Cluster)
	}
}

func (p *planner) jobManagerStatus() v1beta1.JobManagerStatus {
	switch {
	case !p.Cluster.HasDeployment():
		return v1beta1.JobManagerMissing
	case p.Flink.Answers():
		return v1beta1.JobManagerReady
	case p.Cluster.JobManagerError != nil:
		return v1beta1.JobManagerError
	case p.Cluster.JobManagerRuns():
		return v1beta1.JobManagerDeployedNotReady
	default:
		return v1beta1.JobManagerDeploying
	}
}

// fillClusterInfo sets Flink's version, and sums the limits of the JobManagers and of the registered TaskManagers.
func (p *planner) fillClusterInfo(status *v1beta1.FlinkDeploymentStatus, cluster *flink.Cluster) {
	var cpus, bytes float64
	config := cluster.Config
	add := func(role flink.RoleName, pods int, defaultCPUs float64) {
		size, _ := cluster.ProcessSize(role)
		cpusEach := config.Float(role.KubernetesKey("cpu.amount"), defaultCPUs)
		cpus += float64(pods) * cpusEach * config.Float(role.KubernetesKey("cpu.limit-factor"), 1)
		bytes += float64(pods) * float64(size) * config.Float(role.KubernetesKey("memory.limit-factor"), 1)
	}
	add(flink.JobManager, config.Int(flink.KeyJobManagerReplicas, 1), 1)
	add(flink.TaskManager, p.Flink.TaskManagers, float64(config.Slots()))

	if status.ClusterInfo == nil {
		status.ClusterInfo = map[string]string{}
	}
	info := status.ClusterInfo
	info["flink-version"] = cmp.Or(p.Flink.Config.Version, info["flink-version"])
	info["flink-revision"] = cmp.Or(p.Flink.Config.Revision, info["flink-revision"])
	info["total-memory"] = strconv.FormatFloat(bytes, 'f', 0, 64)
	// As in Java, the number has at least one decimal.
	info["total-cpu"] = strings.TrimRight(strconv.FormatFloat(cpus, 'f', 3, 64), "0")
	if strings.HasSuffix(info["total-cpu"], ".") {
		info["total-cpu"] += "0"
	}
}
