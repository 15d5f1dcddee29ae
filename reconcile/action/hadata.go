package action

import (
	"context"
	"errors"
	"maps"

	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/reconcile/observe"
)

// deleteHA deletes the high-availability ConfigMaps that the decision saw, and no later ones.
func (x *execution) deleteHA(ctx context.Context) error {
	var failures []error
	for _, configMap := range x.objects.HAConfigMaps {
		failures = append(failures, kube.Delete(ctx, x.Client, &configMap))
	}
	return errors.Join(failures...)
}

// dropJobGraphs removes the old program from the high-availability ConfigMaps, and leaves the checkpoints.
func (x *execution) dropJobGraphs(ctx context.Context) error {
	var failures []error
	for _, configMap := range x.objects.HAConfigMaps {
		stripped := configMap.DeepCopy()
		maps.DeleteFunc(stripped.Data, func(key, _ string) bool { return observe.IsJobGraph(key) })
		if len(stripped.Data) < len(configMap.Data) {
			failures = append(failures, kube.IgnoreStale(x.Client.Update(ctx, stripped)))
		}
	}
	return errors.Join(failures...)
}
