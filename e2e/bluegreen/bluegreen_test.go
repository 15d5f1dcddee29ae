// Package bluegreen tests on real Flink that a job moves between the colours with no gap and no duplicate.
package bluegreen

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/e2e/harness"
)

// The machine must be otherwise idle, or the two figures cannot be compared.
func TestSlowAHandoverPausesTheOutputForAThirdOfAnUpgrade(t *testing.T) {
	harness.Alone(t, harness.Full).OnFlink(harness.Flink2, func(s *harness.Scenario, flink harness.Flink) {
		gapOf := func(j job) time.Duration {
			j.start(flink, withHA...)
			j.waitLinked()
			gap := j.gapDuring(func() {
				j.edit("{restartNonce: 1}")
				j.waitCounting("JobRunning")
			})
			s.Kubectl("delete", j.kind, j.name, "--cascade=foreground")
			return gap
		}
		ofHandover := gapOf(job{s, v1beta1.KindBlueGreen, "colours"})
		ofUpgrade := gapOf(job{s, v1beta1.KindDeployment, "plain"})
		s.T.Logf("the output paused for %s in a handover, and for %s in an upgrade: %.0f%%",
			ofHandover, ofUpgrade, 100*ofHandover.Seconds()/ofUpgrade.Seconds())
		assert.Less(s.T, ofHandover, ofUpgrade/3)
	})
}

func TestSlowAJobMovesToGreenAndBack(t *testing.T) {
	harness.Alone(t, harness.Full).OnFlink(harness.Flink2, func(s *harness.Scenario, flink harness.Flink) {
		t := s.T
		count := job{s, v1beta1.KindBlueGreen, "count"}
		// One version has high availability and the default scheduler, and the other has neither.
		settings := withHA
		if flink == harness.Flink2 {
			settings = []string{"jobmanager.scheduler: adaptive"}
		}
		count.start(flink, settings...)
		first := count.jobID()

		t.Log("a bad image")
		count.edit(`{image: "sluice.test/absent:1"}`)
		s.WaitReason(count.kind, count.name, "ImagePullFailed")

		t.Log("a main() that throws")
		count.edit(fmt.Sprintf("{image: %q, job: {entryClass: sluice.test.Throw}}", flink.Image()))
		assert.Contains(t, count.waitCounting("TransitionAborted").Message, "main was told to throw")
		require.Equal(t, first, count.jobID(), "blue was never stopped")

		t.Log("an edit in mid-move, and a leader that is killed")
		count.edit("{restartNonce: 1, job: {entryClass: sluice.test.Count}}")
		s.WaitReason(v1beta1.KindDeployment, "count-green", "JobManagerUnreachable")
		count.edit("{job: {parallelism: 2}}")
		count.waitStep(v1beta1.TransitionStopping, v1beta1.TransitionStarting) // The first may pass between two polls.
		require.True(t, s.KillLeader(t.Context()))
		s.Kubectl("wait", count.kind, count.name, "--for=condition=Ready", fmt.Sprint("--timeout=", harness.Timeout))
		count.waitCounting("JobRunning")
		count.requireOnly(v1beta1.Green)

		t.Log("tasks that throw before the first checkpoint")
		const args = "{job: {args: [--output, /state/out/count%s]}}"
		count.edit(fmt.Sprintf(args, ", --fail"))
		assert.Contains(t, count.waitCounting("TransitionAborted").Message, "the task was told to fail")
		count.requireOnly(v1beta1.Green)

		t.Log("back to blue, whose JobManager is replaced while it is held")
		s.Kubectl("patch", count.kind, count.name, "--type=merge", "--patch",
			"spec: {configuration: {kubernetes.operator.bluegreen.promotion: manual}, template: {spec: "+
				fmt.Sprintf(args, ", --release")+"}}")
		s.WaitReason(count.kind, count.name, "AwaitingPromotion")
		s.Kubectl("delete", "pods", "--selector", "app=count-blue,component=jobmanager", "--timeout=20s")
		generation := s.Kubectl("get", count.kind, count.name, "--output=jsonpath={.metadata.generation}")
		s.Kubectl("annotate", count.kind, count.name, v1beta1.AnnotationPromote+"="+generation)
		count.waitCounting("JobRunning")
		count.requireOnly(v1beta1.Blue)
	})
}
