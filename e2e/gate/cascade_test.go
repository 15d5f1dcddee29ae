// Package gate tests gate-only mode, where no JVM starts: the scenarios play the Apache operator's part.
package gate

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/e2e/harness"
)

const apacheFinalizer = "flinkdeployments.flink.apache.org/finalizer"

// applyCluster applies a session cluster and its jobs.
func applyCluster(s *harness.Scenario, name string, jobs ...string) {
	s.T.Helper()
	manifests := []string{harness.SessionCluster(name, harness.Flink1)}
	for _, job := range jobs {
		manifests = append(manifests, harness.SessionJob(job, name, harness.UnlistedJar))
	}
	s.Apply(strings.Join(manifests, "---"))
}

func annotated(manifest, annotation string) string {
	return strings.Replace(manifest, "metadata:\n", "metadata:\n  annotations: {"+annotation+"}\n", 1)
}

func addApacheFinalizer(s *harness.Scenario, cluster string) {
	s.T.Helper()
	patch := fmt.Sprintf(`--patch={"metadata": {"finalizers": [%q]}}`, apacheFinalizer)
	s.Kubectl("patch", "flinkdeployment", cluster, "--type=merge", patch)
}

// removeApacheFinalizer removes the Apache operator's finalizer, and leaves the garbage collector's.
func removeApacheFinalizer(s *harness.Scenario, name string) {
	s.T.Helper()
	s.Eventually("the finalizer is removed", func(c *assert.CollectT) {
		var cluster v1beta1.FlinkDeployment
		require.NoError(c, s.TryGet(name, &cluster))
		before := client.MergeFromWithOptions(cluster.DeepCopy(), client.MergeFromWithOptimisticLock{})
		require.True(c, controllerutil.RemoveFinalizer(&cluster, apacheFinalizer))
		require.NoError(c, s.Client.Patch(s.T.Context(), &cluster, before))
	})
}

func requireAlive(s *harness.Scenario, name string) v1beta1.FlinkSessionJob {
	s.T.Helper()
	var job v1beta1.FlinkSessionJob
	s.Get(name, &job)
	require.Nil(s.T, job.DeletionTimestamp, "%s is being deleted", name)
	return job
}

func TestDeletingAClusterDeletesItsJobs(t *testing.T) {
	gate := harness.Start(t, harness.Gate)
	for _, mode := range []string{"background", "foreground"} {
		for _, held := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, held %t", mode, held), func(t *testing.T) {
				t.Parallel()
				s := gate.Sub(t)
				applyCluster(s, "shared", "orders", "payments")
				applyMarked(s, "tracked", "shared")
				applyCluster(s, "other", "bystander")
				s.Apply(annotated(harness.SessionJob("spared", "shared", harness.UnlistedJar), `sluice.dev/cascade: "false"`))
				if held {
					addApacheFinalizer(s, "shared")
				}

				s.Kubectl("delete", "flinkdeployment", "shared", "--cascade="+mode, "--wait=false")
				s.WaitGone("orders", &v1beta1.FlinkSessionJob{})
				s.WaitGone("payments", &v1beta1.FlinkSessionJob{})
				s.WaitGone("tracked", &v1beta1.FlinkSessionJob{})
				if held {
					removeApacheFinalizer(s, "shared")
				}
				s.WaitGone("shared", &v1beta1.FlinkDeployment{})
				requireAlive(s, "bystander")
				requireAlive(s, "spared")
			})
		}
	}
}

func TestOrphaningKeepsTheJobs(t *testing.T) {
	gate := harness.Start(t, harness.Gate)
	for _, held := range []bool{false, true} {
		t.Run(fmt.Sprintf("held %t", held), func(t *testing.T) {
			t.Parallel()
			s := gate.Sub(t)
			applyCluster(s, "shared", "orders")
			require.Len(t, requireAlive(s, "orders").OwnerReferences, 1)
			applyMarked(s, "tracked", "shared")
			if held {
				addApacheFinalizer(s, "shared")
			}

			s.Kubectl("delete", "flinkdeployment", "shared", "--cascade=orphan", "--wait=false")
			var job v1beta1.FlinkSessionJob
			s.Wait("orders", &job, "has no owner", func() bool { return len(job.OwnerReferences) == 0 })

			awaitSpared(s, "tracked")
			awaitCascade(s)

			if held {
				removeApacheFinalizer(s, "shared")
			}
			s.WaitGone("shared", &v1beta1.FlinkDeployment{})
			assert.Empty(t, requireAlive(s, "orders").OwnerReferences)
		})
	}
}

// applyMarked applies a job as Argo CD does, and waits until it would go with its cluster.
func applyMarked(s *harness.Scenario, name, cluster string) {
	s.T.Helper()
	s.Apply(annotated(harness.SessionJob(name, cluster, harness.UnlistedJar),
		fmt.Sprintf(`argocd.argoproj.io/tracking-id: "shop:flink.apache.org/FlinkSessionJob:%s/%s"`, s.Namespace, name)))
	awaitMark(s, name)
}

func awaitMark(s *harness.Scenario, name string) {
	s.T.Helper()
	var job v1beta1.FlinkSessionJob
	s.Wait(name, &job, "has the mark", func() bool { return job.Annotations[v1beta1.AnnotationCascadeWitness] != "" })
	require.Empty(s.T, job.OwnerReferences)
}

func awaitSpared(s *harness.Scenario, name string) {
	s.T.Helper()
	var job v1beta1.FlinkSessionJob
	s.Wait(name, &job, "is spared", func() bool { return job.Annotations[v1beta1.AnnotationCascade] == "false" })
	require.Nil(s.T, job.DeletionTimestamp)
}

// awaitCascade returns once Sluice and the garbage collector have acted on a later deletion, and so have had
// their chance to act on the earlier ones.
func awaitCascade(s *harness.Scenario) {
	s.T.Helper()
	applyCluster(s, "later", "marker")
	addApacheFinalizer(s, "later")
	s.Kubectl("delete", "flinkdeployment", "later", "--wait=false")
	s.WaitGone("marker", &v1beta1.FlinkSessionJob{})
	removeApacheFinalizer(s, "later")
}

func TestAPausedClusterKeepsItsJobs(t *testing.T) {
	gate := harness.Start(t, harness.Gate)
	for _, mode := range []string{"background", "foreground"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			s := gate.Sub(t)
			applyCluster(s, "shared", "orders")
			addApacheFinalizer(s, "shared")
			s.Kubectl("annotate", "flinkdeployment", "shared", v1beta1.AnnotationPaused+"=true")
			awaitMark(s, "orders")

			s.Kubectl("delete", "flinkdeployment", "shared", "--cascade="+mode, "--wait=false")
			awaitCascade(s)
			requireAlive(s, "orders")

			s.Kubectl("annotate", "flinkdeployment", "shared", v1beta1.AnnotationPaused+"-")
			s.WaitGone("orders", &v1beta1.FlinkSessionJob{})
			removeApacheFinalizer(s, "shared")
		})
	}
}
