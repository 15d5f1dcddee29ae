package simulation

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink/flinktest"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

// What the user does. No webhook is in the way. An edit is a merge patch in YAML's flow style, without the outer braces.

const (
	simOrders, simShared = "orders", "shared"
	simJar               = "https://jars.example.com/orders.jar"
	simOldSavepoint      = "s3://state/savepoints/old"
	simOldCount          = 1000

	simCluster = `spec: {image: "registry.example.com/flink:1", flinkVersion: v2_1, logConfiguration: {log4j-console.properties: x, logback-console.xml: x},
		jobManager: {resource: {memory: 1024m}}, taskManager: {resource: {memory: 2048m}},
		flinkConfiguration: {execution.checkpointing.interval: 2s, execution.checkpointing.dir: "s3://state/checkpoints",
			execution.checkpointing.savepoint-dir: "s3://state/savepoints"}}`
)

func inSpec(fields string) string        { return "spec: {" + fields + "}" }
func inJob(fields string) string         { return inSpec("job: {" + fields + "}") }
func inConfig(fields string) string      { return inSpec("flinkConfiguration: {" + fields + "}") }
func inAnnotations(fields string) string { return "metadata: {annotations: {" + fields + "}}" }

var (
	withHA           = inConfig(`high-availability.type: kubernetes, high-availability.storageDir: "s3://state/ha"`)
	withoutHA        = inConfig(`high-availability.type: null, high-availability.storageDir: null`)
	withRollback     = inConfig(`kubernetes.operator.deployment.rollback.enabled: "true", kubernetes.operator.deployment.readiness.timeout: 20s`)
	withStandalone   = inSpec("mode: standalone")
	withBadImage     = inSpec(`image: "` + simMissingImage + `"`)
	withBadMain      = inJob("entryClass: " + flinktest.ThrowClass)
	withGoodMain     = inJob("entryClass: " + flinktest.CountClass)
	withSuspension   = inJob("state: suspended")
	withResumption   = inJob("state: running")
	withHistoryOfOne = inConfig(`kubernetes.operator.savepoint.history.max.count: "1", kubernetes.operator.savepoint.dispose-on-delete: "true"`)
	withOldSnapshot  = inJob(`initialSavepointPath: "` + simOldSavepoint + `"`)
)

// What a job's main() may do, as arguments of withRelease.
const (
	mainDeletesCheckpoints = "--set, execution.checkpointing.externalized-checkpoint-retention, DELETE_ON_CANCELLATION"
	mainUsesChangelog      = `--set, state.changelog.enabled, "true"`
	mainCrashes            = `--fail-after, "8000"`
)

func withRelease(number int, args ...string) string {
	return inJob(fmt.Sprintf(`args: [--release, "%d", %s]`, number, strings.Join(args, ", ")))
}

func withPeriodicSavepoints(interval string) string {
	return inConfig("kubernetes.operator.periodic.savepoint.interval: " + interval)
}
func withRedeploy(nonce int) string {
	return inJob(fmt.Sprintf(`savepointRedeployNonce: %d, initialSavepointPath: "%s"`, nonce, simOldSavepoint))
}

// simSetup is one way to run the job "orders".
type simSetup struct {
	session, ha, adaptive bool
	mode                  v1beta1.UpgradeMode
}

func (setup simSetup) String() string {
	return map[bool]string{false: "application", true: "session"}[setup.session] + "-" + string(setup.mode) + map[bool]string{true: "-ha"}[setup.ha] +
		map[bool]string{true: "-adaptive"}[setup.adaptive]
}

func (setup simSetup) withAdaptiveScheduler() simSetup {
	setup.adaptive = true
	return setup
}

func (setup simSetup) cluster() string {
	if setup.session {
		return simShared
	}
	return simOrders
}

// simSetups leaves out what admission refuses: a last-state session job without high availability.
func simSetups() (setups []simSetup) {
	for _, session := range []bool{false, true} {
		for _, ha := range []bool{false, true} {
			for _, mode := range []v1beta1.UpgradeMode{v1beta1.UpgradeStateless, v1beta1.UpgradeSavepoint, v1beta1.UpgradeLastState} {
				if ha || !session || mode != v1beta1.UpgradeLastState {
					setups = append(setups, simSetup{session: session, ha: ha, mode: mode})
				}
			}
		}
	}
	return setups
}

