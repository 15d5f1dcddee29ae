package webhook

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/webhook/policy"
	"github.com/sluice-operator/sluice/webhook/rules"
)

func TestAuditedFindingsReachOnlyTheAuditLog(t *testing.T) {
	finding := rules.Finding{
		Rule: "team/narrow", Severity: rules.Error, Field: "spec", Message: "too wide.", Fix: "Narrow it.",
	}
	response := respond(t.Context(), v1beta1.KindDeployment, "orders", policy.Result{Audited: []rules.Finding{finding}})
	assert.True(t, response.Allowed)
	assert.Empty(t, response.Warnings)
	assert.Equal(t, map[string]string{
		"audited-rules": "team/narrow", "audited-findings": "error: spec: too wide. Narrow it. [team/narrow]",
	}, response.AuditAnnotations)
}
