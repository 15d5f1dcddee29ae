package flink

import (
	"slices"
	"strings"

	"github.com/sluice-operator/sluice/internal/flink/sql"
)

// IsSQL reports whether the job is a script, which Sluice's own runner executes.
func (j *Job) IsSQL() bool { return j.Spec.SQL != nil }

// Script parses the job's script anew. That of a job with a jar has no statements.
func (j *Job) Script() *sql.Script { return sql.Parse(j.Spec.SQL.Text()) }

// JarIdentity differs between two jobs whose jars differ. The jar of a SQL job holds its script.
func (j *Job) JarIdentity() string { return j.Spec.JarURI + j.Spec.SQL.Text() }

// Arguments returns what the job's program is told: its args, or the options in its script in the same form.
func (j *Job) Arguments() []string {
	if !j.IsSQL() {
		return j.Spec.Args
	}
	var arguments []string
	for _, option := range j.Script().Options {
		arguments = append(arguments, "--"+option.Key, option.Value)
	}
	return arguments
}

// keysOfManifest are those that Sluice sets, or reads from the manifest to keep a job's state and to size its cluster.
var keysOfManifest = []string{
	KeyCheckpointDir, KeySavepointDir, KeyCheckpointRetention, KeyCheckpointStorage, "execution.checkpointing.create-subdir",
	KeyRestorePath, KeyIgnoreUnclaimed, KeyClaimMode, KeyParallelism, KeyVertexParallelism, KeyTableParallelism, KeyJars,
	KeySubmitFailedJob, "execution.target", "execution.attached", "execution.shutdown-on-application-finish",
	"execution.shutdown-on-attached-exit",
}

// ScriptMaySet reports whether a SET statement may have the key, in any of its spellings.
func ScriptMaySet(key string) bool {
	key = CurrentName(key)
	isFixed := IsClusterKey(key) || IsControllerKey(key) || strings.HasPrefix(key, "$internal.")
	return !isFixed && !slices.Contains(keysOfManifest, key)
}

// PlannerSettings returns the settings that, besides its script, shape the plan of a SQL job.
func (c Config) PlannerSettings() map[string]string {
	values := map[string]string{}
	for key, setting := range c {
		if HasAnyPrefix(key, "table.", "pipeline.operator-chaining") {
			values[key] = setting.Value
		}
	}
	return values
}
