package rules_test

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/webhook/admission"
	"github.com/sluice-operator/sluice/webhook/rules"
	"github.com/sluice-operator/sluice/webhook/rules/examples"
)

// stockApp is the base of the examples.
var stockApp = base{v1beta1.KindDeployment, "app", examples.Base}

// exampleRows makes a row of each example, whose good manifest follows the fix.
func exampleRows() (rows []row) {
	layer := func(edit examples.Edit) string {
		text, err := json.Marshal(edit)
		utilruntime.Must(err)
		return string(text[1 : len(text)-1])
	}
	for _, example := range examples.All() {
		severity := rules.Error
		if example.Warns {
			severity = rules.Warning
		}
		want := map[string]severities{
			"": {severity, severity}, "full": {full: severity}, "gate-only": {gateOnly: severity},
		}[example.Only]
		rows = append(rows, row{
			rule: example.Rule, want: want, on: stockApp,
			given: layer(example.Broken), good: layer(example.Mended), says: example.Fix,
		})
	}
	return rows
}

// fix follows the fix that the first row of a rule gets.
type fix struct {
	// says is the part of the fix that is followed.
	says string
	// then is a layer on the row's bad manifest that does what it says.
	then string
}

const (
	noConfig   = `spec: {flinkConfiguration: null}`
	noTemplate = `spec: {podTemplate: null}`
	allExist   = `absent: []`
)