// apply creates the job, and first its session cluster if there is none.
func (s *sim) apply(setup simSetup, edits ...string) {
	cluster := []string{simCluster}
	if setup.ha {
		cluster = append(cluster, withHA)
	}
	if setup.adaptive {
		cluster = append(cluster, withAdaptiveScheduler)
	}
	s.flink.AddSavepoint(simOldSavepoint, simOldCount)
	edits = append([]string{withGoodMain, withRelease(1), inJob("upgradeMode: " + string(setup.mode))}, edits...)
	if !setup.session {
		s.create(v1beta1.KindDeployment, simOrders, append(append(cluster, inJob(`jarURI: "local:///opt/flink/usrlib/orders.jar"`)), edits...)...)
		return
	}
	if s.object(simShared) == nil {
		s.create(v1beta1.KindDeployment, simShared, cluster...)
	}
	s.addSessionJob(simOrders, simShared, edits...)
}

func (s *sim) addSessionJob(name, cluster string, edits ...string) {
	owner := fmt.Sprintf(`metadata: {ownerReferences: [{apiVersion: flink.apache.org/v1beta1, kind: FlinkDeployment, name: %s, uid: %s}]}`, cluster, s.object(cluster).GetUID())
	s.create(v1beta1.KindSessionJob, name, append([]string{owner, inSpec("deploymentName: " + cluster), inJob(`jarURI: "` + simJar + `"`)}, edits...)...)
}

// start applies the job, and runs until it has state to lose.
func (s *sim) start(setup simSetup, edits ...string) {
	s.apply(setup, edits...)
	s.await(simOrders, "JobRunning")
	s.until("a checkpoint", time.Minute, func() bool { return s.lastRun().Saved.Count > 0 })
}

func simEdited(object client.Object, edits []string) client.Object {
	for _, edit := range edits {
		object = simMerge(object, simMust(yaml.YAMLToJSON([]byte("{"+edit+"}"))))
	}
	return object
}

func (s *sim) create(kind, name string, edits ...string) {
	s.logf("USER: creates %s %s: %s", kind, name, edits[min(1, len(edits)):])
	object := simEdited(v1beta1.New(kind), edits)
	object.SetName(name)
	if err := s.api.create(object); err != nil {
		s.failf("%v", err)
	}
}

func (s *sim) edit(name string, edits ...string) {
	if object := s.object(name); object != nil {
		s.logf("USER: edits %s: %s", name, edits)
		simMust(0, s.api.update(simEdited(object, edits), false))
	}
}

// changeMode confirms the loss of state, as admission demands.
func (s *sim) changeMode(mode v1beta1.UpgradeMode) {
	if object := s.object(simOrders); object != nil {
		s.edit(simOrders, inJob("upgradeMode: "+string(mode)), inAnnotations(fmt.Sprintf(`%s: "%d"`, v1beta1.AnnotationConfirmStateLoss, object.GetGeneration())))
	}
}

// finish lets the job reach the end of its input, at which Flink deletes its checkpoints.
func (s *sim) finish() {
	s.excuse(simOrders, "RestorePointUnknown")
	s.job(simOrders).exhausted = true
	s.tamper("reaches its end", (*flinktest.JobManager).FinishJob)
}

func (s *sim) deleteSnapshots() {
	s.logf("USER: deletes every snapshot")
	for _, snapshot := range s.api.simStore[v1beta1.KindSnapshot] {
		_ = s.api.delete(v1beta1.KindSnapshot, snapshot.GetName())
	}
}

func (s *sim) delete(name string, options ...client.DeleteOption) {
	if object := s.object(name); object != nil {
		s.logf("USER: deletes %s %T", name, cmp.Or(options...))
		simMust(0, s.api.delete(simKindOf(object), name, options...))
	}
}

// killJobManager ends the process, which the kubelet then starts again.
func (s *sim) killJobManager(cluster string) {
	if jobManager := s.jobManager(cluster); jobManager != nil {
		s.logf("FAULT: the JobManager of %s is killed", cluster)
		s.excuseLoss(cluster)
		jobManager.Kill()
	}
}

