package policy_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/webhook/rules"
)

const (
	onFlink118 = `spec: {flinkVersion: v1_18}`
	onFlink120 = `spec: {flinkVersion: v1_20}`
	standalone = `spec: {mode: standalone}`
	// noSubmit is a rule about a key that Sluice does not read itself.
	noSubmit = `config[?'web.submit.enable'].orValue('false') == 'false'`
)

func flinkContainer(fields string) string {
	return `spec: {podTemplate: {spec: {containers: [{name: flink-main-container, ` + fields + `}]}}}`
}

func entrypointArgs(role, text string) string {
	return with(fmt.Sprintf("{kubernetes.%s.entrypoint.args: %q}", role, text))
}

// findingOf returns what a policy of one rule finds, as text, or "".
func findingOf(t *testing.T, expression string, r request) string {
	t.Helper()
	for _, finding := range set(t, rule(expression)).Validate(r.input()).Findings {
		if finding.Rule == "a/r" {
			require.Equal(t, rules.Error, finding.Severity)
			return finding.Message
		}
	}
	return ""
}

// assertSees checks that a rule with the expression passes, and that one with its negation fails.
func assertSees(t *testing.T, r request, expression string) {
	t.Helper()
	assert.Empty(t, findingOf(t, expression, r), expression)
	assert.Equal(t, "m.", findingOf(t, "!("+expression+")", r), expression)
}

func TestAKeyIsSeenUnderEachOfItsNames(t *testing.T) {
	const current = "execution.checkpointing.unaligned.enabled"
	const older = "execution.checkpointing.unaligned"
	for _, written := range []string{current, older} {
		r := request{object: app(onFlink120, with("{"+written+": true}"))}
		for _, variable := range []string{"config", "ownConfig"} {
			for _, read := range []string{current, older} {
				assertSees(t, r,
					fmt.Sprintf("%[1]s['%[2]s'] == 'true' && '%[2]s' in %[1]s && %[1]s[?'%[2]s'].hasValue()", variable, read))
			}
			for _, listed := range []string{current, written} {
				assertSees(t, r, fmt.Sprintf("%s.exists(key, value, key == '%s' && value == 'true')", variable, listed))
			}
		}
	}
}

func TestTheNameThatFlinkReadsWins(t *testing.T) {
	const (
		read = `config[?'execution.state-recovery.from-local'].orValue('unset') == '%s'`
		both = `{execution.state-recovery.from-local: %q, state.backend.local-recovery: older}`
	)
	assertSees(t, request{object: app(onFlink120, with(fmt.Sprintf(both, "current")))}, fmt.Sprintf(read, "current"))
	assertSees(t, request{object: app(onFlink118, with(fmt.Sprintf(both, "current")))}, fmt.Sprintf(read, "older"))
	assertSees(t, request{object: app(onFlink120, with(fmt.Sprintf(both, "")))}, fmt.Sprintf(read, "older"))
	assertSees(t, request{object: app(onFlink118, with("{execution.state-recovery.from-local: x}"))},
		fmt.Sprintf(read, "unset"))

	// Sluice writes these as the release knows them, and the Apache operator as they stand.
	dirs := app(onFlink118, with("{execution.checkpointing.dir: current, state.checkpoints.dir: older}"))
	assertSees(t, request{object: dirs}, `config['execution.checkpointing.dir'] == 'current'`)
	assertSees(t, request{object: dirs, gateOnly: true}, `config['execution.checkpointing.dir'] == 'older'`)

	unsent := request{
		object: sessionJob(with("{a.b: job}")), cluster: cluster(`spec: {flinkVersion: v1_16}`, with("{a.b: cluster}")),
	}
	assertSees(t, unsent, `config['a.b'] == 'cluster'`)
	assertSees(t, request{object: app(`spec: {serviceAccount: flink}`)},
		`!('kubernetes.jobmanager.service-account' in config)`)
}