// fixes has the rules without an example, which need another kind, an update or facts.
var fixes = map[string]fix{
	"apache-keys-overlap":    {"Use its current name", config(`high-availability: null, high-availability.type: kubernetes`)},
	"apache-needs-field":     {`Set it to "flink"`, `spec: {serviceAccount: flink}`},
	"autoscaler-invalid":     {"0 or more", config(autoscaler + `scale-down.max-factor: 0`)},
	"autoscaler-no-room":     {"Raise it", config(`pipeline.max-parallelism: 128`)},
	"autoscaler-restarts":    {"to adaptive", config(adaptiveScheduler)},
	"ha-quorum-invalid":      {"Write it as in", config(`high-availability.zookeeper.quorum: "zk:2181"`)},
	"ha-unused":              {"high-availability.type: zookeeper", config(`high-availability.type: zookeeper`)},
	"sql-secret-exposed":     {"option for a password", withScript(passwordOption + insert)},
	"state-ignored":          {"Keep the streaming mode", config(`execution.runtime-mode: null`)},
	"sql-catalog-risk":       {"IF NOT EXISTS", withScript("USE CATALOG c; CREATE TABLE IF NOT EXISTS a (n INT);" + insert)},
	"tls-unused":             {"remove the key", noConfig},
	"sql-script-forbidden":   {"who may read it", `mayNotRead: false`},
	"blue-green-ignored":     {"Did you mean", blueGreenSetting("abort.grace-periods", "null")},
	"blue-green-in-place":    {"leave execution.checkpointing.create-subdir on", inTemplate(`flinkConfiguration: null`)},
	"blue-green-invalid":     {"Give a", blueGreenSetting("abort.grace-period", "5 min")},
	"blue-green-overlaps":    {"to overlap", blueGreenSetting("strategy", "overlap")},
	"bucket-missing":         {"Create the bucket", allExist},
	"changelog-standalone":   {"Use native mode", `spec: {mode: native}`},
	"checkpoint-dir-missing": {"Set execution.checkpointing.dir to a bucket", config(checkpointsOnS3)},
	"checkpoints-in-memory":  {"to filesystem", config(`execution.checkpointing.storage: filesystem`)},
	"claim-missing":          {"Create it", allExist},
	"cluster-breaks-job":     {"delete that job first", `jobs: []`},
	"cluster-kind-changed":   {"Create a new FlinkDeployment", asNew},
	"config-key-forbidden":   {"Remove the key", noConfig},
	"config-key-misspelt": {
		"taskmanager.numberOfTaskSlots", config(`taskmanager.numberOfTaskSlot: null, taskmanager.numberOfTaskSlots: 4`),
	},
	"config-key-on-cluster":   {`Set it on FlinkDeployment "shared"`, cluster(config(`taskmanager.numberOfTaskSlots: 4`))},
	"config-key-shadowed":     {"Keep one", config(`state: null`)},
	"config-key-unavailable":  {"Remove it", noConfig},
	"config-map-missing":      {"Create it", allExist},
	"config-overridden":       {"Remove the option", noConfig},
	"config-unreadable":       {"keys and values", `spec: {flinkConfiguration: {taskmanager.numberOfTaskSlots: 2}}`},
	"config-unwritable":       {"use Flink 1.19", `spec: {flinkVersion: v1_19}`},
	"config-value-missing":    {"remove it", `metadata: {annotations: null}`},
	"config-variable-ignored": {"in flinkConfiguration", noTemplate + `, ` + config(`a: b`)},
	"deployment-changed":      {"create a new FlinkSessionJob", asNew},
	"deployment-missing":      {`Did you mean "shared"?`, `spec: {deploymentName: shared}`},
	"deployment-name-invalid": {"the name of a session cluster", `spec: {deploymentName: shared}`},
	"deployment-not-session":  {"Name a session cluster", `spec: {deploymentName: shared}`},
	"deployment-terminating":  {"create it again", cluster(`metadata: {deletionTimestamp: null}`)},
	"entry-class-missing":     {`Did you mean "Orders"?`, `job: {entryClass: Orders}, jar: {hasEntryClass: true}`},
	"entry-class-required":    {"Set entryClass", `job: {entryClass: Orders}`},
	"field-unknown":           {"Correct its spelling", `unknownField: false`},
	"ha-advised":              {"high-availability.type: kubernetes and a durable", config(haOnS3)},
	"ha-required":             {"high-availability.type: kubernetes and a durable", config(haOnS3)},
	"health-check-needs-recovery": {"Remove " + operator + "jm-deployment-recovery.enabled",
		config(operator + `jm-deployment-recovery.enabled: null`)},
	"ingress-invalid":      {"{{name}}.example.com", `spec: {ingress: {template: "{{name}}.example.com"}}`},
	"jar-headers-exposed":  {"other.example", cluster(config(headerHosts("other.example")))},
	"jar-headers-withheld": {"add jars.example.com to", cluster(config(headerHosts("jars.example.com")))},
	"jar-not-allowed":      {"artifacts.allow", `probe: ""`},
	"jar-on-one-role":      {"to spec.podTemplate", cluster(jobManager(`podTemplate: null`) + `, pod: {` + mountsJar + `}`)},
	"jar-unreachable":      {"Publish the jar", `probe: ""`},
	"jar-unverified":       {"look at its server", `probe: ""`},
	"job-missing":          {"Add spec.job with a jarURI", `job: {parallelism: 1, jarURI: "https://jars.example.com/a.jar"}`},
	"log-file-unknown": {
		"log4j-console.properties", `spec: {logConfiguration: {log4j.properties: null, log4j-console.properties: x}}`,
	},
	"mode-changed":               {"Create a new FlinkDeployment", asNew},
	"name-invalid":               {"at most 45", `metadata: {name: ` + strings.Repeat("a", 45) + `}`},
	"not-supported":              {"Remove it", noConfig},
	"owner-invalid":              {"such as Job/nightly", owner("Job/nightly")},
	"owner-missing":              {"Create it first", `owner: ""`},
	"owner-not-set":              {"name an owner as <kind>/<name>", owner("Job/nightly") + `, owner: ""`},
	"owner-unreadable":           {"Ask for that right", `owner: ""`},
	"parallelism-invalid":        {"1 or more", `job: {parallelism: 1}`},
	"pod-refused":                {"to comply", `pod: {hostPID: false}`},
	"pod-template-past-limit":    {"within the limit", `pod: {volumes: [{name: v, emptyDir: {sizeLimit: 1Gi}}]}`},
	"pod-template-undecodable":   {"as in a Pod", `pod: {containers: [{name: flink-main-container}]}`},
	"pod-template-unknown-field": {"Correct its spelling", `pod: {nodeSelectors: null, nodeSelector: {a: b}}`},
	"redeploy-without-path":      {"Set initialSavepointPath", `job: {initialSavepointPath: "s3://state/s"}`},
	"replicas-invalid":           {"1 or more", jobManager(`replicas: 1`)},
	"resource-above-limit":       {"Raise the limit", taskManager(`resources: {limits: {memory: 2Gi}}`)},
	"resource-ignored":           {"into resources.requests", taskManager(`resource: null, resources: {requests: {cpu: 2}}`)},
	"savepoint-dir-missing":      {"Set execution.checkpointing.savepoint-dir to a bucket", config(savepointsOnS3)},
	"service-account-missing":    {"create serviceaccount", allExist},
	"service-account-rights":     {"create rolebinding", `noRights: false`},
	"sluice-namespace":           {"another namespace", `metadata: {namespace: etl}`},
	"snapshot-impossible": {
		"one of its FlinkSessionJobs", `spec: {jobReference: {kind: FlinkSessionJob, name: orders}}`,
	},
	"snapshot-invalid":            {"exactly one", `spec: {checkpoint: null}`},
	"snapshot-target-missing":     {`Did you mean "app"?`, `spec: {jobReference: {name: app}}`},
	"spec-too-large":              {"move large values", withLog(1)},
	"spec-undecodable":            {"without quotes", `job: {parallelism: 2}`},
	"sql-fields-invalid":          {"Remove them", `job: {args: null}`},
	"sql-key-forbidden":           {"Remove the statement", withScript(insert)},
	"sql-script-invalid":          {"End it with an INSERT", withScript(insert)},
	"sql-script-missing":          {"Create it", allExist},
	"sql-state-at-risk":           {"take the edit back", withScript(insert)},
	"sql-unsupported":             {"Use Flink 1.20", `spec: {flinkVersion: v1_20}`},
	"sql-variable-missing":        {"with a secretKeyRef", passwordVariable},
	"state-loss-unconfirmed":      {`sluice.dev/confirm-state-loss: "7"`, strings.TrimPrefix(confirming("7"), ", ")},
	"storage-address-credentials": {"Take it out of the address", config(`state.checkpoints.dir: "s3p://state/c"`)},
	"storage-not-durable":         {"Use a bucket", config(haOnS3, checkpointsOnS3)},
	"storage-not-shared":          {"Mount one volume", taskManager(`podTemplate: null`)},
	"storage-one-node":            {"Use a bucket", config(haOnS3, checkpointsOnS3)},
	"tls-unreachable":             {"tls.create=true", `tlsStores: server`},
	"upgrade-mode-unset":          {"set upgradeMode to last-state", lastState},
	"value-invalid":               {"Use one of stateless", stateless},
	"vertex-parallelism-ignored":  {"Remove it", config(`pipeline.jobvertex-parallelism-overrides: null`)},
	"version-change-unsafe":       {"Resume it on Flink 1.20", `spec: {flinkVersion: v1_20}`},
	"version-missing":             {"such as v2_1", `spec: {flinkVersion: v2_1}`},
	"version-unsupported":         {"1.15 or later", `spec: {flinkVersion: v1_15}`},
}

