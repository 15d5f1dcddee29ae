package reconcile

import (
	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/reconcile/controller"
	"github.com/sluice-operator/sluice/reconcile/controller/autoscale"
	"github.com/sluice-operator/sluice/reconcile/controller/bluegreen"
	"github.com/sluice-operator/sluice/reconcile/controller/cleanup"
	"github.com/sluice-operator/sluice/reconcile/controller/health"
	"github.com/sluice-operator/sluice/reconcile/controller/preflight"
	"github.com/sluice-operator/sluice/reconcile/controller/schedule"
	"github.com/sluice-operator/sluice/reconcile/controller/script"
	"github.com/sluice-operator/sluice/reconcile/controller/snapshot"
	"github.com/sluice-operator/sluice/reconcile/controller/storage"
	"github.com/sluice-operator/sluice/reconcile/controller/workload"
	"github.com/sluice-operator/sluice/reconcile/env"
	"github.com/sluice-operator/sluice/reconcile/observe"
	"github.com/sluice-operator/sluice/reconcile/status"
)

// Controllers returns the controllers of full mode. Add adds two more: the cascade, which gate-only mode runs too,
// and the one that moves resources between shards.
func Controllers(e *env.Env) []controller.Controller[controller.Request] {
	shared := controller.Shared{Env: e, Observer: observe.New(e), Status: status.Writer{Env: e}}
	return []controller.Controller[controller.Request]{
		snapshot.New(shared),
		schedule.New(shared, v1beta1.KindDeployment),
		workload.New(shared, v1beta1.KindDeployment),
		health.New(shared, v1beta1.KindDeployment),
		schedule.New(shared, v1beta1.KindSessionJob),
		workload.New(shared, v1beta1.KindSessionJob),
		health.New(shared, v1beta1.KindSessionJob),
		autoscale.New(shared, v1beta1.KindDeployment),
		autoscale.New(shared, v1beta1.KindSessionJob),
		storage.New(shared),
		preflight.New(shared),
		cleanup.New(e),
		bluegreen.New(shared),
		script.New(shared, v1beta1.KindDeployment),
		script.New(shared, v1beta1.KindSessionJob),
		script.New(shared, v1beta1.KindBlueGreen),
	}
}
