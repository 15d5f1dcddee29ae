// Package launch works out what the start of a Flink process does to its configuration: command lines, variables
// and mounts can all override the file that the effective view describes. It adds nothing to that view.
package launch

import (
	"slices"
	"strings"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/options"
)

// Source is a place in a manifest that reaches a Flink process past its configuration file.
type Source struct {
	Field string
	// Name is the place as a sentence names it.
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

// Gap is a part of a manifest that may set keys which the manifest does not name. It never quotes a value.
type Gap struct {
	Source
	Likelihood Likelihood
	// Keys are those that it can set. Nil means all.
	Keys []string
	// Cause is a clause that follows the name of the source, and Fix is a sentence.
	Cause, Fix string
}

// Launch is what the processes of a cluster get besides their configuration file.
type Launch struct {
	// JobManager and TaskManager hold the overrides that reach each role. A later one wins.
	JobManager, TaskManager []Override
	Gaps                    []Gap
	// Ignored are the variables that are meant to configure Flink, and cannot.
	Ignored []Source
}

// Read looks at the start of both roles. With gateOnly, it is the Apache operator that starts them.
func Read(cluster *flink.Cluster, gateOnly bool) Launch {
	r := &reader{
		Cluster: cluster, gateOnly: gateOnly, native: cluster.Mode != v1beta1.ModeStandalone,
		secretVariables: secretVariables(cluster.Config), secretMounts: cluster.Config.Map(flink.KeySecrets),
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
	r.checkJVMOptionKeys()
	return r.launch
}

// Overrides returns those of both roles. One that reaches both is there twice.
func (l Launch) Overrides() []Override { return slices.Concat(l.JobManager, l.TaskManager) }

type reader struct {
	*flink.Cluster
	gateOnly, native bool
	// secretVariables names the variables that the keys take from Secrets, and secretMounts holds the Secrets' folders.
	secretVariables []string
	secretMounts    map[string]string

	launch Launch
}

func (r *reader) gap(source Source, likelihood Likelihood, cause, fix string) {
	r.launch.Gaps = append(r.launch.Gaps, Gap{Source: source, Likelihood: likelihood, Cause: cause, Fix: fix})
}

func (r *reader) keySource(key string) Source {
	return Source{Field: r.Config.Field(key), Name: key, FromDefaults: r.Config[key].Origin == flink.FromDefaults}
}

// reliedOn starts the keys from which Sluice builds pods, addresses Flink, or decides what becomes of state.
var reliedOn = []string{
	"$internal.", "containerized.", "execution.batch.adaptive.", "execution.checkpointing.", "execution.shutdown-on-",
	"execution.state-recovery.", "execution.target", "external-resource", "high-availability.", "job-result-store.",
	"jobmanager.heap.", "jobmanager.memory.", "jobmanager.rpc.port", "kubernetes.", "rest.bind-port",
	"state.backend.type", "taskmanager.cpu.", "taskmanager.heap.", "taskmanager.memory.", "user.artifacts.",
	flink.KeyClasspaths, flink.KeyDefaultScheme, flink.KeyJars, flink.KeyJobName, flink.KeyParallelism,
	flink.KeyRESTPort, flink.KeyRESTTLS, flink.KeyRuntimeMode, flink.KeyScheduler, flink.KeySchedulerMode,
	flink.KeySlots, flink.KeySubmitFailedJob, flink.KeyTableParallelism, flink.KeyVertexParallelism,
}

// ReliedOn reports whether the rules or the reconciler may go by the key, and so must find it in the effective view.
func (o Override) ReliedOn() bool {
	key := options.CurrentName(o.Key)
	return slices.ContainsFunc(reliedOn, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}
