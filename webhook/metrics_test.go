package webhook_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// scraped returns the value of a counter or gauge, by the name under which it is served. The labels are "name=value",
// sorted by name.
func scraped(name string, labels ...string) int {
	for _, family := range must(metrics.Registry.Gather()) {
		for _, metric := range family.GetMetric() {
			var own []string
			for _, label := range metric.GetLabel() {
				own = append(own, label.GetName()+"="+label.GetValue())
			}
			if family.GetName() == name && slices.Equal(own, labels) {
				return int(metric.GetCounter().GetValue() + metric.GetGauge().GetValue())
			}
		}
	}
	return 0
}

func TestTheMetricsCountPoliciesAndAuditedFindings(t *testing.T) {
	w := newTenant(t)
	finding := []string{"rule=counted/narrow", "severity=error"}
	audited := func() int { return scraped("sluice_audited_findings_total", finding...) }
	tooWide := cluster("wide", application, wide)
	start := audited()
	policy := w.install(flinkPolicy("counted", narrow, `spec: {action: audit}`))
	w.eventually("the policy is in force", func() bool {
		admitted := w.create(tooWide, client.DryRunAll).err == nil
		return admitted && audited() > start && scraped("sluice_policies", "state=valid") == 1
	})
	assert.Zero(t, scraped("sluice_policies", "state=invalid"))

	before := audited()
	w.create(tooWide).admitted()
	w.create(cluster("narrow", application)).admitted()
	assert.Equal(t, before+1, audited())
	assert.Zero(t, scraped("sluice_findings_total", finding...))

	w.delete(policy)
	w.eventually("the policy is no longer counted", func() bool { return scraped("sluice_policies", "state=valid") == 0 })
}
