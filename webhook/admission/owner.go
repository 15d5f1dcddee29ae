package admission

import (
	"context"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/webhook/rules"
)

var podKind = corev1.SchemeGroupVersion.WithKind("Pod")

func found(apiVersion, kind, name string, uid types.UID) rules.Owner {
	return rules.Owner{State: rules.OwnerFound, Reference: metav1.OwnerReference{APIVersion: apiVersion, Kind: kind, Name: name, UID: uid}}
}

// NamedOwner asks for the requester's right first, so that the answer does not tell them what exists.
func (c *ClusterSource) NamedOwner(ctx context.Context, kind schema.GroupKind, key types.NamespacedName, requester authenticationv1.UserInfo) rules.Owner {
	mapping, err := c.client.RESTMapper().RESTMapping(kind)
	if err != nil {
		log.FromContext(ctx).Error(err, "an owner kind is not served")
		return rules.Owner{State: rules.OwnerLookupFailed}
	}
	switch c.may(ctx, requester, authorizationv1.ResourceAttributes{
		Namespace: key.Namespace, Name: key.Name, Verb: "get", Group: kind.Group, Resource: mapping.Resource.Resource,
	}) {
	case rules.No:
		return rules.Owner{State: rules.OwnerUnreadable}
	case rules.Unknown:
		return rules.Owner{State: rules.OwnerLookupFailed}
	case rules.Yes:
	}
	switch owner, exists := c.metadata(ctx, mapping.GroupVersionKind, key); exists {
	case rules.Yes:
		return found(mapping.GroupVersionKind.GroupVersion().String(), kind.Kind, key.Name, owner.UID)
	case rules.No:
		return rules.Owner{State: rules.OwnerAbsent}
	default:
		return rules.Owner{State: rules.OwnerLookupFailed}
	}
}

// Launcher returns the Job of the requesting pod, else that pod.
func (c *ClusterSource) Launcher(ctx context.Context, namespace string, requester authenticationv1.UserInfo) rules.Owner {
	pod, exists := c.requestingPod(ctx, namespace, requester)
	switch exists {
	case rules.No:
		return rules.Owner{State: rules.OwnerNoLauncher}
	case rules.Unknown:
		return rules.Owner{State: rules.OwnerLookupFailed}
	case rules.Yes:
	}
	if job := metav1.GetControllerOf(pod); job != nil && job.Kind == "Job" && job.APIVersion == batchv1.SchemeGroupVersion.String() {
		return found(job.APIVersion, job.Kind, job.Name, job.UID)
	}
	return found(podKind.Version, podKind.Kind, pod.Name, pod.UID)
}

// requestingPod finds the pod that the requester's token is bound to. An owner in another namespace would get the
// object deleted at once, so a pod there is none.
func (c *ClusterSource) requestingPod(ctx context.Context, namespace string, requester authenticationv1.UserInfo) (*metav1.PartialObjectMetadata, rules.Tristate) {
	names, uids := requester.Extra["authentication.kubernetes.io/pod-name"], requester.Extra["authentication.kubernetes.io/pod-uid"]
	if !strings.HasPrefix(requester.Username, serviceAccountPrefix+namespace+":") || len(names) != 1 || len(uids) != 1 {
		return nil, rules.No
	}
	pod, exists := c.metadata(ctx, podKind, types.NamespacedName{Namespace: namespace, Name: names[0]})
	if exists == rules.Yes && string(pod.UID) != uids[0] {
		return nil, rules.No
	}
	return pod, exists
}

// HAOwner returns the owner for an HA ConfigMap of a cluster that Flink's own client launched with the owner
// annotation: that of its Deployment, or, when a dying JobManager creates the ConfigMap again, that pod. Any other
// cluster's HA data must outlive its Deployment, and gets none.
func (c *ClusterSource) HAOwner(ctx context.Context, cluster types.NamespacedName, requester authenticationv1.UserInfo) rules.Owner {
	launched := func(object metav1.Object) bool {
		_, managed := object.GetAnnotations()[v1beta1.AnnotationGeneration]
		return object.GetAnnotations()[v1beta1.AnnotationOwner] != "" && !managed
	}
	switch deployment, exists := c.metadata(ctx, appsv1.SchemeGroupVersion.WithKind("Deployment"), cluster); {
	case exists == rules.Yes && launched(deployment) && len(deployment.OwnerReferences) > 0:
		owner := deployment.OwnerReferences[0]
		return found(owner.APIVersion, owner.Kind, owner.Name, owner.UID)
	case exists == rules.No:
		if pod, exists := c.requestingPod(ctx, cluster.Namespace, requester); exists == rules.Yes && launched(pod) {
			return found(podKind.Version, podKind.Kind, pod.Name, pod.UID)
		}
	}
	return rules.Owner{}
}