// asNew stands for a fix that creates another resource in place of an update.
const asNew = "as a new resource"

func TestFollowingAFixRemovesTheFindingAndBringsNoError(t *testing.T) {
	for _, rule := range rules.Catalogue() {
		hasExample := slices.ContainsFunc(examples.All(), func(e examples.Example) bool { return e.Rule == rule.Name })
		// An example's fix is followed by TestAGoodManifestPasses. The rule edit-restarts only says what an edit does.
		if hasExample || rule.Name == rules.EditRestarts.Name {
			continue
		}
		t.Run(rule.Name, func(t *testing.T) {
			require.Contains(t, fixes, rule.Name, "give the rule an example, or an entry in fixes")
			fix := fixes[rule.Name]
			r := rows[slices.IndexFunc(rows, func(r row) bool { return r.rule == rule.Name })]
			for _, gateOnly := range r.modes() {
				before := ofRule(rule.Name, newFixture(t, r.on, gateOnly, r.given, r.bad).validate())
				if len(before) == 0 {
					require.Empty(t, r.want.in(gateOnly))
					continue
				}
				assert.Contains(t, before[0].Fix, fix.says)
				mended := newFixture(t, r.on, gateOnly, r.given, r.bad, strings.TrimPrefix(fix.then, asNew))
				mended.update = mended.update && fix.then != asNew
				after := mended.validate()
				assert.Empty(t, ofRule(rule.Name, after))
				assert.Empty(t, rules.Errors(after))
			}
		})
	}
}

