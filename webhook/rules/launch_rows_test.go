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

const inStandaloneMode = `spec: {mode: standalone}`

var launchRows = []row{
	{
		"config-overridden", refuse, app, ``,
		entrypointArgs("-Dhigh-availability.type=none"), entrypointArgs(`-Ds3.secret-key="$KEY"`),
		"overrides high-availability.type",
	},
	{
		"config-overridden", refuse, session, ``,
		`config: {kubernetes.taskmanager.entrypoint.args: "-D state.checkpoints.dir=file:///tmp"}`, ``,
		"write the setting in flinkConfiguration",
	},
	{
		"config-overridden", refuseGate, app, inStandaloneMode,
		`job: {args: [-Dparallelism.default=500]}`, `job: {args: [--rate, -Dparallelism.default=500]}`,
		"spec.job.args",
	},
	{
		"config-overridden", refuse, app, inStandaloneMode,
		`job: {args: [--rate, -Djobmanager.memory.heap.size=1m]}`, `job: {args: [--rate, -Dorders.size=1m]}`,
		"jobmanager.memory.heap.size",
	},
	{"config-bypassed", refuse, app, ``, entrypointArgs("$OPTIONS"), entrypointArgs("-Dk=v"), "-Dkey=value"},
	{"config-bypassed", warn, app, ``, entrypointArgs("-Dk=$V"), entrypointArgs(`-Dk="$V"`), "double quotes"},
	{
		"config-bypassed", refuse, app, ``,
		flinkContainer(`env: [{name: FLINK_CONF_DIR, value: /own}]`), flinkContainer(`envFrom: [{secretRef: {name: keys}}]`),
		"FLINK_CONF_DIR",
	},
	{
		"config-bypassed", refuse, app, ``,
		flinkContainer(`volumeMounts: [{name: own, mountPath: /opt/flink/conf/config.yaml, subPath: c}]`),
		flinkContainer(`volumeMounts: [{name: own, mountPath: /opt/flink/conf/core-site.xml, subPath: c}]`),
		"hides the configuration",
	},
	{
		"config-variable-ignored", warn, app, ``,
		flinkContainer(`env: [{name: FLINK_PROPERTIES, value: "a: b"}]`), flinkContainer(`env: [{name: TZ, value: UTC}]`),
		"FLINK_PROPERTIES",
	},
}

func TestAnOldOverrideCannotTakeANewValue(t *testing.T) {
	inModes(t, func(t *testing.T, gateOnly bool) {
		old := entrypointArgs("-Dparallelism.default=2")
		judge := func(edit string) []string { return refusing(newScene(t, app, gateOnly, old, `old: {}`, edit).judge()) }
		assert.Empty(t, judge(entrypointArgs("-Dparallelism.default=2 -Dk=v")))
		assert.Equal(t, []string{"config-overridden"}, judge(entrypointArgs("-Dparallelism.default=500")))
	})
}
