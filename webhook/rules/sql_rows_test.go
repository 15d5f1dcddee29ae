package rules_test

import (
	"context"
	"strconv"

	"k8s.io/apimachinery/pkg/types"

	"github.com/sluice-operator/sluice/webhook/admission"
	"github.com/sluice-operator/sluice/webhook/rules"
)

const (
	insert           = "INSERT INTO a SELECT * FROM b;"
	passwordOption   = "CREATE TABLE a WITH ('password' = '${env:PASSWORD}');"
	fromConfigMap    = `job: {jarURI: null, sql: {configMapKeyRef: {name: queries, key: orders.sql}}}`
	passwordVariable = `pod: {containers: [{name: flink-main-container,
		env: [{name: PASSWORD, valueFrom: {secretKeyRef: {name: db, key: password}}}]}]}`
)

func withScript(text string) string {
	return `job: {jarURI: null, sql: {script: ` + strconv.Quote(text) + `}}`
}

// Script gives each ConfigMap a script under orders.sql, and one without a job under tables.sql.
func (s *fixture) Script(_ context.Context, configMap types.NamespacedName, key string) rules.Script {
	if s.exists(configMap.Name) == rules.No {
		return rules.Script{ConfigMapExists: rules.No}
	}
	return rules.Script{ConfigMapExists: rules.Yes, Text: map[string]string{"orders.sql": insert, "tables.sql": "USE a"}[key]}
}

func (s *fixture) MayReadConfigMap(context.Context, types.NamespacedName, admission.User) bool {
	return !s.facts.MayNotRead
}

var sqlRows = []row{
	{
		rule: "sql-unsupported", want: refuseFull, on: app, given: withScript(insert),
		bad: `spec: {flinkVersion: v1_19}`, good: `spec: {flinkVersion: v1_20}`, says: "this version",
	},
	{rule: "sql-unsupported", want: refuseGateOnly, on: app, bad: withScript(insert), says: "Apache operator"},
	{rule: "sql-unsupported", want: refuseGateOnly, on: job, bad: fromConfigMap, says: "Apache operator"},
	{
		rule: "sql-fields-invalid", want: refuseFull, on: app, given: withScript(insert),
		bad: `job: {args: [a]}`, says: "or args",
	},
	{rule: "sql-fields-invalid", want: refuseFull, on: job, given: fromConfigMap, bad: withScript(insert), says: "either"},
	{
		rule: "sql-script-missing", want: refuseFull, on: app, given: fromConfigMap,
		bad: `absent: [queries]`, says: `no ConfigMap "queries"`,
	},
	{
		rule: "sql-script-missing", want: refuseFull, on: job, given: fromConfigMap,
		bad: `job: {sql: {configMapKeyRef: {key: order.sql}}}`, says: `key "order.sql"`,
	},
	{
		rule: "sql-script-missing", want: warnFull, on: app, given: fromConfigMap,
		bad: `absent: [queries], dryRun: true`, says: `no ConfigMap "queries"`,
	},
	{rule: "sql-script-forbidden", want: refuseFull, on: job, given: fromConfigMap, bad: `mayNotRead: true`, says: `"queries"`},
	{
		rule: "sql-script-forbidden", want: refuseFull, on: job, given: fromConfigMap + `, mayNotRead: true`,
		bad:  `old: {job: {sql: {configMapKeyRef: {key: tables.sql}}}}, job: {sql: {loadedScript: "` + insert + `"}}`,
		good: `old: {}`, says: "may not read",
	},
	{
		rule: "sql-script-invalid", want: refuseFull, on: app, given: withScript(insert),
		bad: withScript("USE a"), says: "no job",
	},
	{
		rule: "sql-script-invalid", want: refuseFull, on: job, given: withScript(insert),
		bad: withScript(insert + "\n" + insert), says: "in line 2, a second job",
	},
	{
		rule: "sql-script-invalid", want: refuseFull, on: job, given: fromConfigMap,
		bad: `job: {sql: {configMapKeyRef: {key: tables.sql}}}`, says: "no job",
	},
	{
		rule: "sql-key-forbidden", want: refuseFull, on: app, given: withScript(insert),
		bad:  withScript("SET 'execution.savepoint.path' = 's3://a/b';" + insert),
		good: withScript("SET 'table.exec.state.ttl' = '1 d';" + insert), says: "execution.savepoint.path",
	},
	{
		rule: "sql-key-forbidden", want: refuseFull, on: job, given: withScript(insert),
		bad: withScript("set table.dml-sync=true;" + insert), says: "table.dml-sync",
	},
	{
		rule: "sql-catalog-risk", want: warnFull, on: app, given: withScript(insert),
		bad: withScript("USE CATALOG c;\nDROP TABLE a;" + insert), says: "in line 2, a table is dropped",
	},
	{
		rule: "sql-secret-exposed", want: warnFull, on: app,
		given: withScript("CREATE TABLE a WITH ('path' = '/a/${env:PASSWORD}');" + insert),
		bad:   passwordVariable, good: config(`containerized.master.env.PASSWORD: open`), says: `option "path"`,
	},
	{
		rule: "sql-variable-missing", want: warnFull, on: app,
		given: withScript(passwordOption + insert),
		good:  passwordVariable, says: `"PASSWORD"`,
	},
	{
		rule: "sql-state-at-risk", want: warnFull, on: app,
		given: `job: {jarURI: null, upgradeMode: savepoint, sql: {script: "` + insert + `"}}, ` +
			config(checkpointsOnS3, savepointsOnS3),
		bad: `old: {}, ` + withScript("INSERT INTO a SELECT DISTINCT * FROM b"), good: `old: {}`, says: "does not start",
	},
	{
		rule: "sql-state-at-risk", want: warnFull, on: app,
		given: `job: {jarURI: null, upgradeMode: savepoint, sql: {script: "` + insert + `"}}, ` +
			config(checkpointsOnS3, savepointsOnS3),
		bad:  `old: {}, ` + config(`table.optimizer.agg-phase-strategy: TWO_PHASE`),
		good: `old: {}, ` + config(`execution.checkpointing.interval: 1 min`), says: "does not start",
	},
}
