package webhook

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/sluice-operator/sluice/webhook/policy"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// warnOfBlueGreen is for a cluster that still has the Apache operator's CRD. No policy is asked, so it never refuses.
func (h handlers) warnOfBlueGreen(ctx context.Context, request admission.Request) admission.Response {
	return answer(ctx, rules.KindBlueGreen, request.Name, policy.Result{Findings: rules.BlueGreen(h.cached.Installation)})
}
