package admission

import (
	"cmp"
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/kube"
	"github.com/sluice-operator/sluice/internal/workload"
	"github.com/sluice-operator/sluice/webhook/policy"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// ForChild turns a request for a FlinkBlueGreenDeployment into one for the FlinkDeployment that its template gives, with
// the defaults that admission would add to that. It returns any other request as it is.
func (v Validator) ForChild(ctx context.Context, request Request) Request {
	parent, isParent := request.New.(*v1beta1.FlinkBlueGreenDeployment)
	if !isParent {
		return request
	}
	request.parent = parent
	request.oldParent, _ = request.Old.(*v1beta1.FlinkBlueGreenDeployment)
	colour := v1beta1.Blue
	if request.oldParent != nil {
		colour = request.oldParent.Status.ActiveColour()
	}
	child := v.childOf(parent, colour)
	if request.oldParent != nil {
		old := v.activeChildOf(ctx, request.oldParent, colour)
		child.Status = old.Status
		request.Old = old
	}
	request.New = child
	request.New = v.Default(ctx, request)
	return request
}

// childOf also gives the child those of the parent's own metadata that the rules read.
func (v Validator) childOf(parent *v1beta1.FlinkBlueGreenDeployment, colour v1beta1.Colour) *v1beta1.FlinkDeployment {
	template := parent.Spec.Template
	if v.Installation.GateOnly {
		template.Metadata = v1beta1.TemplateMetadata{}
	}
	named := &metav1.ObjectMeta{Namespace: parent.Namespace, Name: cmp.Or(parent.Name, parent.GenerateName+"xxxxx")}
	child := workload.NewChild(named, &template, colour)
	if ingress := template.Spec.Ingress; v.Installation.GateOnly && ingress != nil && ingress.Template != "" {
		child.Spec.Ingress.Template = strings.ToLower(string(colour)) + "-" + ingress.Template // As that operator does.
	}
	child.Generation = parent.Generation
	child.DeletionTimestamp = parent.DeletionTimestamp
	for _, name := range []string{v1beta1.AnnotationConfirmStateLoss, v1beta1.AnnotationStateless, v1beta1.AnnotationRecover} {
		if value, set := parent.Annotations[name]; set {
			metav1.SetMetaDataAnnotation(&child.ObjectMeta, name, value)
		}
	}
	if v1beta1.IsCanary(parent) {
		child.Labels[v1beta1.LabelCanary] = "true"
	}
	if job := template.Spec.Job; job != nil && job.UpgradeMode == "" {
		child.ManagedFields = []metav1.ManagedFieldsEntry{{}} // It shows that nobody has written the default mode.
	}
	return child
}

// activeChildOf returns the child of the stored template. If that child exists, it has its status and its upgradeMode.
func (v Validator) activeChildOf(
	ctx context.Context, parent *v1beta1.FlinkBlueGreenDeployment, colour v1beta1.Colour,
) *v1beta1.FlinkDeployment {
	child := v.childOf(parent, colour)
	found, exists := v.Source.Resource(ctx, v1beta1.KindDeployment, client.ObjectKeyFromObject(child))
	if exists == rules.Yes && kube.OwnedBy(found, parent.UID) {
		stored := found.(*v1beta1.FlinkDeployment)
		child.Status = *stored.Status.DeepCopy()
		if job := child.Spec.Job; job != nil && stored.Spec.Job != nil {
			job.UpgradeMode = cmp.Or(job.UpgradeMode, stored.Spec.Job.UpgradeMode, v1beta1.UpgradeStateless)
		}
	}
	return v.Default(ctx, Request{New: child}).(*v1beta1.FlinkDeployment)
}

// withFieldsAsSent gives the findings about a child the fields of its parent, if the request was for that.
func (r Request) withFieldsAsSent(result policy.Result) policy.Result {
	if r.parent == nil {
		return result
	}
	for _, findings := range [][]rules.Finding{result.Findings, result.Audited} {
		for i := range findings {
			findings[i].Field = rules.FieldInParent(findings[i].Field)
		}
	}
	return result
}
