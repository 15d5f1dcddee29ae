// Package launch finds what overrides Flink's configuration file when a process starts: command-line arguments,
// environment variables and volume mounts. The effective view describes only the file, so admission uses this package
// to notice when the process would run with other settings. Start at Read.
package launch

import (
	"slices"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/options"
)

// Source is a place in a manifest that reaches a Flink process without going through its configuration file.
type Source struct {
	Field string
	// Name names the place in a message.
	Name string
	// FromDefaults reports that the administrator wrote it.
	FromDefaults bool
}

// Override is a setting that wins over the configuration file.
type Override struct {
	Source
	Key, Value string
	// Unknown reports that the value is only filled in when the pod starts.
	Unknown bool
}

// Likelihood says how likely a gap is to change the configuration.
type Likelihood int

// The likelihoods, from the lowest to the highest.
const (
	// Unlikely is for what is nearly always there for another purpose, such as envFrom.
	Unlikely Likelihood = iota
	Possible
	Certain
)

// Gap is a part of a manifest that may set keys which Sluice cannot see. Its texts never quote a value.
type Gap struct {
	Source
	Likelihood Likelihood
	// Keys are the keys that it can set, or nil if it can set any.
	Keys []string
	// Cause is a clause that follows the name of the source, and Fix is a sentence.
	Cause, Fix string
}

// Launch is what the processes of a cluster get besides their configuration file.
type Launch struct {
	// JobManager and TaskManager hold the overrides that reach each role. A later one wins.
	JobManager, TaskManager []Override
	Gaps                    []Gap
	// Ignored are the variables that the user set to configure Flink, but that have no effect.
	Ignored []Source
}

// Read analyses how both roles start. With gateOnly, the Apache operator starts them and not Sluice.
func Read(cluster *flink.Cluster, gateOnly bool) Launch {
	r := &reader{
		Cluster: cluster, gateOnly: gateOnly, native: cluster.Mode != v1beta1.ModeStandalone,
		secretVariables: cluster.Config.SecretVariables(), secretMounts: cluster.Config.Map(flink.KeySecrets),
	}
	if r.native {
		r.launch.JobManager = r.entrypointArguments(flink.JobManager)
		// A native JobManager hands its own overrides on to the TaskManagers that it starts.
		r.launch.TaskManager = slices.Concat(r.launch.JobManager, r.entrypointArguments(flink.TaskManager))
	} else {
		r.launch.JobManager = r.standaloneArguments()
	}
	r.launch.JobManager = append(r.launch.JobManager, r.container(&cluster.JobManager)...)
	r.launch.TaskManager = append(r.launch.TaskManager, r.container(&cluster.TaskManager)...)
	for _, key := range jvmOptionKeys {
		r.checkJVMOptions(r.keySource(key), r.Config.Text(key))
	}
	return r.launch
}

// Overrides returns the overrides of both roles. One that reaches both is in the list twice.
func (l Launch) Overrides() []Override { return slices.Concat(l.JobManager, l.TaskManager) }

type reader struct {
	*flink.Cluster
	gateOnly, native bool
	// secretVariables names the variables that the keys take from Secrets, and secretMounts holds the Secrets' folders.
	secretVariables []string
	secretMounts    map[string]string

	launch Launch
}

func (r *reader) addGap(source Source, likelihood Likelihood, cause, fix string) {
	r.launch.Gaps = append(r.launch.Gaps, Gap{Source: source, Likelihood: likelihood, Cause: cause, Fix: fix})
}

func (r *reader) keySource(key string) Source {
	return Source{Field: r.Config.Field(key), Name: key, FromDefaults: r.Config[key].Origin == flink.FromDefaults}
}

// reliedOn holds the prefixes of the keys by which Sluice builds pods, reaches Flink or handles state.
var reliedOn = []string{
	"$internal.", "containerized.", "execution.batch.adaptive.", "execution.checkpointing.", "execution.shutdown-on-",
	"execution.state-recovery.", "execution.target", "external-resource", "high-availability.", "job-result-store.",
	"jobmanager.heap.", "jobmanager.memory.", "jobmanager.rpc.port", "kubernetes.", "rest.bind-port",
	"state.backend.type", "taskmanager.cpu.", "taskmanager.heap.", "taskmanager.memory.", "user.artifacts.",
	flink.KeyClasspaths, flink.KeyDefaultScheme, flink.KeyJars, flink.KeyJobName, flink.KeyParallelism,
	flink.KeyRESTPort, flink.KeyRESTTLS, flink.KeyRuntimeMode, flink.KeyScheduler, flink.KeySchedulerMode,
	flink.KeySlots, flink.KeySubmitFailedJob, flink.KeyTableParallelism, flink.KeyVertexParallelism, flink.KeyLegacyTLS,
}

// ReliedOn reports whether admission or the reconciler depends on the key, so that it must be in the effective view.
func (o Override) ReliedOn() bool {
	return flink.HasAnyPrefix(options.CurrentName(o.Key), reliedOn...)
}
