package webhook

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/sluice-operator/sluice/webhook/mutate"
	"github.com/sluice-operator/sluice/webhook/rules"
)

func (h handlers) mutate(ctx context.Context, request admission.Request) admission.Response {
	decoded, err := decodeRequest(request)
	if err != nil {
		return admission.Allowed("") // The schema or the validating webhook says what is wrong.
	}
	if decoded.Old == nil && rules.TooLarge(decoded.New) {
		return admission.Allowed("") // The validating webhook refuses it, and a patch would take much memory.
	}
	validator := h.cached
	if decoded.Old == nil {
		// A cached owner may have been replaced, and the garbage collector deletes what a stale UID owns.
		validator = h.live
	}
	mutated := validator.Default(ctx, decoded, trackedByArgoCD(request, decoded.New))
	return patched(request, decoded.New, mutated)
}

func patched(request admission.Request, before, after runtime.Object) admission.Response {
	operations, err := mutate.Patch(request.Object.Raw, before, after)
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	return admission.Patched("", operations...)
}

// trackedByArgoCD knows Argo CD's own annotation and label. Its older tracking label is one that Helm charts set
// too, so that counts only together with Argo CD's name as the field manager or the user.
func trackedByArgoCD(request admission.Request, object metav1.Object) bool {
	if object.GetAnnotations()["argocd.argoproj.io/tracking-id"] != "" || object.GetLabels()["argocd.argoproj.io/instance"] != "" {
		return true
	}
	var options metav1.CreateOptions
	_ = json.Unmarshal(request.Options.Raw, &options) // There may be none.
	return options.FieldManager == "argocd-controller" || strings.HasSuffix(request.UserInfo.Username, "argocd-application-controller")
}