// drain takes the TaskManagers away until the faults are set again.
func (s *sim) drain(cluster string) {
	s.setFaults(flinktest.Failures{NoSlots: true})
	if jobManager := s.jobManager(cluster); jobManager != nil {
		s.logf("FAULT: the TaskManagers of %s are lost", cluster)
		jobManager.LoseTaskManagers()
	}
	s.afterFlink()
}

// deleteJobManager deletes the Deployment.
func (s *sim) deleteJobManager(cluster string) {
	s.logf("FAULT: the Deployment %s is deleted", cluster)
	s.killJobManager(cluster)
	s.excuseLoss(cluster)
	_ = s.api.delete("Deployment", cluster)
}

// tamper does something to a running job behind the controller's back.
func (s *sim) tamper(what string, act func(*flinktest.JobManager, rest.JobID)) {
	for _, run := range s.activeRuns(simOrders) {
		s.logf("FAULT: the job %s", what)
		waits := run.State == v1beta1.StateCreated
		if !run.Started || waits || simLedger(s.status(run.ClusterID)).Stop != nil {
			s.excuse(simOrders, "RestorePointUnknown") // The JobManager does not show its checkpoints, or is about to forget them.
		}
		act(s.jobManager(run.ClusterID), run.Request.JobID)
	}
	s.afterFlink()
}

func (s *sim) setFaults(faults flinktest.Failures) {
	s.logf("FAULT: Flink now has %+v", faults)
	s.faults = faults
	for _, container := range s.containers {
		if container.flink != nil {
			container.flink.SetFailures(faults)
		}
	}
}

// object returns a FlinkDeployment or FlinkSessionJob, or nil.
func (s *sim) object(name string) client.Object {
	return cmp.Or(s.api.get(v1beta1.KindDeployment, name), s.api.get(v1beta1.KindSessionJob, name))
}

// simParts returns what the two kinds have in common. Both are empty for any other object.
func simParts(object client.Object) (*v1beta1.CommonSpec, *v1beta1.CommonStatus) {
	switch object := object.(type) {
	case *v1beta1.FlinkDeployment:
		return &object.Spec.CommonSpec, &object.Status.CommonStatus
	case *v1beta1.FlinkSessionJob:
		return &object.Spec.CommonSpec, &object.Status
	default:
		return &v1beta1.CommonSpec{}, &v1beta1.CommonStatus{}
	}
}

func (s *sim) status(name string) *v1beta1.CommonStatus {
	_, status := simParts(s.object(name))
	return status
}

func simReady(status *v1beta1.CommonStatus) *metav1.Condition {
	return cmp.Or(meta.FindStatusCondition(status.Conditions, v1beta1.ConditionReady), &metav1.Condition{})
}

func simLedger(status *v1beta1.CommonStatus) *v1beta1.ReconcilerState {
	return cmp.Or(status.Sluice, &v1beta1.ReconcilerState{})
}

// reason is empty while the status lags the spec.
func (s *sim) reason(name string) string {
	if object := s.object(name); object != nil && s.status(name).ObservedGeneration == object.GetGeneration() {
		return simReady(s.status(name)).Reason
	}
	return ""
}

func (s *sim) message(name string) string { return simReady(s.status(name)).Message }

func (s *sim) stalled(name string) bool {
	return meta.IsStatusConditionTrue(s.status(name).Conditions, v1beta1.ConditionStalled)
}

func (s *sim) lastRun() flinktest.Run {
	runs := s.flink.Runs()
	return runs[len(runs)-1]
}

func (s *sim) activeRuns(name string) (active []flinktest.Run) {
	for _, run := range s.flink.Runs() {
		if run.Name == name && run.Active() {
			active = append(active, run)
		}
	}
	return active
}

// simSummary is a status as the trace shows it.
type simSummary struct{ *v1beta1.CommonStatus }

func (s simSummary) String() string {
	ledger, ready := simLedger(s.CommonStatus), simReady(s.CommonStatus)
	text := fmt.Sprintf("%s %s %q", s.LifecycleState, ready.Reason, ready.Message)
	if run := ledger.Run; run != nil {
		text += fmt.Sprintf(" run %d %s worked=%t", ledger.Runs, run.Step, run.WasRunning)
	}
	if ledger.Stop != nil {
		text += " stop=" + string(ledger.Stop.Method)
	}
	return text + " " + string(simMust(json.Marshal(v1beta1.Restore{Source: ledger.Restore.Source, Path: ledger.Restore.Path})))
}