func TestSizesAreSeenHoweverTheyAreSet(t *testing.T) {
	const (
		memory = `flinkBytes(config['%s.memory.process.size']) == flinkBytes('%s')`
		cores  = `config['kubernetes.taskmanager.cpu.amount'] == '%[1]d' && ` +
			`pods.taskManager.spec.containers[0].resources.limits.cpu == '%[1]d'`
	)
	for settings, expression := range map[string]string{
		// Each has 256m of metaspace and the most overhead, 1g.
		"{taskmanager.memory.flink.size: 64g}": fmt.Sprintf(memory, "taskmanager", "66816m") +
			` && pods.taskManager.spec.containers[0].resources.limits.memory == '66816Mi'`,
		"{jobmanager.memory.heap.size: 64g}": fmt.Sprintf(memory, "jobmanager", "66944m"),
		"{taskmanager.memory: {task.heap.size: 32g, managed.size: 32g, network: {min: 1g, max: 1g}}}": fmt.Sprintf(
			memory, "taskmanager", "68096m"),
		"{taskmanager: {heap.size: 64g, memory.flink.size: 1g, memory.jvm-overhead.max: 64g}}": fmt.Sprintf(
			memory, "taskmanager", "64g"),
		"{taskmanager.numberOfTaskSlots: 32}":                                 fmt.Sprintf(cores, 32),
		"{taskmanager.numberOfTaskSlots: 32, kubernetes.taskmanager.cpu: -1}": fmt.Sprintf(cores, 32),
		"{taskmanager.cpu.cores: 16, kubernetes.taskmanager.cpu.amount: 1}":   fmt.Sprintf(cores, 16),
	} {
		assertSees(t, request{object: app(onFlink120, with(settings))}, expression)
		assertSees(t, request{object: sessionJob(), cluster: cluster(onFlink120, with(settings))}, expression)
	}
}

func TestPodsShowWhatKeysDoToThem(t *testing.T) {
	const main = "pod.spec.containers[0]"
	for settings, expression := range map[string]string{
		"{jobmanager.tolerations: 'operator:Exists', taskmanager.tolerations: 'operator:Exists'}": "" +
			"pod.spec.tolerations == [{'operator': 'Exists'}]",
		"{jobmanager.node-selector: 'pool:gpu', taskmanager.node-selector.pool: gpu}": "" +
			"pod.spec.nodeSelector == {'pool': 'gpu'}",
		"{jobmanager.labels: 'a:b', taskmanager.labels: 'a:b'}":                   "pod.metadata.labels == {'a': 'b'}",
		"{jobmanager.annotations: 'a:b', taskmanager.annotations: 'a:b'}":         "pod.metadata.annotations == {'a': 'b'}",
		"{jobmanager.service-account: admin, taskmanager.service-account: admin}": "pod.spec.serviceAccountName == 'admin'",

		"{hostnetwork.enabled: 'TRUE'}":               "pod.spec.hostNetwork",
		"{secrets: 'db:/db'}":                         "pod.spec.volumes.map(v, v.secret.secretName) == ['db']",
		"{hadoop.conf.config-map.name: h}":            "pod.spec.volumes.map(v, v.configMap.name) == ['h']",
		"{container.image.pull-secrets: 'a;b'}":       "pod.spec.imagePullSecrets.map(s, s.name) == ['a', 'b']",
		"{container.image.pull-policy: never}":        main + ".imagePullPolicy == 'Never'",
		"{entry.path: /own.sh}":                       main + ".command == ['/own.sh']",
		"{env.secretKeyRef: 'env:A,secret:db,key:k'}": main + ".env[0].valueFrom.secretKeyRef.name == 'db'",
		"{}": "!has(pod.spec.volumes) && !has(pod.metadata.labels) && !has(" + main + ".command) && !has(" + main + ".env)",
	} {
		for _, gateOnly := range []bool{false, true} {
			r := request{object: app(with("{kubernetes: " + settings + "}")), gateOnly: gateOnly}
			assertSees(t, r, "pods.all(role, pod, "+expression+")")
		}
	}

	variables := app(flinkContainer("env: [{name: A, value: template}]"), with("{containerized.taskmanager.env.A: key}"))
	assertSees(t, request{object: variables},
		"[pods.jobManager, pods.taskManager].map(pod, "+main+".env.map(e, e.value)) == [['template'], ['key']]")
	gpus := app(with(
		"{external-resources: gpu, external-resource.gpu: {amount: 4, kubernetes.config-key: nvidia.com/gpu}}"))
	assertSees(t, request{object: gpus}, "pods.taskManager.spec.containers[0].resources.limits['nvidia.com/gpu'] == '4'")
}

func TestTheJobIsSeenHoweverItIsSet(t *testing.T) {
	const overrides = "pipeline.jobvertex-parallelism-overrides"
	for _, settings := range []string{
		"{" + overrides + ": 'a:3,b:500'}", "{" + overrides + ": {b: 500}}", "{table.exec.resource.default-parallelism: 500}",
		"{execution.runtime-mode: batch, jobmanager.adaptive-batch-scheduler.max-parallelism: 500}",
	} {
		assertSees(t, request{object: app(onFlink120, wide, with(settings))}, "job.parallelism == 500")
		assertSees(t, request{object: sessionJob(wide, with(settings)), cluster: cluster(onFlink120)},
			"job.parallelism == 500")
	}
	inherited := request{
		object: sessionJob(with("{" + overrides + ": 'a:3'}")), cluster: cluster(with("{" + overrides + ": 'a:900,b:500'}")),
	}
	assertSees(t, inherited, "job.parallelism == 500")
	assertSees(t, request{object: app(wide, with("{"+overrides+": 'a:3'}"))},
		"job.parallelism == 8 && config['parallelism.default'] == '8'")

	byKeys := app(`spec: {job: {jarURI: null}}`,
		with(`{pipeline.jars: "local:///b.jar", $internal.application: {main: a.B, program-args: "a;b"},
		execution.savepoint.ignore-unclaimed-state: true}`))
	assertSees(t, request{object: byKeys},
		"job.jarURI == 'local:///b.jar' && job.entryClass == 'a.B' && job.args == ['a', 'b'] && job.allowNonRestoredState")
}

