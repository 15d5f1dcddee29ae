package rules_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice-operator/sluice/webhook/admission"
)

// escapedText takes 20 bytes a character once it is stored as JSON, and twice more as JSON inside JSON.
func escapedText(kibibytes int) string { return `"` + strings.Repeat("<", kibibytes<<10/20) + `"` }

func withLog(kibibytes int) string {
	return `spec: {logConfiguration: {log4j-console.properties: ` + escapedText(kibibytes) + `}}`
}

const (
	tinyQuantity = `pod: {volumes: [{name: v, emptyDir: {sizeLimit: "1e-999999999"}}]}`
	dirVariable  = `config: {execution.checkpointing.dir: "s3://${BUCKET}/cp"}`
	stockImage   = `spec: {image: "flink:2.1"}`
)

var inputRows = []row{
	{
		rule: "spec-too-large", want: refuse, on: app,
		bad:  withLog(1401),
		good: withLog(1398),
		says: "limit of 1400 KiB",
	},
	{
		rule: "pod-template-past-limit", want: refuse, on: app,
		bad:  tinyQuantity,
		good: `pod: {volumes: [{name: v, emptyDir: {sizeLimit: "1e9"}}]}`,
		says: "exponent of 3 digits",
	},
	{
		rule: "resource-invalid", want: refuse, on: app,
		bad:  `spec: {taskManager: {resource: {ephemeralStorage: "1e-999999999"}}}`,
		says: "exponent of 3 digits",
	},
	{
		rule: "config-value-missing", want: warn, on: app,
		bad: `metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: ` +
			`'{"spec":{"flinkConfiguration":{"s3.endpoint":null}}}'}}`,
		good: `metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"spec":{"job":null}}'}}`,
		says: "has left it out",
	},
	{
		rule: "config-value-missing", want: refuse, on: app,
		bad:  `config: {orders.topics: [a, null]}`,
		good: `config: {orders.topics: [a, "null"]}`,
		says: "lacks a value",
	},
	{
		rule: "config-value-boolean", want: refuse, on: app,
		bad:  `config: {restart-strategy.type: off}`,
		good: `config: {restart-strategy.type: "off"}`,
		says: "in quotes",
	},
	{
		rule: "config-value-boolean", want: refuse, on: job,
		bad:  `config: {restart-strategy: no}`,
		good: `config: {pipeline.object-reuse: off, orders.audit: off}`,
		says: "in quotes",
	},
	{
		rule: "variable-unfilled", want: refuse, on: app,
		bad:  `job: {jarURI: "${JAR}"}`,
		good: `job: {args: ["${JAR}"]}`,
		says: "spec.job.jarURI",
	},
	{
		rule: "variable-unfilled", want: refuse, on: app,
		bad:  `job: {jarURI: "local:///opt/$JAR_NAME"}`,
		good: `job: {jarURI: "https://jars.example.com/$web/a.jar?sig=$ABC"}`,
		says: "envsubst",
	},
	{
		rule: "variable-unfilled", want: refuse, on: job,
		bad:  `job: {jarURI: "https://jars.example.com/$(VERSION)/a.jar"}`,
		says: "envsubst",
	},
	{
		rule: "variable-unfilled", want: refuse, on: app,
		bad:  `job: {entryClass: "$MAIN"}`,
		good: `job: {entryClass: "com.example.Jobs$ETL"}`,
		says: "entryClass",
	},
	{
		rule: "variable-unfilled", want: warn, on: app,
		bad:  `job: {initialSavepointPath: "s3://state/{{ .Values.from }}"}`,
		says: "initialSavepointPath",
	},
	{
		rule: "variable-unfilled", want: refuse, on: app,
		bad:  `job: {jarURI: "local:///opt/${JAR:-a.jar}"}`,
		says: "spec.job.jarURI",
	},
	{
		rule: "variable-unfilled", want: refuse, on: app,
		bad:  `pod: {initContainers: [{name: fetch, image: "${IMAGE}"}]}`,
		good: `pod: {initContainers: [{name: fetch, image: curl, args: ["${URL}"]}]}`,
		says: "initContainers[0].image",
	},
	{
		rule: "variable-unfilled", want: refuse, on: snapshot,
		bad:  `spec: {savepoint: {path: "s3://state/${NAME}"}}`,
		good: `spec: {savepoint: {path: "s3://state/${NAME}/savepoint-1", alreadyExists: true}}`,
		says: "spec.savepoint.path",
	},
	{
		rule: "variable-unfilled", want: refuse, on: snapshot,
		given: `app: {config: {execution.checkpointing.savepoint-dir: "s3://state/${ENV}"}}`,
		bad:   `spec: {savepoint: {path: "s3://state/${NAME}"}}`,
		good:  `spec: {savepoint: {path: "s3://state/${ENV}"}}`,
		says:  "spec.savepoint.path",
	},
	{
		rule: "variable-unfilled", want: refuse, on: app,
		bad:  dirVariable,
		says: "execution.checkpointing.dir",
	},
	{
		rule: "variable-unfilled", want: refuse, on: app,
		bad:  `config: {state.savepoints.dir: "s3://state/$TEAM"}`,
		says: "state.savepoints.dir",
	},
	{
		rule: "variable-unfilled", want: warn, on: app,
		bad:  `config: {orders.url: "${URL}"}`,
		good: `config: {env.java.opts.all: "-Dpod=${POD}", s3.access-key: "${env.KEY}"}`,
		says: "orders.url",
	},
}

func TestAnotherImageMayFillAVariableOfItsContainer(t *testing.T) {
	const defined = `config: {containerized.master.env.BUCKET: state}`
	findings := newFixture(t, app, false, dirVariable, defined).validate()
	assert.Empty(t, refusing(findings))
	assert.Len(t, ofRule("variable-unfilled", findings), 1)
	assert.Contains(t, refusing(newFixture(t, app, false, dirVariable, defined, stockImage).validate()),
		"variable-unfilled")
}

func refusingUpdate(t *testing.T, old string, edits ...string) []string {
	before := newFixture(t, app, false, old)
	after := newFixture(t, app, false, append([]string{old}, edits...)...)
	return refusing(after.validateRequest(admission.Request{
		Old: before.object(app, before.edits...), New: after.object(app, after.edits...),
	}))
}

func TestAResourceThatIsTooLargeMayNotGrow(t *testing.T) {
	assert.Empty(t, refusingUpdate(t, withLog(1450), `spec: {image: "registry.example.com/flink:1.0.1"}`))
	assert.Empty(t, refusingUpdate(t, withLog(1450), withLog(1420)))
	assert.Equal(t, []string{"spec-too-large"}, refusingUpdate(t, withLog(1450), withLog(1460)))
}

func TestATemplatePastALimitIsNotDeployedAgain(t *testing.T) {
	assert.Empty(t, refusingUpdate(t, tinyQuantity, `metadata: {labels: {team: etl}}`))
	assert.Empty(t, refusingUpdate(t, tinyQuantity, `job: {state: suspended}`))
	assert.Empty(t, refusingUpdate(t, tinyQuantity, `pod: {volumes: []}`))
	assert.Equal(t, []string{"pod-template-past-limit"}, refusingUpdate(t, tinyQuantity, `spec: {restartNonce: 1}`))
}
