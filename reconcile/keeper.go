package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
)

// A keeper is an empty ConfigMap that nothing owns, and the second owner of a JobManager Deployment. Without it,
// deleting a FlinkDeployment in the foreground would take the JobManager before its jobs could save their state.
const componentKeeper = "keeper"

func keeperName(cluster metav1.Object) string {
	return fmt.Sprintf("%s-keeper-%.8s", cluster.GetName(), cluster.GetUID())
}

func (e *engine) applyKeeper(ctx context.Context, s *subject) (metav1.OwnerReference, error) {
	keeper := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
		Name: keeperName(s.Meta), Namespace: s.Meta.Namespace,
		// Not the native type: the Apache operator takes whatever has that for high-availability data, and deletes it.
		Labels: map[string]string{flink.LabelApp: s.Meta.Name, flink.LabelType: flink.LabelTypeStandalone, flink.LabelComponent: componentKeeper},
	}}
	keeper.SetGroupVersionKind(kindConfigMap)
	uid, err := e.apply(ctx, keeper)
	return metav1.OwnerReference{APIVersion: "v1", Kind: kindConfigMap.Kind, Name: keeper.Name, UID: uid}, err
}

// addKeeper gives a Deployment that was taken over, or whose keeper was deleted, both of its owners.
func (e *engine) addKeeper(ctx context.Context, s *subject, jobManager *appsv1.Deployment) error {
	keeper, err := e.applyKeeper(ctx, s)
	if err != nil {
		return err
	}
	return ignoreStale(e.patchMetadata(ctx, jobManager, func(object client.Object) {
		owners := slices.DeleteFunc(object.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.Name == keeper.Name })
		if !ownedBy(jobManager, s.Meta.UID) {
			owners = append(owners, ownerReference(kindFlinkDeployment, s.Meta))
		}
		object.SetOwnerReferences(append(owners, keeper))
	}))
}

// dropKeepers deletes the keepers whose resource went without Sluice, as when its finalizer was removed by hand.
// The garbage collector then takes the cluster.
func (e *engine) dropKeepers(ctx context.Context, cluster types.NamespacedName) error {
	var configMaps metav1.PartialObjectMetadataList
	configMaps.SetGroupVersionKind(kindConfigMap.GroupVersion().WithKind("ConfigMapList"))
	if err := e.client.List(ctx, &configMaps, client.InNamespace(cluster.Namespace), client.MatchingLabels{flink.LabelApp: cluster.Name, flink.LabelComponent: componentKeeper}); err != nil {
		return err
	}
	if len(configMaps.Items) == 0 {
		return nil
	}
	var resource v1beta1.FlinkDeployment
	if err := e.live.Get(ctx, cluster, &resource); client.IgnoreNotFound(err) != nil {
		return err
	}
	var failures []error
	for _, keeper := range configMaps.Items {
		if keeper.Name != keeperName(&resource) && strings.HasPrefix(keeper.Name, cluster.Name+"-keeper-") {
			failures = append(failures, e.deleteExactly(ctx, metadataOf(kindConfigMap, keeper.ObjectMeta)))
		}
	}
	return errors.Join(failures...)
}