func TestAnExampleGetsOneFindingWithItsFix(t *testing.T) {
	for _, r := range exampleRows() {
		for _, gateOnly := range r.modes() {
			findings := ofRule(r.rule, newFixture(t, r.on, gateOnly, r.given).validate())
			if r.want.in(gateOnly) != "" && assert.Len(t, findings, 1, r.given) {
				assert.Contains(t, findings[0].Fix, r.says)
			}
		}
	}
}

var offeredValue = regexp.MustCompile(`Did you mean "(\w+)"\?|Use one of (.*)\.`)

func TestEveryVersionThatAFixOffersIsAccepted(t *testing.T) {
	for _, written := range []string{"v1_12", "v1_1", "v113", "1.20", "v3_0"} {
		findings := newFixture(t, session, false, `spec: {flinkVersion: "`+written+`"}`).validate()
		require.Len(t, findings, 1, written)
		offers := offeredValue.FindAllStringSubmatch(findings[0].Fix, -1)
		require.NotEmpty(t, offers)
		for _, offer := range offers {
			for version := range strings.SplitSeq(offer[1]+offer[2], ", ") {
				assert.Empty(t, newFixture(t, session, false, `spec: {flinkVersion: `+version+`}`).validate(), version)
			}
		}
	}
}

// A job may run in spite of a rule, for example because a webhook changes its pods. Its owner must be able to go on.
func TestAJobThatRunsWithAnErrorCanBeEdited(t *testing.T) {
	edits := []string{
		`job: {parallelism: 7}`, suspend, config(`pipeline.name: renamed`), `spec: {restartNonce: 1}`,
		jobManager(`resource: {cpu: 2}`),
	}
	for _, r := range exampleRows() {
		for _, gateOnly := range r.modes() {
			broken := newFixture(t, r.on, gateOnly, r.given)
			old := broken.object(r.on, broken.edits...)
			for _, change := range edits {
				edited := newFixture(t, r.on, gateOnly, r.given, change)
				request := admission.Request{Old: old, New: edited.object(r.on, edited.edits...)}
				assert.Empty(t, rules.Errors(edited.validateRequest(request)), "%s, then %s", r.given, change)
			}
		}
	}
}

func TestAnOldErrorOutlastsANewImageAndVersion(t *testing.T) {
	for _, mistake := range []string{
		jarAt("local:///opt/flink/jobs/orders.jar"), `pod: {securityContext: {runAsNonRoot: true}}`,
		config(`restart-strategy.type: fixed_delay`), `job: {args: [-py, orders.py]}`,
	} {
		const upgrade = `spec: {image: "flink:2.2.0", flinkVersion: v2_2}`
		findings := newFixture(t, stockApp, false, mistake, `old: {}`, upgrade).validate()
		assert.NotEmpty(t, findings)
		assert.Empty(t, rules.Errors(findings))
	}
}
