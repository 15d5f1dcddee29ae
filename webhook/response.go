package webhook

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"
	review "sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/metrics"
	"github.com/sluice-operator/sluice/webhook/policy"
	"github.com/sluice-operator/sluice/webhook/rules"
)

const (
	// maxWarningText limits the warnings that are spelt out. With the line that names the rest, they stay below the
	// 4,096 characters past which the API server cuts every warning short.
	maxWarningText = 3400
	// maxAudited limits the findings that are spelt out in one event of the audit log.
	maxAudited = 10
)

// respond turns the result of a validation into a response, and counts it in the metrics.
func respond(ctx context.Context, kind, name string, result policy.Result) review.Response {
	response := review.Allowed("").WithWarnings(warnings(result.Findings)...)
	response.AuditAnnotations = auditAnnotations(result.Audited)
	outcome := "admitted"
	if errs := rules.Errors(result.Findings); len(errs) > 0 {
		outcome = "refused"
		response.Allowed = false
		response.Result = refusal(kind, name, errs)
		log.FromContext(ctx).Info("refused", "rules", ruleNames(errs))
	} else if len(result.Findings) > 0 {
		outcome = "warned"
	}

	metrics.Admissions.WithLabelValues(kind, outcome).Inc()
	for _, finding := range result.Findings {
		metrics.Findings.WithLabelValues(finding.Rule, string(finding.Severity)).Inc()
	}
	for _, finding := range result.Audited {
		metrics.Audited.WithLabelValues(finding.Rule, string(finding.Severity)).Inc()
	}
	return response
}

// auditAnnotations returns what the API server writes to its audit log, under the webhook's name.
func auditAnnotations(findings []rules.Finding) map[string]string {
	if len(findings) == 0 {
		return nil
	}
	var lines []string
	for _, finding := range findings[:min(len(findings), maxAudited)] {
		lines = append(lines, string(finding.Severity)+": "+finding.String())
	}
	return map[string]string{
		"audited-rules":    strings.Join(ruleNames(findings), ","),
		"audited-findings": strings.Join(lines, "\n"),
	}
}

// refusal lists every error both as a cause and in the message. kubectl prints the causes when one object is
// refused, and the message when several are. Helm always prints the message.
func refusal(kind, name string, errs []rules.Finding) *metav1.Status {
	details := &metav1.StatusDetails{Group: v1beta1.GroupVersion.Group, Kind: kind, Name: name}
	lines := []string{fmt.Sprintf("%s %q is invalid:", kind, name)}
	for _, finding := range errs {
		details.Causes = append(details.Causes, metav1.StatusCause{
			Type:    metav1.CauseTypeFieldValueInvalid,
			Field:   finding.Field,
			Message: finding.Detail(),
		})
		lines = append(lines, "* "+finding.String())
	}
	return &metav1.Status{
		Status:  metav1.StatusFailure,
		Code:    http.StatusUnprocessableEntity,
		Reason:  metav1.StatusReasonInvalid,
		Message: strings.Join(lines, "\n"),
		Details: details,
	}
}

// warnings returns as many whole warnings as fit, and then one line that names the rules of the rest.
func warnings(findings []rules.Finding) (lines []string) {
	var omitted []rules.Finding
	room := maxWarningText
	for _, finding := range findings {
		if finding.Severity != rules.Warning {
			continue
		}
		if line := finding.String(); len(line) <= room {
			lines = append(lines, line)
			room -= len(line)
		} else {
			omitted = append(omitted, finding)
		}
	}
	if omitted != nil {
		lines = append(lines, fmt.Sprintf("%d more warnings: %.450s", len(omitted), strings.Join(ruleNames(omitted), ", ")))
	}
	return lines
}

func ruleNames(findings []rules.Finding) (names []string) {
	for _, finding := range findings {
		names = append(names, finding.Rule)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
