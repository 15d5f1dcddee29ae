package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/sql"
	"github.com/sluice-operator/sluice/internal/render"
)

var (
	sqlUnsupported = define("sql-unsupported", Error, "A SQL job is in gate-only mode, or on a Flink before 1.20.")
	sqlFields      = define("sql-fields-invalid", Error,
		"`sql` lacks a script or has two, or stands beside `jarURI`, `entryClass` or `args`.")
	sqlScriptMissing = define("sql-script-missing", Error,
		"The ConfigMap or the key of a SQL script does not exist. A warning on a dry run.")
	sqlScriptForbidden = define("sql-script-forbidden", Error, "A SQL job names a ConfigMap that the requester may not read.")
	sqlScriptInvalid   = define("sql-script-invalid", Error,
		"A SQL script does not end in exactly one job, leaves a quote open, or has a variable where Flink could log it.")
	sqlKeyForbidden = define("sql-key-forbidden", Error,
		"A SQL script sets a key that Sluice owns, or that is fixed when the cluster starts.")
	sqlCatalogRisk = define("sql-catalog-risk", Warning,
		"A SQL script with a catalog of its own drops a table at each start, or has that catalog store a variable's value.")
	sqlSecretExposed = define("sql-secret-exposed", Warning,
		"A SQL script puts a Secret's value into an option that is not meant for one, where Flink may log it.")
	sqlVariableMissing = define("sql-variable-missing", Warning,
		"A SQL script reads an environment variable that the manifests do not give the JobManager.")
	sqlStateAtRisk = define("sql-state-at-risk", Warning,
		"An edit may change the plan of a stateful SQL job, so that its state no longer fits.")
)

const (
	sqlField = "spec.job.sql"
	// maxScriptFindings bounds the findings of one rule for one script.
	maxScriptFindings = 10
)

// Script is what the ConfigMap of a SQL job holds.
type Script struct {
	// Forbidden means that the requester may not read the ConfigMap. Nothing else is known then.
	Forbidden       bool
	ConfigMapExists Tristate
	// Text is empty if the key is absent.
	Text string
}

func checkSQL(v *validation) {
	if v.job == nil || !v.job.IsSQL() {
		return
	}
	if v.GateOnly {
		v.report(sqlUnsupported, sqlField, "the Apache operator runs no SQL scripts.",
			"Remove sql and name a jar that runs the script, or install Sluice in full mode.")
		return
	}
	if v.cluster != nil && v.cluster.Version.Known() && v.cluster.Version.Before(flink.V1_20) {
		v.report(sqlUnsupported, sqlField, "Sluice runs no SQL scripts on this version of Flink.", "Use Flink 1.20 or later.")
	}
	if !checkSQLFields(v) {
		return
	}
	spec := v.job.Spec.SQL
	field := sqlField + ".script"
	text := spec.Text()
	if spec.ConfigMapKeyRef != nil {
		field = sqlField + ".configMapKeyRef"
		text = cmp.Or(text, v.Facts.Script.Text)
	}
	if v.Facts.Script.Forbidden {
		v.report(sqlScriptForbidden, field,
			"you may not read the ConfigMap "+quote(spec.ConfigMapKeyRef.Name)+", whose text Sluice would copy into this resource.",
			"Put the text into spec.job.sql.script, or have this applied by someone who may read it.")
		return
	}
	if text == "" {
		checkScriptExists(v, field)
		return
	}
	script := sql.Parse(text)
	checkStatements(v, field, script)
	checkScriptVariables(v, field, script)
	checkExposedSecrets(v, field)
	checkScriptState(v, field, text)
}

// checkSQLFields reports whether it is clear where the script is.
func checkSQLFields(v *validation) bool {
	job := v.job.Spec
	if job.JarURI != "" || job.EntryClass != "" || len(job.Args) > 0 {
		v.report(sqlFields, sqlField, "a SQL job has no jarURI, entryClass or args.",
			"Remove them. Put connectors and functions into the image, or load them with ADD JAR.")
	}
	switch reference := job.SQL.ConfigMapKeyRef; {
	case (job.SQL.Script == "") == (reference == nil):
		v.report(sqlFields, sqlField, "it needs either a script or a configMapKeyRef.", "Set exactly one of them.")
	case reference != nil && (reference.Name == "" || reference.Key == ""):
		v.report(sqlFields, sqlField+".configMapKeyRef", "it needs a name and a key.", "Set both.")
	default:
		return true
	}
	return false
}

