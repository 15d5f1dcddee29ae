package lifecycle

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/memory"
)

var jobManagerReasons = map[v1beta1.JobManagerStatus]Reason{
	v1beta1.JobManagerReady:            "JobManagerReady",
	v1beta1.JobManagerDeployedNotReady: "DeployedNotReady",
	v1beta1.JobManagerDeploying:        "JobManagerIsDeploying",
	v1beta1.JobManagerMissing:          "JobManagerDeploymentMissing",
	v1beta1.JobManagerError:            "Error",
}

// reportCluster fills in the fields that only a FlinkDeployment has.
func (p *pass) reportCluster(status *v1beta1.FlinkDeploymentStatus) {
	status.JobManagerDeploymentStatus = p.jobManagerStatus()
	if p.recorded == nil {
		return
	}
	running, cause := p.Flink.Answers, Cause{Reason: jobManagerReasons[status.JobManagerDeploymentStatus]}
	cause.Message = "The JobManager is " + string(status.JobManagerDeploymentStatus) + "."
	if state := string(status.JobStatus.State); p.Kind == Application && state != "" {
		running = status.JobStatus.State == v1beta1.StateRunning
		cause = Cause{Reason(state[:1] + strings.ToLower(state[1:])), "The job is " + state + "."}
	}
	setCondition(&status.ConditionedStatus, p.now, v1beta1.ConditionRunning, running && p.Cluster.Exists, cause)

	plan := p.recorded
	if plan == p.Recorded {
		plan = p.Deployed()
	}
	status.TaskManager = &v1beta1.TaskManagerStatus{}
	if run := p.ledger.Run; run != nil && run.End == nil {
		status.TaskManager.LabelSelector, status.TaskManager.Replicas = "component=taskmanager,app="+p.Meta.Name, int32(plan.Cluster.TaskManagers())
	}
	if p.Flink.Answers {
		p.reportClusterInfo(status, plan.Cluster)
	}
}

func (p *pass) jobManagerStatus() v1beta1.JobManagerStatus {
	switch {
	case !p.Cluster.Exists:
		return v1beta1.JobManagerMissing
	case p.Flink.Answers:
		return v1beta1.JobManagerReady
	case p.Cluster.Broken != nil:
		return v1beta1.JobManagerError
	case p.Cluster.Incarnation != "":
		return v1beta1.JobManagerDeployedNotReady
	default:
		return v1beta1.JobManagerDeploying
	}
}

// reportClusterInfo sums the limits of the JobManagers and of the TaskManagers that have registered.
func (p *pass) reportClusterInfo(status *v1beta1.FlinkDeploymentStatus, cluster *flink.Cluster) {
	var cpus, bytes float64
	config := cluster.Config
	add := func(role flink.RoleName, pods int, defaultCPUs float64, size memory.Size) {
		cpus += float64(pods) * config.Float(role.KubernetesKey("cpu.amount"), defaultCPUs) * config.Float(role.KubernetesKey("cpu.limit-factor"), 1)
		bytes += float64(pods) * float64(size) * config.Float(role.KubernetesKey("memory.limit-factor"), 1)
	}
	manager, _ := memory.JobManager(cluster.MemorySettings())
	worker, _ := memory.TaskManager(cluster.MemorySettings())
	add(flink.JobManager, config.Int(flink.KeyJobManagerReplicas, 1), 1, manager)
	add(flink.TaskManager, p.Flink.TaskManagers, float64(config.Slots()), worker)

	if status.ClusterInfo == nil {
		status.ClusterInfo = map[string]string{}
	}
	info := status.ClusterInfo
	info["flink-version"], info["flink-revision"] = cmp.Or(p.Flink.Config.Version, info["flink-version"]), cmp.Or(p.Flink.Config.Revision, info["flink-revision"])
	info["total-memory"] = strconv.FormatFloat(bytes, 'f', 0, 64)
	if info["total-cpu"] = strings.TrimRight(strconv.FormatFloat(cpus, 'f', 3, 64), "0"); strings.HasSuffix(info["total-cpu"], ".") {
		info["total-cpu"] += "0"
	}
}