func TestARuleMustHoldForTheOverridesOfEachRole(t *testing.T) {
	const allow = "-Djobmanager.web.submit.enable=true"
	const forbid = "-Dweb.submit.enable=false"
	allowed := with("{web.submit.enable: true}")
	for name, row := range map[string]struct {
		request request
		want    string
	}{
		"the JobManager's":  {request{object: app(onFlink120, entrypointArgs("jobmanager", allow))}, "m."},
		"the TaskManager's": {request{object: app(onFlink120, entrypointArgs("taskmanager", allow))}, "m."},
		"its cluster's": {
			request{object: sessionJob(), cluster: cluster(onFlink120, entrypointArgs("jobmanager", allow))}, "m.",
		},
		"one that fixes both roles": {request{object: app(allowed, entrypointArgs("jobmanager", forbid))}, ""},
		"one that fixes one":        {request{object: app(allowed, entrypointArgs("taskmanager", forbid))}, "m."},
		"a job's, under Apache": {
			request{object: app(onFlink120, standalone, `spec: {job: {args: [`+allow+`]}}`), gateOnly: true}, "m.",
		},
		"a job's, which Sluice does not pass to Flink": {
			request{object: app(onFlink120, standalone, `spec: {job: {args: [`+allow+`]}}`)}, "",
		},
	} {
		assert.Equal(t, row.want, findingOf(t, noSubmit, row.request), name)
	}
	assertSees(t, request{object: app(flinkContainer("env: [{name: ROOT_LOG_LEVEL, value: TRACE}]"))},
		"config['env.log.level'] == 'TRACE'")
	assertSees(t, request{object: app(entrypointArgs("jobmanager", "-Ds3.key=a"))},
		"ownConfig.exists(key, value, key == 's3.key' && value == 'a')")
}

func TestWhatCannotBeKnownDoesNotPass(t *testing.T) {
	const (
		noTolerance = "!has(pods.taskManager.spec.tolerations)"
		narrow      = "job.parallelism <= 4"
	)
	fromPod := app(entrypointArgs("jobmanager", `-Dweb.submit.enable="$A"`))
	ownFolder := app(flinkContainer("env: [{name: FLINK_CONF_DIR, valueFrom: {configMapKeyRef: {name: a, key: b}}}]"))
	for name, row := range map[string]struct {
		request    request
		expression string
		// cause is "" if the rule can be decided, and holds.
		cause string
	}{
		"a value from the pod": {
			request{object: fromPod}, `config[?'web.submit.enable'].orValue('') != 'true'`, "only the pod knows",
		},
		"in an entry of a map": {
			request{object: app(entrypointArgs("jobmanager", `-Dkubernetes.secrets.db="$A"`))},
			`'kubernetes.secrets' in config`,
			"only the pod knows",
		},
		"in a loop": {request{object: fromPod}, `config.all(key, value, value != 'true')`, "only the pod knows"},
		"beside another key": {
			request{object: fromPod}, `!('web.cancel.enable' in config) && ` + narrow + " && " + noTolerance, "",
		},
		"another folder":      {request{object: ownFolder}, noSubmit, "FLINK_CONF_DIR"},
		"for the pods":        {request{object: ownFolder}, noTolerance, "FLINK_CONF_DIR"},
		"for the parallelism": {request{object: ownFolder}, narrow, "FLINK_CONF_DIR"},
		"not for the spec":    {request{object: ownFolder}, "job.state == 'running' && object.spec.image != ''", ""},
		"an overridden view": {
			request{object: app(entrypointArgs("jobmanager", "-Dparallelism.default=500"))},
			narrow,
			"overrides parallelism.default",
		},
		"digits that Java reads": {
			request{object: app(with("{pipeline.jobvertex-parallelism-overrides: 'a:５００'}"))}, narrow, "whole number",
		},
		"a toleration that only Flink takes": {
			request{object: app(with("{kubernetes.taskmanager.tolerations: 'operator:Exists,a:b'}")), gateOnly: true},
			noTolerance,
			"tolerations",
		},
		"a template on the operator's disk": {
			request{object: app(with("{kubernetes.pod-template-file: /a.yaml}")), gateOnly: true},
			noTolerance,
			"pod-template-file",
		},
	} {
		finding := findingOf(t, row.expression, row.request)
		if row.cause == "" {
			assert.Empty(t, finding, name)
		} else {
			assert.Regexp(t, "^the rule cannot be decided: .*"+row.cause, finding, name)
		}
	}
}

