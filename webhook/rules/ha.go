package rules

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
)

var (
	haTypeInvalid = define("ha-type-invalid", Error, "The kind of high availability is not one that Flink knows.")
	haIncomplete  = define("ha-incomplete", Error, "High availability lacks its `storageDir`, or ZooKeeper's quorum.")
	haQuorum      = define("ha-quorum-invalid", Error,
		"ZooKeeper's quorum is no list of hosts and ports. A warning if it names the pod itself, where a sidecar may listen.")
	haUnused   = define("ha-unused", Warning, "High availability has settings, and no `high-availability.type` turns it on.")
	haRequired = define("ha-required", Error,
		"Standby JobManagers, a FlinkDeployment's rollback or a `last-state` session job are used without high availability.")
	haAdvised = define("ha-advised", Warning,
		"A `last-state` application or a `savepoint` session job runs without high availability.")
	healthCheckRecovery = define("health-check-needs-recovery", Error,
		"The health check is on while JobManager recovery is off.")
)

// haSettings names the settings that turn high availability on.
func haSettings(version flink.Version) string {
	return fmt.Sprintf("%s: %s and a durable %s",
		flink.KeyForVersion(version, flink.KeyHAType), flink.KubernetesHAName(version), flink.KeyHAStorageDir)
}

func checkHA(v *validation) {
	if v.operator.HealthCheck && !v.operator.JobManagerRecovery {
		v.reportKey(healthCheckRecovery, flink.KeyHealthCheck,
			"the health check restarts a cluster by recovering it, and recovery is off.",
			"Remove "+flink.KeyRecovery+", or turn the health check off.")
	}
	if v.config.HighAvailability() {
		checkHASettings(v)
		return
	}
	checkHAUnused(v)
	fix := "Set " + haSettings(v.cluster.Version)
	if v.config.Int(flink.KeyJobManagerReplicas, 1) > 1 {
		v.reportKey(haRequired, flink.KeyJobManagerReplicas,
			"more than one JobManager needs high availability to elect a leader.",
			fix+", or run one JobManager.")
	}
	if v.operator.Rollback {
		v.reportKey(haRequired, flink.KeyRollback,
			"a rollback restores from high-availability data, and there is none.",
			fix+", or turn rollback off.")
	}
	if v.job != nil && v.job.Spec.UpgradeMode == v1beta1.UpgradeLastState {
		v.report(haAdvised, upgradeModeField,
			"without high availability, a JobManager that restarts forgets the job, and runs main() again to restore it.",
			fix+".")
	}
}

func checkHASettings(v *validation) {
	kind := v.config.Text(flink.KeyHAType)
	zooKeeper := v.config.ZooKeeperHA()
	if !zooKeeper && !v.config.KubernetesHA() && !strings.Contains(kind, ".") {
		v.reportKey(haTypeInvalid, flink.KeyHAType,
			"the kind of high availability is not one that Flink knows.",
			didYouMean(kind, []string{"kubernetes", "zookeeper"})+
				"Use kubernetes, zookeeper, NONE or the full name of a factory class.")
	}
	// In full mode, Sluice writes the name of the class.
	if version := v.cluster.Version; v.GateOnly && version.Before(flink.V1_16) && strings.EqualFold(kind, "kubernetes") {
		v.reportKey(haTypeInvalid, flink.KeyHAType,
			fmt.Sprintf("Flink %s knows Kubernetes high availability only by its class.", version),
			"Use "+flink.KubernetesHAName(version)+".")
	}
	if v.cluster.Version == flink.V2_3 && v.job == nil {
		v.report(versionUnsupported.asWarning(), "spec.flinkVersion",
			"on Flink 2.3.0, once a job has failed to restore on a session cluster with high availability, "+
				"each later JobManager of that cluster exits at its start.",
			"Use Flink 2.2, or run the jobs as applications.")
	}
	if !v.config.Has(flink.KeyHAStorageDir) {
		v.reportKey(haIncomplete, flink.KeyHAStorageDir,
			"high availability is on, and has no storageDir to keep its data in.",
			"Set "+flink.KeyHAStorageDir+" to a bucket or to a directory on a persistent volume.")
	}
	if zooKeeper {
		checkQuorum(v)
	}
}

