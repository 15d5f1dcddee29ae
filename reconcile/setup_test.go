package reconcile

import (
	"context"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/yaml"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/testenv"
	"github.com/sluice-operator/sluice/reconcile/env"
	"github.com/sluice-operator/sluice/webhook/admission"
)

const suspendedApplication = `
metadata: {name: orders}
spec:
  image: registry.example.com/flink:1
  flinkVersion: v2_1
  jobManager: {resource: {memory: 1024m}}
  taskManager: {resource: {memory: 2048m}}
  job: {jarURI: "local:///orders.jar", upgradeMode: savepoint, state: suspended}
  flinkConfiguration:
    execution.checkpointing.interval: 2s
    execution.checkpointing.dir: s3://state/checkpoints
    execution.checkpointing.savepoint-dir: s3://state/savepoints
    kubernetes.operator.savepoint.dispose-on-delete: "true"
`

func TestTheSnapshotControllersOnARealAPIServer(t *testing.T) {
	api := testenv.New(t, testenv.CRDs)
	mgr, err := manager.New(api.Config, manager.Options{
		Scheme: api.Client.Scheme(), Logger: logr.Discard(), Metrics: server.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: ptr.To(true)},
	})
	require.NoError(t, err)
	require.NoError(t, Add(mgr, env.Options{Validator: admission.Validator{Source: (&admission.FileSet{}).SourceFor("")}}))
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- mgr.Start(ctx) }()
	defer func() {
		stop()
		assert.NoError(t, <-stopped)
	}()

	job := &v1beta1.FlinkDeployment{}
	require.NoError(t, yaml.Unmarshal([]byte(suspendedApplication), job))
	job.Namespace = api.Namespace(t)
	require.NoError(t, api.Client.Create(ctx, job))
	var snapshots v1beta1.FlinkStateSnapshotList
	await := func(what string, holds func() bool) {
		require.Eventually(t, func() bool {
			snapshots = v1beta1.FlinkStateSnapshotList{}
			return api.Client.Get(ctx, client.ObjectKeyFromObject(job), job) == nil &&
				api.Client.List(ctx, &snapshots) == nil && holds()
		}, testenv.Patience, testenv.Poll, what)
	}
	stopAt := func(path string) {
		patch := `{"status": {"sluice": {"restore": {"source": "Savepoint", "jobId": "0123", "path": "` + path + `"}}}}`
		require.NoError(t, api.Client.Status().Patch(ctx, job, client.RawPatch(types.MergePatchType, []byte(patch))))
		await("the savepoint is registered", func() bool { return job.Status.Sluice.Snapshots.LastStopSavepoint == path })
	}

	await("the job is suspended", func() bool { return job.Status.LifecycleState == v1beta1.LifecycleSuspended })
	stopAt("s3://state/savepoints/one")
	await("its snapshot is complete", func() bool {
		return len(snapshots.Items) == 1 && snapshots.Items[0].Labels["snapshot.state"] == "COMPLETED"
	})
	first := snapshots.Items[0].DeepCopy()
	assert.Equal(t, "s3://state/savepoints/one", first.Status.Path)

	require.NoError(t, api.Client.Delete(ctx, first))
	await("its deletion waits", func() bool { return len(snapshots.Items) == 1 && snapshots.Items[0].Status.Error != "" })
	assert.Contains(t, snapshots.Items[0].Status.Error, "RestorePointInUse")

	stopAt("s3://state/savepoints/two")
	await("only the next one is left", func() bool {
		return len(snapshots.Items) == 1 && snapshots.Items[0].Name != first.Name
	})
}
