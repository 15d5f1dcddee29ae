package policy_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/webhook/admission"
	"github.com/sluice-operator/sluice/webhook/rules"
)

func TestNoEditTakesAResourceOutOfAPolicy(t *testing.T) {
	const (
		canary    = `metadata: {labels: {flink.apache.org/canary: "true"}}`
		annotated = `metadata: {annotations: {note: text}}`
	)
	removed := []string{"error a/label-removed"}
	labelled := rule("'tier' in object.metadata.labels")
	excepted := except("label-removed", "namespace: etl, expires: 2999-01-01")
	for name, row := range map[string]struct {
		policy   string
		old, new v1beta1.Object
		want     []string
	}{
		"with a suspension":                  {onlyGold, app(gold), app(suspend), removed},
		"on the way to a canary":             {onlyGold, app(gold), app(canary), removed},
		"as a canary":                        {onlyGold, app(gold, canary), app(canary), removed},
		"on the way back":                    {onlyGold, app(gold, canary), app(), removed},
		"by the canary label alone":          {narrow, app(), app(canary), removed},
		"a cluster whose jobs it may select": {onlyGold, cluster(), cluster(canary), removed},
		"unless it is excepted":              {onlyGold + excepted, app(gold), app(canary), nil},
		"or was never selected":              {onlyGold, app(), app(canary), nil},
		"or the policy only warns":           {warn + onlyGold, app(gold), app(canary), []string{"warning a/label-removed"}},
		"a canary is not validated":          {onlyGold + narrow, app(gold, canary), app(gold, canary, wide), nil},
		"a label that a rule needs":          {labelled, app(gold), app(suspend), []string{"error a/r"}},
		"a suspension with a harmless label": {block + narrow, app(wide), app(wide, suspend, gold, annotated), nil},
		"that a rule forbids":                {rule("job.state == 'running'"), app(), app(suspend, annotated), nil},
	} {
		var files admission.FileSet
		validator := admission.Validator{Source: files.SourceFor(""), Policies: set(t, row.policy)}
		request := admission.Request{Old: row.old, New: row.new}
		assert.Equal(t, row.want, names(validator.Validate(t.Context(), request).Findings), name)
		if job := row.new.(*v1beta1.FlinkDeployment).Spec.Job; job != nil && job.State == v1beta1.JobSuspended {
			assert.Equal(t, row.want, names(validator.ValidateSuspension(t.Context(), request).Findings), name)
		}
	}
}

func TestAnEditOfAClusterCannotBreakARuleForItsJobs(t *testing.T) {
	widened := with("{parallelism.default: 8}")
	excepted := except("narrow", "namespace: etl, names: [orders], expires: 2999-01-01")
	for name, row := range map[string]struct {
		policy string
		job    v1beta1.Object
		want   []string
	}{
		"a job that inherits the value": {narrow, sessionJob(), []string{"error a/narrow"}},
		"a job with the label":          {onlyGold + narrow, sessionJob(gold), []string{"error a/narrow"}},
		"a job without it":              {onlyGold + narrow, sessionJob(), nil},
		"a job with its own value":      {narrow, sessionJob(`spec: {job: {parallelism: 2}}`), nil},
		"a job that failed it before":   {narrow, sessionJob(wide), nil},
		"a job with an exception":       {excepted + narrow, sessionJob(), nil},
		"another namespace":             {onlyProd + narrow, sessionJob(), nil},
	} {
		in, env := request{object: cluster(widened), old: cluster(), namespaceLabels: map[string]string{}}.input()
		in.Facts.Jobs = []*v1beta1.FlinkSessionJob{row.job.(*v1beta1.FlinkSessionJob)}
		findings := rules.Errors(set(t, row.policy).Validate(in, env).Findings)
		assert.Equal(t, row.want, names(findings), name)
		for _, finding := range findings {
			assert.Contains(t, finding.Message, `FlinkSessionJob "orders"`)
		}
	}
}

func TestTheJobsOfAClusterShareOneBudget(t *testing.T) {
	validate := func(expression string) string {
		in, env := request{object: cluster(with("{a: b}")), old: cluster()}.input()
		for range 100 {
			in.Facts.Jobs = append(in.Facts.Jobs, sessionJob().(*v1beta1.FlinkSessionJob))
		}
		findings := set(t, rule(expression)).Validate(in, env).Findings
		assert.Empty(t, rules.Errors(findings))
		return fmt.Sprint(findings)
	}
	assert.NotContains(t, validate("config['a'] == 'b'"), "were not checked")
	assert.Contains(t, validate("lists.range(500).all(i, i >= 0)"), "were not checked")
}