var loopbackServer = regexp.MustCompile(`(?i)(^|,)\s*(localhost|127(\.\d+){3}|\[::1\])\s*([:,/]|$)`)

// quorumServer matches a host and its optional port, or nothing.
var quorumServer = regexp.MustCompile(`^\s*(?:(?:[\w.-]+|\[[\w:.%]+\]|[\da-fA-F:]*::[\da-fA-F:]*)(?::(\d{1,5}))?)?\s*$`)

// isQuorum allows the path that may follow the last server.
func isQuorum(text string) bool {
	servers, root, _ := strings.Cut(text, "/")
	for server := range strings.SplitSeq(servers, ",") {
		match := quorumServer.FindStringSubmatch(server)
		if match == nil {
			return false
		}
		if _, err := strconv.ParseUint(cmp.Or(match[1], "0"), 10, 16); err != nil {
			return false
		}
	}
	return !strings.HasPrefix(root, "/")
}

func checkQuorum(v *validation) {
	const form = "as in zk-0.zk:2181,zk-1.zk:2181."
	switch quorum := v.config.Text(flink.KeyHAQuorum); {
	case quorum == "":
		v.reportKey(haIncomplete, flink.KeyHAQuorum,
			"high availability uses ZooKeeper, and has no address for it.",
			"Set "+flink.KeyHAQuorum+".")
	case strings.Contains(quorum, "$"): // The entry point of an image may fill in a variable.
	case !isQuorum(quorum):
		v.reportKey(haQuorum, flink.KeyHAQuorum,
			"ZooKeeper's client takes only hosts and ports with commas between them, and no URL.",
			"Write it "+form)
	case loopbackServer.MatchString(quorum):
		v.reportKey(haQuorum.asWarning(), flink.KeyHAQuorum,
			"with this address, each of Flink's pods looks for ZooKeeper in itself.",
			"Name ZooKeeper's Service or pods, "+form)
	}
}

// checkHAUnused passes over the administrator's defaults, which may be there for the clusters that want them.
func checkHAUnused(v *validation) {
	if v.config.IsExplicit(flink.KeyHAType) {
		return
	}
	key, kind := flink.KeyHAStorageDir, flink.KubernetesHAName(v.cluster.Version)
	if v.config[flink.KeyHAQuorum].Origin == flink.FromCluster {
		key, kind = flink.KeyHAQuorum, "zookeeper"
	}
	if v.config[key].Origin == flink.FromCluster {
		v.reportKey(haUnused, key,
			key+" has no effect, because high availability is off.",
			fmt.Sprintf("Set %s: %s, or remove the key.", flink.KeyForVersion(v.cluster.Version, flink.KeyHAType), kind))
	}
}

// checkLastState checks that a session job's cluster would remember the job after a restart of its JobManager.
func checkLastState(v *validation) {
	if !v.configKnown() || v.config.HighAvailability() {
		return
	}
	fix := fmt.Sprintf("Set %s on FlinkDeployment %s", haSettings(v.cluster.Version), quote(v.cluster.Name))
	switch v.job.Spec.UpgradeMode {
	case v1beta1.UpgradeLastState:
		v.report(haRequired, upgradeModeField,
			"last-state needs high availability: without it, "+
				"a JobManager that restarts forgets the job and its last checkpoint.",
			fix+", or use upgradeMode savepoint.")
	case v1beta1.UpgradeSavepoint:
		v.report(haAdvised, upgradeModeField,
			"without high availability, a JobManager that restarts forgets the job, until Sluice submits it again.",
			fix+".")
	default:
	}
}
