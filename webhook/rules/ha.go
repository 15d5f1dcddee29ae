package rules

import (
	"fmt"
	"strings"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
)

var (
	haTypeInvalid       = define("ha-type-invalid", Error, "The kind of high availability is not one that Flink knows.")
	haIncomplete        = define("ha-incomplete", Error, "High availability lacks its `storageDir`, or ZooKeeper's quorum.")
	haRequired          = define("ha-required", Error, "Standby JobManagers, rollback or a `last-state` session job are used without high availability.")
	haAdvised           = define("ha-advised", Warning, "A `last-state` application or a `savepoint` session job runs without high availability.")
	healthCheckRecovery = define("health-check-needs-recovery", Error, "The health check is on while JobManager recovery is off.")
)

func enableHA(version flink.Version) string {
	return fmt.Sprintf("%s: kubernetes and a durable %s", flink.KeyForVersion(version, flink.KeyHAType), flink.KeyHAStorageDir)
}

func checkHA(r *review) {
	if r.operator.HealthCheck && !r.operator.JobManagerRecovery {
		r.report(healthCheckRecovery, r.config.Field(flink.KeyHealthCheck), "the health check restarts a cluster by recovering it, and recovery is off.",
			"Remove "+flink.KeyRecovery+", or turn the health check off.")
	}
	if r.config.HighAvailability() {
		checkHASettings(r)
		return
	}
	fix := "Set " + enableHA(r.cluster.Version)
	if replicas := r.config.Int(flink.KeyJobManagerReplicas, 1); replicas > 1 {
		r.report(haRequired, r.config.Field(flink.KeyJobManagerReplicas),
			"more than one JobManager needs high availability to elect a leader.", fix+", or run one JobManager.")
	}
	if r.operator.Rollback {
		r.report(haRequired, r.config.Field(flink.KeyRollback), "a rollback restores from high-availability data, and there is none.",
			fix+", or turn rollback off.")
	}
	if r.job != nil && r.job.Spec.UpgradeMode == v1beta1.UpgradeLastState {
		r.report(haAdvised, "spec.job.upgradeMode", "without high availability, a JobManager that restarts forgets the job's last checkpoint.", fix+".")
	}
}

func checkHASettings(r *review) {
	kind := r.config.Text(flink.KeyHAType)
	zooKeeper := strings.EqualFold(kind, "zookeeper")
	if !zooKeeper && !r.config.KubernetesHA() && !strings.Contains(kind, ".") {
		r.report(haTypeInvalid, r.config.Field(flink.KeyHAType), "the kind of high availability is not one that Flink knows.",
			didYouMean(kind, []string{"kubernetes", "zookeeper"})+"Use kubernetes, zookeeper, NONE or the full name of a factory class.")
	}
	if !r.config.Has(flink.KeyHAStorageDir) {
		r.report(haIncomplete, r.config.Field(flink.KeyHAStorageDir), "high availability is on, and has no storageDir to keep its data in.",
			"Set "+flink.KeyHAStorageDir+" to a bucket or to a directory on a persistent volume.")
	}
	if zooKeeper && !r.config.Has(flink.KeyHAQuorum) {
		r.report(haIncomplete, r.config.Field(flink.KeyHAQuorum), "high availability uses ZooKeeper, and has no address for it.",
			"Set "+flink.KeyHAQuorum+".")
	}
}

// checkLastState asks whether a session job's cluster would remember it.
func checkLastState(r *review) {
	if !r.configKnown() || r.config.HighAvailability() {
		return
	}
	fix := fmt.Sprintf("Set %s on FlinkDeployment %s", enableHA(r.cluster.Version), quote(r.cluster.Name))
	switch r.job.Spec.UpgradeMode {
	case v1beta1.UpgradeLastState:
		r.report(haRequired, "spec.job.upgradeMode",
			"last-state needs high availability: without it, a JobManager that restarts forgets the job and its last checkpoint.",
			fix+", or use upgradeMode savepoint.")
	case v1beta1.UpgradeSavepoint:
		r.report(haAdvised, "spec.job.upgradeMode", "without high availability, a JobManager that restarts forgets the job, which then stays down.", fix+".")
	default:
	}
}
