package controller

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/kube"
)

// RemoveRecoverAnnotation removes that annotation, if the resource has it. The user meant it for one loss of state, and
// in a backup it would apply to the next one too. Call it only when a status first shows the job running, so as not to
// fight a tool that puts the annotation back.
func (s Shared) RemoveRecoverAnnotation(ctx context.Context, object client.Object) {
	if _, annotated := object.GetAnnotations()[v1beta1.AnnotationRecover]; !annotated {
		return
	}
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"annotations":{%q:null}}}`, object.GetUID(), v1beta1.AnnotationRecover)
	err := s.Client.Patch(ctx, object.DeepCopyObject().(client.Object), client.RawPatch(types.MergePatchType, patch))
	if kube.IgnoreStale(err) != nil {
		log.FromContext(ctx).Error(err, "the annotation stays", "annotation", v1beta1.AnnotationRecover)
	}
}
