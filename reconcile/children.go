package reconcile

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/render"
	"github.com/sluice-operator/sluice/reconcile/lifecycle"
)

var (
	kindDeployment = appsv1.SchemeGroupVersion.WithKind("Deployment")
	kindConfigMap  = corev1.SchemeGroupVersion.WithKind("ConfigMap")
	kindService    = corev1.SchemeGroupVersion.WithKind("Service")
	kindIngress    = networkingv1.SchemeGroupVersion.WithKind("Ingress")
	// metadataKinds are watched without their content.
	metadataKinds = []schema.GroupVersionKind{kindConfigMap, kindService, kindIngress}
)

// annotationDigest tells whether an Ingress is as the recorded spec would render it.
const annotationDigest = "sluice.dev/digest"

// child is an object with a cluster's labels, other than its JobManager Deployment and its pods.
type child struct {
	*metav1.PartialObjectMetadata
	// replicas is that of a Deployment.
	replicas int32
}

func metadataOf(kind schema.GroupVersionKind, meta metav1.ObjectMeta) *metav1.PartialObjectMetadata {
	object := &metav1.PartialObjectMetadata{ObjectMeta: meta}
	object.SetGroupVersionKind(kind)
	return object
}

func listChildren(ctx context.Context, reader client.Reader, cluster *metav1.ObjectMeta) (children []child, err error) {
	if len(validation.IsValidLabelValue(cluster.Name)) > 0 {
		return nil, nil
	}
	var deployments appsv1.DeploymentList
	if err := reader.List(ctx, &deployments, ofCluster(cluster)); err != nil {
		return nil, err
	}
	for _, deployment := range deployments.Items {
		if deployment.Name != cluster.Name {
			children = append(children, child{metadataOf(kindDeployment, deployment.ObjectMeta), ptr.Deref(deployment.Spec.Replicas, 1)})
		}
	}
	for _, kind := range metadataKinds {
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		if err := reader.List(ctx, &list, ofCluster(cluster)); err != nil {
			return nil, err
		}
		for _, item := range list.Items {
			children = append(children, child{PartialObjectMetadata: metadataOf(kind, item.ObjectMeta)})
		}
	}
	return children, nil
}

func ownedBy(object metav1.Object, uids ...types.UID) bool {
	return slices.ContainsFunc(object.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return slices.Contains(uids, owner.UID) })
}

// goesWithRun reports whether the child belongs to a JobManager Deployment of the cluster, be that gone already.
func (c child) goesWithRun(cluster *metav1.ObjectMeta) bool {
	return c.Kind == kindDeployment.Kind && ownedBy(c, cluster.UID) || slices.ContainsFunc(c.OwnerReferences, func(owner metav1.OwnerReference) bool {
		return owner.Kind == kindDeployment.Kind && owner.Name == cluster.Name
	})
}

func (s *sight) child(kind schema.GroupVersionKind, name string) *child {
	for i, c := range s.children {
		if c.GroupVersionKind() == kind && c.Name == name {
			return &s.children[i]
		}
	}
	return nil
}

// rendered returns the objects of the subject's run.
func (s *subject) rendered() render.Objects {
	run, cluster := s.Run(), *s.Deployed().Cluster
	if run.From.Source == v1beta1.RestoreHA && cluster.Job != nil {
		// Flink would record a main() that throws as a failed job, and delete the data that it was to restore.
		cluster.Config = maps.Clone(cluster.Config)
		cluster.Config[flink.KeySubmitFailedJob] = flink.Setting{Written: flink.KeySubmitFailedJob, Value: "false", Origin: flink.FromDefaults}
	}
	objects := render.Cluster(&cluster, render.Deploy{
		ID: run.ID, Generation: run.Generation, JobID: run.JobID,
		RestorePath: s.PathForFlink(lifecycle.RestorePath(run.From)), Changelog: run.Changelog,
	})
	if ingress := objects.Ingress; ingress != nil {
		text, _ := json.Marshal(ingress)
		metav1.SetMetaDataAnnotation(&ingress.ObjectMeta, annotationDigest, fmt.Sprintf("%.8x", sha256.Sum256(text)))
	}
	return objects
}

// childrenOf lists what is rendered besides the JobManager, with what its pods mount first.
func childrenOf(objects render.Objects) (children []client.Object) {
	for _, configMap := range objects.ConfigMaps {
		children = append(children, configMap)
	}
	for _, service := range objects.Services {
		children = append(children, service)
	}
	if objects.TaskManager != nil {
		children = append(children, objects.TaskManager)
	}
	if objects.Ingress != nil {
		children = append(children, objects.Ingress)
	}
	return children
}

// repair is one way in which the objects of a running cluster fall short. None of them restarts a pod.
type repair struct {
	// One of these is set: an object to apply, a Deployment to give replicas, an object to delete.
	apply, resize, remove client.Object
	replicas              int32
	// keeper means that the JobManager lacks its second owner.
	keeper bool
}

// drift compares a running cluster with its run. An object that exists is left as it is, but for the number of
// its pods and for the Ingress: so neither a new release of Sluice nor new defaults restart anything.
func (s *sight) drift(subject *subject, objects render.Objects) (repairs []repair) {
	if keeper := s.child(kindConfigMap, keeperName(subject.Meta)); keeper == nil || !ownedBy(s.jobManager, keeper.UID) {
		repairs = append(repairs, repair{keeper: true})
	}
	if s.Deployment == lifecycle.DeploymentScaledDown {
		repairs = append(repairs, repair{resize: s.jobManager, replicas: *objects.JobManager.Spec.Replicas})
	}
	for _, wanted := range childrenOf(objects) {
		switch found := s.child(wanted.GetObjectKind().GroupVersionKind(), wanted.GetName()); {
		case found == nil, wanted == objects.Ingress && found.Annotations[annotationDigest] != wanted.GetAnnotations()[annotationDigest]:
			repairs = append(repairs, repair{apply: wanted})
		case wanted == objects.TaskManager && found.replicas != *objects.TaskManager.Spec.Replicas && found.goesWithRun(subject.Meta):
			repairs = append(repairs, repair{resize: found.PartialObjectMetadata, replicas: *objects.TaskManager.Spec.Replicas})
		}
	}
	if found := s.child(kindIngress, subject.Meta.Name); found != nil && objects.Ingress == nil && ownedBy(found, subject.Meta.UID) {
		repairs = append(repairs, repair{remove: found.PartialObjectMetadata})
	}
	return repairs
}
