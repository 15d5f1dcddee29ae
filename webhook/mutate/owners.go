package mutate

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// setOwnership gives a new object its owner: the one that the owner annotation names, or else a session job's cluster.
//
// It adds references only on create, and leaves blockOwnerDeletion unset. Where the API server enforces permissions
// on owner references, anything more would demand extra rights of the requester.
func setOwnership(object v1beta1.Object, in rules.Input, trackedByArgoCD bool) {
	creating := in.Old == nil // Otherwise, this update removes the canary label.
	hasNamedOwner := creating && in.Facts.Owner.State == rules.OwnerFound
	if hasNamedOwner {
		addOwner(object, in.Facts.Owner.Reference)
	}
	job, isJob := object.(*v1beta1.FlinkSessionJob)
	if !isJob || in.Facts.Target.Exists != rules.Yes {
		return
	}
	cluster := clusterReference(in.Facts.Target.Object.GetName(), in.Facts.Target.Object.GetUID())
	isCluster := refersTo(cluster)
	if cluster.UID == "" || hasNamedOwner && isCluster(in.Facts.Owner.Reference) {
		return
	}

	// A job that is to be deleted with its cluster gets an owner reference if it can, and otherwise an annotation that
	// makes Sluice delete it. Argo CD does not prune an object that has an owner, and a second owner would keep a job
	// alive after its controller is gone.
	cascades := !hasNamedOwner && job.Annotations[v1beta1.AnnotationCascade] != "false"
	controller := metav1.GetControllerOf(job)
	hasOtherController := controller != nil && !isCluster(*controller)
	if cascades && creating && !trackedByArgoCD && !hasOtherController {
		addOwner(job, cluster)
		return
	}
	if creating {
		// An exported manifest may bring a reference to the cluster, or to an earlier one of that name.
		job.OwnerReferences = slices.DeleteFunc(job.OwnerReferences, func(owner metav1.OwnerReference) bool {
			return isCluster(owner) && (hasNamedOwner || owner.UID != cluster.UID)
		})
	}
	if cascades {
		metav1.SetMetaDataAnnotation(&job.ObjectMeta, v1beta1.AnnotationCascadeFrom, string(cluster.UID))
	} else {
		delete(job.Annotations, v1beta1.AnnotationCascadeFrom)
	}
}

// addOwner adds a reference, or updates the UID of one to the same name. An exported manifest has an outdated UID,
// for which the garbage collector would delete the new object at once.
func addOwner(object metav1.Object, owner metav1.OwnerReference) {
	owners := object.GetOwnerReferences()
	if i := slices.IndexFunc(owners, refersTo(owner)); i >= 0 {
		owners[i].UID = owner.UID
	} else {
		owners = append(owners, owner)
	}
	object.SetOwnerReferences(owners)
}

// refersTo returns a test for references to an object of the same kind and name, whatever its UID.
func refersTo(a metav1.OwnerReference) func(metav1.OwnerReference) bool {
	return func(b metav1.OwnerReference) bool {
		return a.APIVersion == b.APIVersion && a.Kind == b.Kind && a.Name == b.Name
	}
}

// keepOwnership restores the references and the cascade annotation that `kubectl replace` drops. The webhook is not
// called for an update of the references alone, so a reference that the garbage collector removes stays removed.
func keepOwnership(object, old v1beta1.Object) {
	annotations := object.GetAnnotations()
	owners := slices.Clone(old.GetOwnerReferences())
	cascadeFrom := old.GetAnnotations()[v1beta1.AnnotationCascadeFrom]
	job, isJob := old.(*v1beta1.FlinkSessionJob)
	optsOut := isJob &&
		annotations[v1beta1.AnnotationCascade] == "false" && job.Annotations[v1beta1.AnnotationCascade] != "false"
	if optsOut {
		owners = slices.DeleteFunc(owners, refersTo(clusterReference(job.Spec.DeploymentName, "")))
	} else if cascadeFrom != "" && annotations[v1beta1.AnnotationCascadeFrom] == "" {
		object.SetAnnotations(labels.Merge(annotations, labels.Set{v1beta1.AnnotationCascadeFrom: cascadeFrom}))
	}
	// Sluice's cascade controller replaces a reference with the annotation in one update. That must not be undone.
	owners = slices.DeleteFunc(owners, func(owner metav1.OwnerReference) bool {
		return string(owner.UID) == object.GetAnnotations()[v1beta1.AnnotationCascadeFrom]
	})
	if len(object.GetOwnerReferences()) == 0 && len(owners) > 0 && old.GetDeletionTimestamp() == nil {
		object.SetOwnerReferences(owners)
	}
}

func clusterReference(name string, uid types.UID) metav1.OwnerReference {
	return metav1.OwnerReference{
		APIVersion: v1beta1.GroupVersion.String(),
		Kind:       v1beta1.KindDeployment,
		Name:       name,
		UID:        uid,
	}
}
