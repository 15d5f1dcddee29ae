package rules_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func entrypointArgs(text string) string {
	return fmt.Sprintf(`config: {kubernetes.jobmanager.entrypoint.args: %q}`, text)
}

func flinkContainer(fields string) string {
	return `pod: {containers: [{name: flink-main-container, ` + fields + `}], volumes: [{name: own, emptyDir: {}}]}`
}

var launchRows = []row{
	{
		rule: "config-overridden", want: refuse, on: app,
		bad:  entrypointArgs("-Dhigh-availability.type=none"),
		good: entrypointArgs(`-Ds3.secret-key="$KEY"`),
		says: "overrides high-availability.type",
	},
	{
		rule: "config-overridden", want: refuse, on: session,
		bad:  `config: {kubernetes.taskmanager.entrypoint.args: "-D state.checkpoints.dir=file:///tmp"}`,
		says: "write the setting in flinkConfiguration",
	},
	{
		rule: "config-overridden", want: refuseGateOnly, on: app,
		given: standalone,
		bad:   `job: {args: [-Dparallelism.default=500]}`,
		good:  `job: {args: [--rate, -Dparallelism.default=500]}`,
		says:  "spec.job.args",
	},
	{
		rule: "config-overridden", want: refuse, on: app,
		given: standalone,
		bad:   `job: {args: [--rate, -Djobmanager.memory.heap.size=1m]}`,
		good:  `job: {args: [--rate, -Dorders.size=1m]}`,
		says:  "jobmanager.memory.heap.size",
	},
	{
		rule: "config-bypassed", want: refuse, on: app,
		bad:  entrypointArgs("$OPTIONS"),
		good: entrypointArgs("-Dk=v"),
		says: "-Dkey=value",
	},
	{
		rule: "config-bypassed", want: warn, on: app,
		bad:  entrypointArgs("-Dk=$V"),
		good: entrypointArgs(`-Dk="$V"`),
		says: "double quotes",
	},
	{
		rule: "config-bypassed", want: refuse, on: app,
		bad:  flinkContainer(`env: [{name: FLINK_CONF_DIR, value: /own}]`),
		good: flinkContainer(`envFrom: [{secretRef: {name: keys}}]`),
		says: "FLINK_CONF_DIR",
	},
	{
		rule: "config-bypassed", want: refuse, on: app,
		bad:  flinkContainer(`volumeMounts: [{name: own, mountPath: /opt/flink/conf/config.yaml, subPath: c}]`),
		good: flinkContainer(`volumeMounts: [{name: own, mountPath: /opt/flink/conf/core-site.xml, subPath: c}]`),
		says: "hides the configuration",
	},
	{
		rule: "config-variable-ignored", want: warn, on: app,
		bad:  flinkContainer(`env: [{name: FLINK_PROPERTIES, value: "a: b"}]`),
		good: flinkContainer(`env: [{name: TZ, value: UTC}]`),
		says: "FLINK_PROPERTIES",
	},
}

func TestAnOldOverrideCannotTakeANewValue(t *testing.T) {
	inModes(t, func(t *testing.T, gateOnly bool) {
		old := entrypointArgs("-Dparallelism.default=2")
		refusals := func(edit string) []string {
			return refusing(newFixture(t, app, gateOnly, old, `old: {}`, edit).validate())
		}
		assert.Empty(t, refusals(entrypointArgs("-Dparallelism.default=2 -Dk=v")))
		assert.Equal(t, []string{"config-overridden"}, refusals(entrypointArgs("-Dparallelism.default=500")))
	})
}
