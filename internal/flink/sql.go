package flink

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/internal/flink/mask"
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

// ExposedSecrets returns the options of a SQL job that may get a Secret's value, and that are not meant for one. A
// connector may quote such an option in an exception. The cluster is nil if it is not known.
func (j *Job) ExposedSecrets(cluster *Cluster) []sql.Setting {
	if !j.IsSQL() {
		return nil
	}
	return slices.DeleteFunc(j.Script().Substitutions, func(option sql.Setting) bool {
		return mask.IsForSecret(option.Key) || cluster != nil && cluster.setsOpenly(option.Value)
	})
}

// setsOpenly reports whether the JobManager's variable is known not to come from a Secret.
func (c *Cluster) setsOpenly(name string) bool {
	isOpen := func(variable corev1.EnvVar) bool {
		if variable.ValueFrom == nil {
			return variable.Name == name && !strings.Contains(variable.Value, "$(")
		}
		return variable.Name == name && variable.ValueFrom.SecretKeyRef == nil
	}
	isSet := c.Config.Has(JobManager.EnvPrefix()+name) || slices.ContainsFunc(c.JobManager.Main().Env, isOpen)
	return isSet && !slices.Contains(c.Config.SecretVariables(), name)
}
