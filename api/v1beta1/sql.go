package v1beta1

// SQLSpec is a job that is written in Flink SQL. It has either a script or a configMapKeyRef.
type SQLSpec struct {
	// Statements that end in one job, such as an INSERT or a statement set. In the value of an option in a WITH clause,
	// `${env:NAME}` stands for an environment variable of the JobManager, which may come from a Secret.
	Script string `json:"script,omitempty"`
	// Where the script is, in the resource's namespace. An edit of that ConfigMap upgrades the job.
	ConfigMapKeyRef *ConfigMapKeyRef `json:"configMapKeyRef,omitempty"`
	// Sluice's copy of the script that configMapKeyRef names. Leave it out of a manifest.
	LoadedScript string `json:"loadedScript,omitempty"`
}

// ConfigMapKeyRef names one entry of a ConfigMap.
type ConfigMapKeyRef struct {
	// Name of the ConfigMap.
	Name string `json:"name,omitempty"`
	// Key in its data.
	Key string `json:"key,omitempty"`
}

// Text returns the script that is to run. It is empty if the spec is nil.
func (s *SQLSpec) Text() string {
	switch {
	case s == nil:
		return ""
	case s.ConfigMapKeyRef != nil:
		return s.LoadedScript
	default:
		return s.Script
	}
}

// Reference returns nil unless the spec, which may be nil, names a ConfigMap.
func (s *SQLSpec) Reference() *ConfigMapKeyRef {
	if s == nil {
		return nil
	}
	return s.ConfigMapKeyRef
}

// AwaitsScript reports whether the spec, which may be nil, names a ConfigMap and has no copy of its script.
func (s *SQLSpec) AwaitsScript() bool {
	return s.Reference() != nil && s.LoadedScript == ""
}

// SQLOf returns the SQL of a resource's job or template, or nil.
func SQLOf(object Object) *SQLSpec {
	var job *JobSpec
	switch object := object.(type) {
	case *FlinkDeployment:
		job = object.Spec.Job
	case *FlinkSessionJob:
		job = object.Spec.Job
	case *FlinkBlueGreenDeployment:
		job = object.Spec.Template.Spec.Job
	}
	if job == nil {
		return nil
	}
	return job.SQL
}
