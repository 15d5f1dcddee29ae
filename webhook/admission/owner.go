package admission

import (
	"context"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/webhook/rules"
)

var podKind = corev1.SchemeGroupVersion.WithKind("Pod")

func ownerFound(apiVersion, kind, name string, uid types.UID) rules.Owner {
	reference := metav1.OwnerReference{APIVersion: apiVersion, Kind: kind, Name: name, UID: uid}
	return rules.Owner{State: rules.OwnerFound, Reference: reference}
}

// ownerNotFound returns the state ifNo if the API server said no, and OwnerLookupFailed if it did not answer.
func ownerNotFound(answer rules.Tristate, ifNo rules.OwnerState) rules.Owner {
	if answer == rules.No {
		return rules.Owner{State: ifNo}
	}
	return rules.Owner{State: rules.OwnerLookupFailed}
}

// NamedOwner implements Source. It checks the user's permission first, so that a user who may not read the object
// does not learn whether it exists.
func (c *ClusterSource) NamedOwner(
	ctx context.Context, kind schema.GroupKind, key types.NamespacedName, user User,
) rules.Owner {
	mapping, err := c.client.RESTMapper().RESTMapping(kind)
	if err != nil {
		log.FromContext(ctx).Error(err, "an owner kind is not served")
		return rules.Owner{State: rules.OwnerLookupFailed}
	}
	allowed := c.may(ctx, user, authorizationv1.ResourceAttributes{
		Verb:      "get",
		Group:     kind.Group,
		Resource:  mapping.Resource.Resource,
		Namespace: key.Namespace,
		Name:      key.Name,
	})
	if allowed != rules.Yes {
		return ownerNotFound(allowed, rules.OwnerUnreadable)
	}
	owner, exists := c.getMetadata(ctx, mapping.GroupVersionKind, key)
	if exists != rules.Yes {
		return ownerNotFound(exists, rules.OwnerAbsent)
	}
	return ownerFound(mapping.GroupVersionKind.GroupVersion().String(), kind.Kind, key.Name, owner.UID)
}

// Launcher implements Source.
func (c *ClusterSource) Launcher(ctx context.Context, namespace string, user User) rules.Owner {
	pod, exists := c.requestingPod(ctx, namespace, user)
	if exists != rules.Yes {
		return ownerNotFound(exists, rules.OwnerNoLauncher)
	}
	job := metav1.GetControllerOf(pod)
	if job != nil && job.Kind == "Job" && job.APIVersion == batchv1.SchemeGroupVersion.String() {
		return ownerFound(job.APIVersion, job.Kind, job.Name, job.UID)
	}
	return ownerFound(podKind.Version, podKind.Kind, pod.Name, pod.UID)
}

// requestingPod finds the pod to which the user's token is bound. A pod in another namespace does not count, because
// the garbage collector would at once delete an object that it owns.
func (c *ClusterSource) requestingPod(
	ctx context.Context, namespace string, user User,
) (*metav1.PartialObjectMetadata, rules.Tristate) {
	names := user.Extra["authentication.kubernetes.io/pod-name"]
	uids := user.Extra["authentication.kubernetes.io/pod-uid"]
	if !strings.HasPrefix(user.Username, serviceAccountPrefix+namespace+":") || len(names) != 1 || len(uids) != 1 {
		return nil, rules.No
	}
	pod, exists := c.getMetadata(ctx, podKind, types.NamespacedName{Namespace: namespace, Name: names[0]})
	if exists == rules.Yes && string(pod.UID) != uids[0] {
		return nil, rules.No
	}
	return pod, exists
}

// HAOwner returns the owner for an HA ConfigMap of a cluster that Flink's own client launched with the owner
// annotation. That is the owner of the cluster's Deployment. If the Deployment is gone and a terminating JobManager
// creates the ConfigMap again, it is that pod. The HA data of any other cluster must outlive its Deployment, and gets
// no owner.
func (c *ClusterSource) HAOwner(ctx context.Context, cluster types.NamespacedName, user User) rules.Owner {
	deployment, exists := c.getMetadata(ctx, kube.Deployment, cluster)
	switch {
	case exists == rules.Yes && launchedWithOwner(deployment) && len(deployment.OwnerReferences) > 0:
		owner := deployment.OwnerReferences[0]
		return ownerFound(owner.APIVersion, owner.Kind, owner.Name, owner.UID)
	case exists == rules.No:
		pod, podExists := c.requestingPod(ctx, cluster.Namespace, user)
		if podExists == rules.Yes && launchedWithOwner(pod) {
			return ownerFound(podKind.Version, podKind.Kind, pod.Name, pod.UID)
		}
	}
	return rules.Owner{}
}

// launchedWithOwner reports whether an object has the owner annotation, and was not created by an operator.
func launchedWithOwner(object *metav1.PartialObjectMetadata) bool {
	_, byOperator := object.Annotations[v1beta1.AnnotationGeneration]
	return object.Annotations[v1beta1.AnnotationOwner] != "" && !byOperator
}
