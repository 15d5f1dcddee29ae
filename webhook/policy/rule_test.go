package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/webhook/rules"
)

func TestWhatRulesSee(t *testing.T) {
	shared := cluster(`
metadata: {labels: {tier: gold}}
spec:
  flinkConfiguration:
    state: {checkpoints.dir: "s3://state/cp"}
    parallelism.default: 3
    execution.checkpointing.interval: 1 min
  podTemplate: {spec: {nodeSelector: {pool: flink}}}
  taskManager: {resource: {memory: 4g}, podTemplate: {spec: {containers: [{name: logs, image: logs}]}}}`)
	r := request{
		object: sessionJob(`spec: {flinkConfiguration: {execution.checkpointing.interval: 30s}}`), cluster: shared,
	}
	for _, expression := range []string{
		`object.kind == 'FlinkSessionJob' && object.metadata.name == 'orders' && object.spec.deploymentName == 'shared'`,
		`!('tier' in object.metadata.labels) && oldObject == null`,
		`cluster.metadata.labels.tier == 'gold' && flinkVersion == '2.1'`,
		`config['execution.checkpointing.dir'] == 's3://state/cp' && ownConfig.size() == 1`,
		`flinkDuration(config['execution.checkpointing.interval']) == duration('30s')`,
		`flinkBytes(config['taskmanager.memory.process.size']) == flinkBytes('4096m') && flinkBytes('1 kb') == 1024`,
		`job.parallelism == 3 && job.upgradeMode == 'stateless'`,
		`pods.all(role, pod, pod.spec.nodeSelector.pool == 'flink' && pod.spec.serviceAccountName == 'flink')`,
		`pods.taskManager.spec.containers.map(c, c.image) == ['registry.invalid/flink:1', 'logs'] && ` +
			`pods.jobManager.spec.containers.size() == 1`,
		`quantity('1Gi').isGreaterThan(quantity('1G')) && url('https://a.invalid/b').getHost() == 'a.invalid'`,
	} {
		assert.Empty(t, set(t, rule(expression)).Validate(r.input()).Findings, expression)
		findings := set(t, rule("!("+expression+")")).Validate(r.input()).Findings
		if assert.Len(t, findings, 1, expression) {
			assert.Equal(t, "spec: m. f. [a/r]", findings[0].String())
		}
	}
}

const secret = "hunter2-hunter2"

func TestAFailedRuleRefusesAndQuotesNoValue(t *testing.T) {
	r := request{object: app(`spec: {flinkConfiguration: {db.pin: ` + secret + `}}`)}
	for expression, cause := range map[string]string{
		`config['absent'] == 'a'`:                    `it reads "absent", which is not set`,
		`config[config['db.pin']] == 'a'`:            "it reads a key that is not set",
		`int(config['db.pin']) > 1`:                  "type or form",
		`flinkBytes(config['db.pin']) > 1`:           "type or form",
		`timestamp(config['db.pin']).getHours() > 1`: "type or form",
		`object.metadata.name`:                       "neither true nor false",
	} {
		findings := set(t, rule(expression)).Validate(r.input()).Findings
		require.Equal(t, []string{"error a/r"}, names(findings), expression)
		assert.Contains(t, findings[0].Message, cause)
		assert.NotContains(t, findings[0].String(), secret)
	}
}

func TestMessageExpressions(t *testing.T) {
	r := request{object: app(`spec: {flinkConfiguration: {db.password: ` + secret + `}}`)}
	for expression, want := range map[string]string{
		`'it is ' + config['db.password']`: "it is ***.",
		`'two\nlines'`:                     "two lines.",
		`config['absent']`:                 "plain.",
		`' '`:                              "plain.",
	} {
		spec := fmt.Sprintf(`rules: [{name: r, expression: "false", message: plain, messageExpression: %q, fix: f}]`,
			expression)
		assert.Equal(t, want, set(t, spec).Validate(r.input()).Findings[0].Message)
	}
}

