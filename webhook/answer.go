package webhook

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/metrics"
	"github.com/sluice-operator/sluice/webhook/policy"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// maxWarningText is below the 4,096 characters past which the API server cuts every warning short.
const maxWarningText = 3900

// maxAudited bounds the findings that are spelt out in one event of the audit log.
const maxAudited = 10

func answer(ctx context.Context, kind, name string, result policy.Result) admission.Response {
	findings := result.Findings
	response, outcome := admission.Allowed(""), "admitted"
	if response.Warnings = warnings(findings); len(findings) > 0 {
		outcome = "warned"
	}
	if errors := rules.Errors(findings); len(errors) > 0 {
		response.Allowed, response.Result, outcome = false, refusal(kind, name, errors), "refused"
		log.FromContext(ctx).Info("refused", "rules", ruleNames(errors))
	}
	metrics.Admissions.WithLabelValues(kind, outcome).Inc()
	for _, finding := range findings {
		metrics.Findings.WithLabelValues(finding.Rule, string(finding.Severity)).Inc()
	}
	for _, finding := range result.Audited {
		metrics.Audited.WithLabelValues(finding.Rule, string(finding.Severity)).Inc()
	}
	response.AuditAnnotations = auditAnnotations(result.Audited)
	return response
}

// auditAnnotations reach the API server's audit log, under the webhook's name.
func auditAnnotations(findings []rules.Finding) map[string]string {
	if len(findings) == 0 {
		return nil
	}
	var lines []string
	for _, finding := range findings[:min(len(findings), maxAudited)] {
		lines = append(lines, string(finding.Severity)+": "+finding.String())
	}
	return map[string]string{"audited-rules": strings.Join(ruleNames(findings), ","), "audited-findings": strings.Join(lines, "\n")}
}

// refusal holds every error twice: kubectl prints the causes of a lone refusal, and otherwise, like Helm, the message.
func refusal(kind, name string, errors []rules.Finding) *metav1.Status {
	details := &metav1.StatusDetails{Group: v1beta1.GroupVersion.Group, Kind: kind, Name: name}
	lines := []string{fmt.Sprintf("%s %q is invalid:", kind, name)}
	for _, finding := range errors {
		details.Causes = append(details.Causes, metav1.StatusCause{
			Type: metav1.CauseTypeFieldValueInvalid, Field: finding.Field, Message: finding.Detail(),
		})
		lines = append(lines, "* "+finding.String())
	}
	return &metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusUnprocessableEntity, Reason: metav1.StatusReasonInvalid,
		Message: strings.Join(lines, "\n"), Details: details,
	}
}

// warnings returns as many whole warnings as fit, and the rules of the rest.
func warnings(findings []rules.Finding) (texts []string) {
	var rest []rules.Finding
	room := maxWarningText - 500
	for _, finding := range findings {
		if finding.Severity != rules.Warning {
			continue
		}
		if text := finding.String(); len(text) <= room {
			texts, room = append(texts, text), room-len(text)
		} else {
			rest = append(rest, finding)
		}
	}
	if rest != nil {
		texts = append(texts, fmt.Sprintf("%d more warnings: %.450s", len(rest), strings.Join(ruleNames(rest), ", ")))
	}
	return texts
}

func ruleNames(findings []rules.Finding) (names []string) {
	for _, finding := range findings {
		names = append(names, finding.Rule)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