// checkScriptExists only warns on a dry run, which Flux and Helm make before they create the ConfigMap.
func checkScriptExists(v *validation, field string) {
	rule, remark := sqlScriptMissing, ""
	if v.DryRun {
		rule, remark = rule.asWarning(), " A real apply is refused unless it is there by then."
	}
	reference := v.job.Spec.SQL.ConfigMapKeyRef
	switch v.Facts.Script.ConfigMapExists {
	case No:
		v.report(rule, field,
			fmt.Sprintf("no ConfigMap %s in namespace %s.", quote(reference.Name), quote(v.New.Object.GetNamespace())),
			"Create it before this resource, or correct the name."+remark)
	case Yes:
		v.report(rule, field,
			fmt.Sprintf("the ConfigMap %s has no text under the key %s.", quote(reference.Name), quote(reference.Key)),
			"Put the script into its data, or correct the key."+remark)
	case Unknown:
	}
}

func checkStatements(v *validation, field string, script *sql.Script) {
	for _, fault := range script.Faults {
		place := ""
		if fault.Line > 0 {
			place = fmt.Sprintf("in line %d, ", fault.Line)
		}
		v.report(sqlScriptInvalid, field, place+fault.Cause+".", fault.Fix)
	}
	for _, risk := range script.Risks {
		v.report(sqlCatalogRisk, field, fmt.Sprintf("in line %d, %s.", risk.Line, risk.Cause), risk.Fix)
	}
	reported := 0
	for _, setting := range script.Settings {
		fix := "Remove the statement. If the job needs the setting, make it in the manifest."
		switch {
		case setting.Key == "table.dml-sync" && setting.Value != "false":
			fix = "Remove the statement: Sluice itself waits for the job."
		case flink.ScriptMaySet(setting.Key):
			continue
		}
		v.report(sqlKeyForbidden, field,
			fmt.Sprintf("in line %d, the script sets %s, which is not a script's to set.", setting.Line, quote(setting.Key)), fix)
		if reported++; reported == maxScriptFindings {
			return
		}
	}
}

func checkExposedSecrets(v *validation, field string) {
	if !v.configKnown() || v.cluster.JobManager.Unreadable {
		return
	}
	for _, option := range v.job.ExposedSecrets(v.cluster) {
		v.report(sqlSecretExposed, field,
			fmt.Sprintf("in line %d, the option %s may get a Secret's value, which Flink may then log. "+
				"So the status and the events will not show the messages of the job's exceptions.", option.Line, quote(option.Key)),
			"Use the connector's option for a password. If the value is no secret, set the variable without a Secret.")
	}
}

// checkScriptVariables only warns, since the image or another webhook may add a variable.
func checkScriptVariables(v *validation, field string, script *sql.Script) {
	names := script.Variables()
	if len(names) == 0 || !v.configKnown() || v.cluster.JobManager.Unreadable {
		return
	}
	containers := render.CheckedTemplate(v.cluster, flink.JobManager).Spec.Containers
	main := containers[slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == flink.MainContainer })]
	if len(main.EnvFrom) > 0 {
		return
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return slices.ContainsFunc(main.Env, func(variable corev1.EnvVar) bool { return variable.Name == name })
	})
	for _, name := range names[:min(len(names), maxScriptFindings)] {
		v.report(sqlVariableMissing, field,
			"the script reads the variable "+quote(name)+", which the JobManager's pod does not set.",
			"Add it with a secretKeyRef to the env of "+flink.MainContainer+", in FlinkDeployment "+quote(v.cluster.Name)+".")
	}
}

// checkScriptState warns because Flink's planner chooses the operators, and their IDs follow from the whole plan.
func checkScriptState(v *validation, field, text string) {
	if v.Old == nil || v.Old.Job == nil || !v.job.Spec.UpgradeMode.Stateful() {
		return
	}
	sameJob := v.Old.Job.Spec.SQL.Text() == text && v.Old.Job.Parallelism == v.job.Parallelism
	samePlanner := maps.Equal(v.Old.Job.Config.PlannerSettings(), v.config.PlannerSettings())
	if sameJob && samePlanner && v.Old.Version() == v.New.Version() {
		return
	}
	if v.job.AllowsNonRestoredState() {
		v.report(sqlStateAtRisk, field, "if the job's plan changes, allowNonRestoredState lets it start without its state.",
			"Remove allowNonRestoredState, unless you mean to give the state up.")
		return
	}
	v.report(sqlStateAtRisk, field, "if the job's plan changes, it may not take its state, and then does not start.",
		"In that case take the edit back, or set allowNonRestoredState to give the state up.")
}
