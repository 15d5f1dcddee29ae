package bluegreen

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/e2e/harness"
)

// job is a resource that runs the counting job, which commits 1, 2, 3 and so on, exactly once, to a folder of its name.
type job struct {
	*harness.Scenario
	kind, name string
}

// start applies the resource, and waits until it counts. The settings are lines of its flinkConfiguration.
func (j job) start(flink harness.Flink, settings ...string) {
	j.T.Helper()
	spec := fmt.Sprintf(`{
		image: %q, flinkVersion: %s,
		flinkConfiguration: {%s},
		job: {jarURI: %q, entryClass: sluice.test.Count, args: [--output, /state/out/%s], upgradeMode: savepoint},
		jobManager: {resource: {cpu: 0.1, memory: 768m}},
		taskManager: {resource: {cpu: 0.1, memory: 1024m}},
		podTemplate: {spec: {
			containers: [{name: flink-main-container, volumeMounts: [{name: state, mountPath: /state}]}],
			volumes: [{name: state, hostPath: {path: %q}}]}}}`,
		flink.Image(), flink.Version(), strings.Join(slices.Concat(commonSettings, settings), ", "),
		harness.JobsJar, j.name, j.HostPath())
	j.Apply(fmt.Sprintf("{apiVersion: flink.apache.org/v1beta1, kind: %s, metadata: {name: %s}, spec: %s}",
		j.kind, j.name, strings.ReplaceAll(j.wrap(spec), "\t", " ")))
	j.waitCounting("JobRunning")
}

var commonSettings = []string{
	`state.checkpoints.dir: "file:///state/checkpoints"`,
	`state.savepoints.dir: "file:///state/savepoints"`,
	`execution.checkpointing.interval: 500ms`,
	`taskmanager.numberOfTaskSlots: 2`,
	`kubernetes.operator.deployment.readiness.timeout: 10 min`,
}

var withHA = []string{`high-availability.type: kubernetes`, `high-availability.storageDir: "file:///state/ha"`}

// wrap puts the spec of a FlinkDeployment where the resource has it.
func (j job) wrap(spec string) string {
	if j.kind == v1beta1.KindBlueGreen {
		return "{template: {spec: " + spec + "}}"
	}
	return spec
}

// edit merges YAML into that spec. It tries again, since a request may reach a replica that was just killed.
func (j job) edit(spec string) {
	j.T.Helper()
	j.Eventually("the edit passes", func(c *assert.CollectT) {
		assert.NoError(c, j.TryKubectl("patch", j.kind, j.name, "--type=merge", "--patch", "spec: "+j.wrap(spec)).Err)
	})
}

func (j job) waitCounting(reason string) harness.Status {
	j.T.Helper()
	status := j.WaitReason(j.kind, j.name, reason)
	j.T.Logf("%s has counted to %d: %s", j.name, j.RequireCountGoesOn(j.name), status)
	return status
}

// jobID is that of the job that runs.
func (j job) jobID() string {
	return j.Kubectl("get", j.kind, j.name, "--output=jsonpath={.status.jobStatus.jobId}")
}

// gapDuring makes a change, and returns the longest time in which the job committed nothing.
func (j job) gapDuring(change func()) time.Duration {
	j.T.Helper()
	j.RequireCountGoesOn(j.name)
	began := time.Now()
	change()
	from, to := j.LongestPause(j.name, began)
	j.T.Logf("the output of %s paused from %s to %s", j.name, from.Format(time.StampMilli), to.Format(time.StampMilli))
	return to.Sub(from).Round(100 * time.Millisecond)
}

func (j job) waitStep(steps ...v1beta1.TransitionStep) {
	j.T.Helper()
	var parent v1beta1.FlinkBlueGreenDeployment
	j.Wait(j.name, &parent, fmt.Sprint("is at one of the steps ", steps), func() bool {
		transition := parent.Status.Sluice.Transition
		return transition != nil && slices.Contains(steps, transition.Step)
	})
}

// requireOnly waits until one child is left, and checks that the status and the Service lead to it.
func (j job) requireOnly(colour v1beta1.Colour) {
	j.T.Helper()
	j.WaitGone(colour.Other().ChildName(j.name), &v1beta1.FlinkDeployment{})
	var parent v1beta1.FlinkBlueGreenDeployment
	j.Get(j.name, &parent)
	require.Equal(j.T, colour.Active(), parent.Status.BlueGreenState)
	j.Eventually("the Service leads to the job", func(c *assert.CollectT) {
		var details struct{ Name string }
		require.NoError(c, j.TryFlinkREST(j.name, "/jobs/"+parent.Status.JobStatus.JobID, &details))
		assert.Equal(c, colour.ChildName(j.name), details.Name)
	})
}

// waitLinked waits until the toolbox pod of the first run is done, so that it takes no CPU from what is measured.
func (j job) waitLinked() {
	j.T.Helper()
	name := j.name
	if j.kind == v1beta1.KindBlueGreen {
		name = v1beta1.Blue.ChildName(name)
	}
	var deployment v1beta1.FlinkDeployment
	j.Wait(name, &deployment, "is linked", func() bool { return deployment.Status.Sluice.Link != "" })
}