func TestAMessageHidesTheSecretOfAnOverride(t *testing.T) {
	spec := `rules: [{name: r, expression: "false", message: m, ` +
		`messageExpression: "'it is ' + config['db.password']", fix: f}]`
	r := request{object: app(entrypointArgs("jobmanager", "-Ddb.password="+secret))}
	findings := set(t, spec).Validate(r.input()).Findings
	assert.Contains(t, fmt.Sprint(findings), "it is ***.")
	assert.NotContains(t, fmt.Sprint(findings), secret)
}

func TestADefaultKnowsEveryNameOfItsKey(t *testing.T) {
	policies := set(t, `defaults: [{flinkConfiguration: {execution.state-recovery.from-local: "true"}}]`)
	own := app(onFlink120, with("{state.backend.local-recovery: false}"))
	assert.Same(t, own, policies.Default(request{object: own}.input()))

	stored := policies.Default(request{object: app(onFlink120)}.input())
	assert.JSONEq(t, `{"execution.state-recovery.from-local": "true"}`, settingsOf(stored))
	assert.Same(t, own, policies.Default(request{object: own, old: stored}.input()),
		"the author's value wins over one to restore")
	assert.JSONEq(t, `{"state.backend.local-recovery": "true"}`,
		settingsOf(policies.Default(request{object: app(onFlink118)}.input())))
}

func TestAMapIsSeenWhenItIsWrittenAsKeys(t *testing.T) {
	for settings, expression := range map[string]string{
		"{kubernetes.secrets.db: /etc/db}": "%s['kubernetes.secrets'].contains('/etc/db')",
		"{kubernetes.taskmanager.node-selector: {pool: gpu, arch: arm}}": "" +
			"%s['kubernetes.taskmanager.node-selector'] == 'arch:arm,pool:gpu'",
		"{kubernetes.secrets: 'a:b', kubernetes.secrets.db: /etc/db}": "%s['kubernetes.secrets'] == 'a:b'",
		"{kubernetes.taskmanager.labels.a: b}":                        "!('kubernetes.taskmanager' in %s)",
	} {
		for _, variable := range []string{"config", "ownConfig"} {
			assertSees(t, request{object: app(with(settings))}, fmt.Sprintf(expression, variable))
		}
	}
}

func TestEnvFromOnlyWarnsAndExcusesNothing(t *testing.T) {
	const envFrom = "envFrom: [{secretRef: {name: keys}}]"
	const stock = `spec: {image: "flink:2.1"}`
	imports := flinkContainer(envFrom)
	pinned := flinkContainer(envFrom + ", env: [{name: FLINK_CONF_DIR, value: /opt/flink/conf}]")
	warned := []string{"warning a/r"}
	refused := []string{"error a/r", "error a/s"}
	for name, row := range map[string]struct {
		request    request
		expression string
		want       []string
	}{
		"a stock image": {request{object: app(stock, imports)}, noSubmit + " && config.all(key, key != 'a')", nil},
		"another image": {request{object: app(imports)}, noSubmit, warned},
		"under Apache":  {request{object: app(stock, imports), gateOnly: true}, noSubmit, warned},
		"for the pods": {
			request{object: app(imports), gateOnly: true}, "!has(pods.taskManager.spec.tolerations)", warned,
		},
		"with the folder named": {request{object: app(pinned), gateOnly: true}, noSubmit, nil},
		"a key of a script":     {request{object: app(stock, imports)}, "!('env.java.opts.all' in config)", warned},
		"a rule that fails":     {request{object: app(imports, with("{web.submit.enable: true}"))}, noSubmit, refused},
		"on a missing key":      {request{object: app(imports)}, "config['a'] == 'b'", refused},
		"for one role": {
			request{object: app(imports, entrypointArgs("taskmanager", "-Dweb.submit.enable=true"))}, noSubmit, refused,
		},
		"beside a more serious uncertainty": {
			request{object: app(imports, entrypointArgs("jobmanager", `-Da="$A"`))}, "'a' in config", []string{"error a/r"},
		},
	} {
		spec := fmt.Sprintf(
			"rules: [{name: r, expression: %[1]q, message: m, fix: f}, {name: s, expression: %[1]q, message: m, fix: f}]",
			row.expression)
		findings := slices.DeleteFunc(set(t, spec).Validate(row.request.input()).Findings, func(finding rules.Finding) bool {
			return !strings.HasPrefix(finding.Rule, "a/")
		})
		assert.Equal(t, row.want, names(findings), name)
	}
}
