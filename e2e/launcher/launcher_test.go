// Package launcher tests that what a CronJob's pod launches goes away with its Job.
package launcher

import (
	"fmt"
	"strings"
	"testing"
	"text/template"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/e2e/harness"
)

const runApplication = `flink %s --target kubernetes-application \
  -Dkubernetes.jobmanager.annotations=sluice.dev/owner:launcher \
  -Dkubernetes.cluster-id=$NAME -Dkubernetes.namespace=$NAMESPACE -Dkubernetes.service-account=flink \
  -Dkubernetes.container.image.ref=%s \
  -Dkubernetes.jobmanager.cpu.amount=0.1 -Djobmanager.memory.process.size=768m \
  -Dkubernetes.taskmanager.cpu.amount=0.1 -Dtaskmanager.memory.process.size=1024m \
  -Dhigh-availability.type=kubernetes -Dhigh-availability.storageDir=file:///tmp/ha \
  %s`

const applyDeployment = `kubectl apply --filename - <<END
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: $NAME
  annotations: {sluice.dev/owner: launcher}
spec:
  image: %s
  flinkVersion: %s
  flinkConfiguration:
    high-availability.type: kubernetes
    high-availability.storageDir: file:///state/ha
    state.checkpoints.dir: file:///state/checkpoints
    state.savepoints.dir: file:///state/savepoints
  jobManager: {resource: {cpu: 0.1, memory: 768m}}
  taskManager: {resource: {cpu: 0.1, memory: 1024m}}
  podTemplate:
    spec:
      containers: [{name: flink-main-container, volumeMounts: [{name: state, mountPath: /state}]}]
      volumes: [{name: state, hostPath: {path: %q}}]
  job: {jarURI: %q}
END`

func TestSlowClusterFromFlinksClient(t *testing.T) {
	t.Parallel()
	harness.Start(t, harness.Full).OnFlink(harness.Flink1, func(s *harness.Scenario, flink harness.Flink) {
		script := fmt.Sprintf(runApplication, flink.RunApplication(), flink.Image(), harness.JobsJar)
		replaceThenDelete(s, flink.Image(), script)
	})
}

func TestSlowAppliedFlinkDeployment(t *testing.T) {
	t.Parallel()
	harness.Start(t, harness.Full).OnFlink(harness.Flink2, func(s *harness.Scenario, flink harness.Flink) {
		script := fmt.Sprintf(applyDeployment, flink.Image(), flink.Version(), s.HostPath(), harness.JobsJar)
		replaceThenDelete(s, harness.KubectlImage, script)
	})
}

// replaceThenDelete runs a CronJob twice. The script launches a cluster named $NAME, which is its Job's name.
func replaceThenDelete(s *harness.Scenario, image, script string) {
	var manifest strings.Builder
	cronJob := template.Must(template.ParseFiles("testdata/cronjob.yaml"))
	require.NoError(s.T, cronJob.Execute(&manifest, struct{ Image, Script string }{image, script}))
	s.Apply(manifest.String())

	now := time.Now().UTC().Truncate(time.Minute)
	first := runOnce(s, now.Add(-20*time.Minute))
	waitUntilRunning(s, first)

	second := runOnce(s, now.Add(-10*time.Minute))
	waitUntilRunning(s, second)
	waitUntilNothingIsLeft(s, first)

	s.Kubectl("delete", "job", second)
	waitUntilNothingIsLeft(s, second)
}

// runOnce has the CronJob's controller catch up on a run that it believes it missed, and returns the Job's name.
func runOnce(s *harness.Scenario, due time.Time) string {
	s.T.Helper()
	patch := func(args ...string) {
		s.Kubectl(append([]string{"patch", "cronjob", "nightly", "--type=merge"}, args...)...)
	}
	patch(fmt.Sprintf(`--patch={"spec": {"suspend": true, "schedule": "%d %d * * *"}}`, due.Minute(), due.Hour()))
	lastRun := due.Add(-time.Minute).Format(time.RFC3339)
	patch(fmt.Sprintf(`--patch={"status": {"lastScheduleTime": %q}}`, lastRun), "--subresource=status")
	patch(`--patch={"spec": {"suspend": false}}`)

	name := fmt.Sprint("nightly-", due.Unix()/60)
	var cronJob batchv1.CronJob
	s.Wait("nightly", &cronJob, "runs only "+name, func() bool {
		return len(cronJob.Status.Active) == 1 && cronJob.Status.Active[0].Name == name
	})
	return name
}

func waitUntilRunning(s *harness.Scenario, name string) {
	s.T.Helper()
	s.Eventually(name+" runs a task", func(c *assert.CollectT) {
		var overview struct {
			Jobs []struct{ Tasks struct{ Running int } }
		}
		require.NoError(c, s.TryFlinkREST(name, "/jobs/overview", &overview))
		require.Len(c, overview.Jobs, 1)
		assert.Positive(c, overview.Jobs[0].Tasks.Running)
	})
	s.Get(name+"-cluster-config-map", &corev1.ConfigMap{})
}

// waitUntilNothingIsLeft looks for pods first: a JobManager that is still stopping may put a ConfigMap back.
func waitUntilNothingIsLeft(s *harness.Scenario, name string) {
	s.T.Helper()
	s.Eventually("nothing of "+name+" is left", func(c *assert.CollectT) {
		for _, list := range []client.ObjectList{
			&corev1.PodList{}, &batchv1.JobList{}, &v1beta1.FlinkDeploymentList{},
			&appsv1.DeploymentList{}, &corev1.ServiceList{}, &corev1.ConfigMapList{},
		} {
			require.NoError(c, s.TryList(list, ""))
			require.NoError(c, meta.EachListItem(list, func(object runtime.Object) error {
				assert.NotContains(c, object.(client.Object).GetName(), name, "%T", object)
				return nil
			}))
		}
	})
}
