package webhook

import (
	"context"
	"encoding/json"
	"fmt"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/webhook/rules"
)

type haOwnerFunc func(ctx context.Context, cluster types.NamespacedName, requester authenticationv1.UserInfo) rules.Owner

// ownLaunched gives an owner to the JobManager Deployment and the HA ConfigMaps of a cluster that Flink's own
// client starts. It never refuses.
func (h handlers) ownLaunched(ctx context.Context, request admission.Request) admission.Response {
	var object metav1.PartialObjectMetadata
	if request.Operation != admissionv1.Create || json.Unmarshal(request.Object.Raw, &object) != nil || len(object.OwnerReferences) > 0 {
		return admission.Allowed("")
	}
	var owner rules.Owner
	switch asked := object.Annotations[v1beta1.AnnotationOwner]; {
	case request.Kind.Kind == "ConfigMap" && object.Labels[flink.LabelApp] != "":
		owner = h.haOwner(ctx, types.NamespacedName{Namespace: request.Namespace, Name: object.Labels[flink.LabelApp]}, request.UserInfo)
	case request.Kind.Kind == "Deployment" && asked != "":
		if owner = h.live.Owner(ctx, request.Namespace, asked, request.UserInfo); owner.State != rules.OwnerFound {
			log.FromContext(ctx).Info("found no owner for a launched cluster")
			return admission.Allowed("").WithWarnings(fmt.Sprintf(
				"%s: %.100q names no owner that the requester can use in this namespace, so the cluster has none.", v1beta1.AnnotationOwner, asked))
		}
	}
	if owner.State != rules.OwnerFound {
		return admission.Allowed("")
	}
	owned := object.DeepCopy()
	owned.OwnerReferences = []metav1.OwnerReference{owner.Reference}
	return patched(request, &object, owned)
}
