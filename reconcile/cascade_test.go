package reconcile

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/internal/testenv"
	"github.com/sluice-operator/sluice/reconcile/env"
)

func TestTheCascadeDeletesNothingWithoutTheLease(t *testing.T) {
	api := testenv.New(t, testenv.CRDs)
	mgr, err := manager.New(api.Config, manager.Options{
		Scheme: api.Client.Scheme(), Logger: logr.Discard(), Metrics: server.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: ptr.To(true)},
	})
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	require.NoError(t, kube.IndexSessionJobs(ctx, mgr.GetFieldIndexer()))
	var leads atomic.Bool
	var attempts atomic.Int64
	require.NoError(t, AddCascade(mgr, env.Options{IsLeader: func() bool {
		attempts.Add(1)
		return leads.Load()
	}}))

	namespace := api.Namespace(t)
	cluster := &v1beta1.FlinkDeployment{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "shared"}}
	cluster.Finalizers = []string{"example.com/hold"}
	require.NoError(t, api.Client.Create(ctx, cluster))
	job := &v1beta1.FlinkSessionJob{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "orders"}}
	job.Spec.DeploymentName = cluster.Name
	job.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(cluster, kube.FlinkDeployment)}
	require.NoError(t, api.Client.Create(ctx, job))
	require.NoError(t, api.Client.Delete(ctx, cluster))

	stopped := make(chan error)
	go func() { stopped <- mgr.Start(ctx) }()
	defer func() {
		stop()
		assert.NoError(t, <-stopped)
	}()
	isGone := func() bool {
		return apierrors.IsNotFound(api.Client.Get(ctx, client.ObjectKeyFromObject(job), &v1beta1.FlinkSessionJob{}))
	}
	require.Eventually(t, func() bool { return attempts.Load() > 1 }, testenv.Patience, testenv.Poll, "it tries again")
	require.False(t, isGone())

	leads.Store(true)
	require.Eventually(t, isGone, testenv.Patience, testenv.Poll)
}
