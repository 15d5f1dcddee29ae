package flink

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// Job is the effective view of an application's job or of a session job.
type Job struct {
	Name string
	// Spec is a copy of the job's spec, with the defaults of State and UpgradeMode filled in.
	Spec v1beta1.JobSpec
	// Own is the resource's flinkConfiguration by itself.
	Own    Layer
	Config Config
	// Operator holds the operator settings in Config.
	Operator *OperatorSettings
	// Parallelism comes from the first that is set of taskManager.replicas, job.parallelism and parallelism.default.
	Parallelism int
	// ParallelismDefaulted reports that none of the three is given.
	ParallelismDefaulted bool
}

// NewSessionJob builds the view of a session job. The job's own settings override its cluster's, except for the keys
// that are fixed when a cluster starts. The cluster is nil if it is not known.
func NewSessionJob(
	namespace, name string, spec *v1beta1.FlinkSessionJobSpec, cluster *Cluster, defaults Defaults,
) *Job {
	own := Flatten(spec.FlinkConfiguration, FromSessionJob)
	var config Config
	var caps historyCaps
	if cluster != nil {
		config = make(Config, len(cluster.Config)+len(own.Config)+maxJobFallbacks)
		maps.Copy(config, cluster.Config)
		caps = cluster.historyCaps
	} else {
		config = defaults.configFor(namespace, Version{})
		caps = noHistoryCaps.loweredBy(config)
	}
	for key, setting := range own.Config {
		if !IsClusterKey(key) {
			config[key] = setting
		}
	}
	operator := config.operatorSettings()
	caps.loweredBy(own.Config).applyTo(operator)
	return newJob(name, *cmp.Or(spec.Job, &v1beta1.JobSpec{}), own, config, operator)
}

// maxJobFallbacks is how many keys newJob may add.
const maxJobFallbacks = 3

// newJob adds to config the settings that a job gets unless it has its own.
func newJob(name string, spec v1beta1.JobSpec, own Layer, config Config, operator *OperatorSettings) *Job {
	spec.State = cmp.Or(spec.State, v1beta1.JobRunning)
	spec.UpgradeMode = cmp.Or(spec.UpgradeMode, v1beta1.UpgradeStateless)
	if _, asked := own.Config[KeyIgnoreUnclaimed]; spec.SQL != nil && spec.AllowNonRestoredState == nil && !asked {
		// Most changes of a query change the ID of every operator, so an inherited default would drop all state.
		spec.AllowNonRestoredState = new(false)
	}
	job := &Job{
		Name: name, Spec: spec, Own: own, Config: config, Operator: operator, Parallelism: config.Int(KeyParallelism, 1),
	}
	if spec.Parallelism != nil && *spec.Parallelism > 0 {
		job.Parallelism = int(*spec.Parallelism)
	}
	job.ParallelismDefaulted = spec.Parallelism == nil && !config.Has(KeyParallelism)

	if job.IsSQL() {
		config.setField(KeyRuntimeMode, "spec.job.sql", job.Script().RuntimeMode)
	}
	config.setFallback(KeyJobName, name)
	config.setFallback(KeyCheckpointRetention, "RETAIN_ON_CANCELLATION")
	if spec.UpgradeMode == v1beta1.UpgradeLastState {
		config.setFallback(KeyCheckpointInterval, "5 min")
	}
	return job
}

// pythonClasses and pythonOptions are those by which Flink recognises a PyFlink job.
var (
	pythonClasses = []string{
		"org.apache.flink.client.python.PythonDriver", "org.apache.flink.client.python.PythonGatewayServer",
	}
	pythonOptions = []string{"-py", "-pym", "--python", "--pyModule"}
)

// IsPython reports whether the job is a PyFlink job. An application then ignores jarURI, and loads PyFlink's own jar.
func (j *Job) IsPython() bool {
	isPythonOption := func(arg string) bool { return slices.Contains(pythonOptions, arg) }
	return slices.Contains(pythonClasses, j.Spec.EntryClass) || slices.ContainsFunc(j.Spec.Args, isPythonOption)
}

// AllowsNonRestoredState reports whether Flink would pass over state that no operator of the job claims.
func (j *Job) AllowsNonRestoredState() bool {
	return ptr.Deref(j.Spec.AllowNonRestoredState, j.Config.Bool(KeyIgnoreUnclaimed, false))
}

// Jar returns where the job's jar lies.
func (j *Job) Jar() Location { return ParseLocation(j.Spec.JarURI) }

// AppliesVertexParallelism reports whether a release reads KeyVertexParallelism when it starts a job. Before 1.19 it
// reads only the cluster's value, and from 2.0 none.
func AppliesVertexParallelism(version Version, isSessionJob bool) bool {
	first := V1_17
	if isSessionJob {
		first = V1_19
	}
	return !version.Before(first) && version.Before(V2_0)
}
