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
	{"spec-too-large", refuse, app, ``, withLog(1401), withLog(1398), "limit of 1400 KiB"},
	{"pod-template-past-limit", refuse, app, ``, tinyQuantity, `pod: {volumes: [{name: v, emptyDir: {sizeLimit: "1e9"}}]}`, "exponent of 3 digits"},
	{"resource-invalid", refuse, app, ``, `spec: {taskManager: {resource: {ephemeralStorage: "1e-999999999"}}}`, ``, "exponent of 3 digits"},
	{"config-value-missing", warn, app, ``,
		`metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"spec":{"flinkConfiguration":{"s3.endpoint":null}}}'}}`,
		`metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"spec":{"job":null}}'}}`, "has left it out"},
	{"config-value-missing", refuse, app, ``, `config: {orders.topics: [a, null]}`, `config: {orders.topics: [a, "null"]}`, "lacks a value"},
	{"config-value-boolean", refuse, app, ``, `config: {restart-strategy.type: off}`, `config: {restart-strategy.type: "off"}`, "in quotes"},
	{"config-value-boolean", refuse, job, ``, `config: {restart-strategy: no}`, `config: {pipeline.object-reuse: off, orders.audit: off}`, "in quotes"},
	{"variable-unfilled", refuse, app, ``, `job: {jarURI: "${JAR}"}`, `job: {args: ["${JAR}"]}`, "spec.job.jarURI"},
	{"variable-unfilled", refuse, app, ``, `job: {jarURI: "local:///opt/$JAR_NAME"}`, `job: {jarURI: "https://jars.example.com/$web/a.jar?sig=$ABC"}`, "envsubst"},
	{"variable-unfilled", refuse, job, ``, `job: {jarURI: "https://jars.example.com/$(VERSION)/a.jar"}`, ``, "envsubst"},
	{"variable-unfilled", refuse, app, ``, `job: {entryClass: "$MAIN"}`, `job: {entryClass: "com.example.Jobs$ETL"}`, "entryClass"},
	{"variable-unfilled", warn, app, ``, `job: {initialSavepointPath: "s3://state/{{ .Values.from }}"}`, ``, "initialSavepointPath"},
	{"variable-unfilled", refuse, app, ``, `job: {jarURI: "local:///opt/${JAR:-a.jar}"}`, ``, "spec.job.jarURI"},
	{"variable-unfilled", refuse, app, ``, `pod: {initContainers: [{name: fetch, image: "${IMAGE}"}]}`, `pod: {initContainers: [{name: fetch, image: curl, args: ["${URL}"]}]}`, "initContainers[0].image"},
	{"variable-unfilled", refuse, snapshot, ``, `spec: {savepoint: {path: "s3://state/${NAME}"}}`, `spec: {savepoint: {path: "s3://state/${NAME}/savepoint-1", alreadyExists: true}}`, "spec.savepoint.path"},
	{"variable-unfilled", refuse, snapshot, `app: {config: {execution.checkpointing.savepoint-dir: "s3://state/${ENV}"}}`, `spec: {savepoint: {path: "s3://state/${NAME}"}}`, `spec: {savepoint: {path: "s3://state/${ENV}"}}`, "spec.savepoint.path"},
	{"variable-unfilled", refuse, app, ``, dirVariable, ``, "execution.checkpointing.dir"},
	{"variable-unfilled", refuse, app, ``, `config: {state.savepoints.dir: "s3://state/$TEAM"}`, ``, "state.savepoints.dir"},
	{"variable-unfilled", warn, app, ``, `config: {orders.url: "${URL}"}`, `config: {env.java.opts.all: "-Dpod=${POD}", s3.access-key: "${env.KEY}"}`, "orders.url"},
}

func TestAnotherImageMayFillAVariableOfItsContainer(t *testing.T) {
	const defined = `config: {containerized.master.env.BUCKET: state}`
	findings := newScene(t, app, false, dirVariable, defined).judge()
	assert.Empty(t, refusing(findings))
	assert.Len(t, of("variable-unfilled", findings), 1)
	assert.Contains(t, refusing(newScene(t, app, false, dirVariable, defined, stockImage).judge()), "variable-unfilled")
}

func refusingUpdate(t *testing.T, old string, edits ...string) []string {
	before, after := newScene(t, app, false, old), newScene(t, app, false, append([]string{old}, edits...)...)
	return refusing(after.judgeRequest(admission.Request{Old: before.object(app, before.edits...), New: after.object(app, after.edits...)}))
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
