package mutate

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// References leave blockOwnerDeletion unset, and are added on create only: anything more demands extra rights of
// the requester where the API server enforces permissions on owner references.
func setOwnership(object v1beta1.Object, in rules.Input, trackedByArgoCD bool) {
	creating := in.Old == nil // Else a canary is losing its label.
	named := creating && in.Facts.Owner.State == rules.OwnerFound
	if named {
		addOwner(object, in.Facts.Owner.Reference)
	}
	job, isJob := object.(*v1beta1.FlinkSessionJob)
	if !isJob || in.Facts.Target.Exists != rules.Yes {
		return
	}
	cluster := clusterReference(in.Facts.Target.Object.GetName(), in.Facts.Target.Object.GetUID())
	if cluster.UID == "" || named && sameObject(in.Facts.Owner.Reference)(cluster) {
		return
	}
	cascades := !named && job.Annotations[v1beta1.AnnotationCascade] != "false"
	// Argo CD does not prune an owned object, and a second owner would keep the job alive past its controller.
	controller := metav1.GetControllerOf(job)
	marked := trackedByArgoCD || !creating || controller != nil && !sameObject(cluster)(*controller)
	if cascades && !marked {
		addOwner(job, cluster)
		return
	}
	if creating {
		job.OwnerReferences = slices.DeleteFunc(job.OwnerReferences, func(owner metav1.OwnerReference) bool {
			return sameObject(cluster)(owner) && (named || owner.UID != cluster.UID)
		})
	}
	if cascades {
		job.Annotations = with(job.Annotations, v1beta1.AnnotationCascadeFrom, string(cluster.UID))
	} else {
		delete(job.Annotations, v1beta1.AnnotationCascadeFrom)
	}
}

// addOwner also repairs the stale UID of an exported manifest, for which the garbage collector would delete the
// new object at once.
func addOwner(object metav1.Object, owner metav1.OwnerReference) {
	owners := object.GetOwnerReferences()
	if i := slices.IndexFunc(owners, sameObject(owner)); i >= 0 {
		owners[i].UID = owner.UID
	} else {
		owners = append(owners, owner)
	}
	object.SetOwnerReferences(owners)
}

func sameObject(a metav1.OwnerReference) func(metav1.OwnerReference) bool {
	return func(b metav1.OwnerReference) bool {
		return a.APIVersion == b.APIVersion && a.Kind == b.Kind && a.Name == b.Name
	}
}

// keepOwnership restores what `kubectl replace` drops. An update of the references alone never gets here, so what
// the garbage collector removes stays removed.
func keepOwnership(object, old v1beta1.Object) {
	annotations, owners := object.GetAnnotations(), slices.Clone(old.GetOwnerReferences())
	job, isJob := old.(*v1beta1.FlinkSessionJob)
	if isJob && annotations[v1beta1.AnnotationCascade] == "false" && job.Annotations[v1beta1.AnnotationCascade] != "false" {
		owners = slices.DeleteFunc(owners, sameObject(clusterReference(job.Spec.DeploymentName, "")))
	} else if mark := old.GetAnnotations()[v1beta1.AnnotationCascadeFrom]; mark != "" && annotations[v1beta1.AnnotationCascadeFrom] == "" {
		object.SetAnnotations(with(annotations, v1beta1.AnnotationCascadeFrom, mark))
	}
	// The cascade replaces a reference with the mark in one edit.
	owners = slices.DeleteFunc(owners, func(owner metav1.OwnerReference) bool {
		return string(owner.UID) == annotations[v1beta1.AnnotationCascadeFrom]
	})
	if len(object.GetOwnerReferences()) == 0 && len(owners) > 0 && old.GetDeletionTimestamp() == nil {
		object.SetOwnerReferences(owners)
	}
}

func clusterReference(name string, uid types.UID) metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: v1beta1.GroupVersion.String(), Kind: v1beta1.KindDeployment, Name: name, UID: uid}
}