func TestCostLimits(t *testing.T) {
	r := request{object: app(`spec: {flinkConfiguration: {text: ` + strings.Repeat("a", 100_000) + `}}`)}
	costly := rule(`lists.range(1000).all(i, !config['text'].contains('b'))`)
	result := set(t, audit+costly, costly, costly, costly, rule("true")).Validate(r.input())
	require.Equal(t, []string{"error b/r", "error c/r", "error d/r", "error e/r"}, names(result.Findings))
	assert.Contains(t, result.Findings[0].Message, "went over the cost limit")
	assert.Contains(t, result.Findings[3].Message, "spent the cost limit")

	result = set(t, audit+costly, audit+costly, audit+costly, rule("true")).Validate(r.input())
	assert.Empty(t, result.Findings, "policies that only audit cannot spend the budget of an enforced one")

	r.old = app(`spec: {flinkConfiguration: {text: a}}`)
	result = set(t, costly, costly, costly, rule("config['text'] == 'a'")).Validate(r.input())
	assert.Contains(t, names(result.Findings), "error d/r", "spending the budget does not make a fault an old one")
}

func TestALongLoopIsCutShortAndDoesNotPass(t *testing.T) {
	for _, loop := range []string{
		"%s.all(i, true)",
		"!%s.exists(i, false)",
		"%s.filter(i, false) == []",
		"%s.all(i, v, true)",
		"[1].all(i, %s.map(j, j).size() > 0)",
	} {
		validate := func(turns string) []rules.Finding {
			return set(t, rule(fmt.Sprintf(loop, "lists.range("+turns+")"))).Validate(request{object: app()}.input()).Findings
		}
		assert.Empty(t, validate("100"), loop)
		if findings := validate("5001"); assert.Len(t, findings, 1, loop) {
			assert.Contains(t, findings[0].Message, "went over the cost limit")
		}
	}
}

func TestInvalidPolicies(t *testing.T) {
	const when = "namespace: etl, expires: 2030-01-01"
	for spec, want := range map[string]string{
		rule("job.parallelism <"): "spec.rules[0].expression: Invalid value: " +
			"it does not compile: at 1:18",
		rule("confg.a == 'b'"):                                            "undeclared reference to 'confg'",
		rule("config['a'] > 1"):                                           "no matching overload",
		rule("config['a']"):                                               "must give a bool",
		rule(""):                                                          "it is empty",
		rule("'state.checkpoints.dir' in config"):                         `write "execution.checkpointing.dir"`,
		rule("config[?'state.backend'].hasValue()"):                       `write "state.backend.type"`,
		`rules: [{name: r, expression: "true"}]`:                          "spec.rules[0].fix: Required",
		`rules: [{name: A_b}]`:                                            "spec.rules[0].name",
		`rules: [{name: ha-advised}]`:                                     "Sluice has a rule of this name",
		`rules: [{name: a}, {name: a}]`:                                   "spec.rules[1].name: Duplicate",
		`rules: [{appliesTo: [FlinkDeployment]}]`:                         "spec.rules[0].appliesTo: Unsupported",
		`action: deny`:                                                    "spec.action: Unsupported",
		`existingFaults: deny`:                                            "spec.existingFaults: Unsupported",
		`severities: {ha-advized: error}`:                                 `did you mean "ha-advised"?`,
		`severities: {ha-advised: fatal}`:                                 "Unsupported",
		`severities: {jar-not-allowed: warning}`:                          "no policy can lower",
		`severities: {owner-unreadable: ignore}`:                          "no policy can lower",
		`severities: {deployment-changed: ignore}`:                        "no policy can lower",
		`severities: {spec-undecodable: ignore}`:                          "no policy can lower",
		onlyGold + lower:                                                  "any author could add the label",
		except("jar-not-allowed", when):                                   "no exceptions to jar-not-allowed",
		except("narow", when) + narrow:                                    `did you mean "narrow"?`,
		except("ha-advised", "namespace: etl"):                            "spec.exceptions[0].expires",
		except("ha-advised", "expires: 2030-01-01"):                       "spec.exceptions[0].namespace",
		except("ha-advised", when+`, names: ["a*"]`):                      "spec.exceptions[0].names[0]",
		`exceptions: [{rules: [ha-advised]}]`:                             "spec.exceptions[0].reason: Required",
		`defaults: [{flinkConfiguration: {a: $(ns)}}]`:                    "the only variables",
		`defaults: [{flinkConfiguration: {parallelism.default: two}}]`:    "[parallelism.default]: Invalid value: must be",
		`defaults: [{flinkConfiguration: {pipeline.object-reuse: "1"}}]`:  "must be true or false",
		except("a/narrow", when) + narrow:                                 "without the name of a policy",
		`namespaceSelector: {matchExpressions: [{key: a, operator: In}]}`: "spec.namespaceSelector",
	} {
		assert.ErrorContains(t, compile("a", spec).Errors.ToAggregate(), want, spec)
	}
}
