package flink

import (
	"cmp"
	"maps"
	"strconv"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// Cluster is the effective view of a FlinkDeployment. Building one never fails: what cannot be read is kept for
// the rules to report.
type Cluster struct {
	Name, Namespace string
	Spec            *v1beta1.FlinkDeploymentSpec
	// Version is spec.flinkVersion, else the one that a stock image's tag names.
	Version Version
	Mode    v1beta1.Mode
	// Own is the resource's flinkConfiguration by itself.
	Own Layer
	// Config is the defaults, then Own, then the fields of the spec that stand for keys.
	Config Config
	// Operator holds the operator settings in Config.
	Operator *OperatorSettings
	// LogConfig holds the log files of the resource, else those of the administrator, by name.
	LogConfig               map[string]string
	JobManager, TaskManager Role
	// Job is nil for a session cluster.
	Job *Job

	// defaultHeaderHosts is the administrator's KeyHeaderHosts, which the resource cannot override.
	defaultHeaderHosts string
}

// NewCluster builds the view of a FlinkDeployment's spec.
func NewCluster(namespace, name string, spec *v1beta1.FlinkDeploymentSpec, defaults Defaults) *Cluster {
	c := &Cluster{
		Name: name, Namespace: namespace, Spec: spec,
		Version:   ParseVersion(spec.FlinkVersion),
		Mode:      cmp.Or(spec.Mode, v1beta1.ModeNative),
		Own:       Flatten(spec.FlinkConfiguration, FromCluster),
		LogConfig: spec.LogConfiguration,
	}
	if c.LogConfig == nil {
		c.LogConfig = defaults.logConfig
	}
	c.resolve(defaults)
	if stock, _ := ParseStockImage(c.JobManager.Image); spec.FlinkVersion == "" && stock.Version.Known() {
		c.Version = stock.Version
		c.resolve(defaults) // Some defaults depend on the version.
	}
	if spec.Job != nil {
		c.Job = newJob(name, *spec.Job, c.Own, c.Config, c.Operator)
		if replicas := c.TaskManager.Spec.Replicas; replicas != nil {
			c.Job.Parallelism, c.Job.ParallelismDefaulted = int(*replicas)*c.Config.Slots(), false
		}
	}
	return c
}

func (c *Cluster) resolve(defaults Defaults) {
	config := defaults.configFor(c.Namespace, c.Version)
	c.defaultHeaderHosts = config.Text(KeyHeaderHosts)
	maps.Copy(config, c.Own.Config)
	c.Config = config
	c.Operator = config.operatorSettings()
	config.setField(KeyImage, "spec.image", c.Spec.Image)
	config.setField(KeyImagePullPolicy, "spec.imagePullPolicy", string(c.Spec.ImagePullPolicy))
	if account := c.Spec.ServiceAccount; account != nil {
		config.setField(KeyServiceAccount, "spec.serviceAccount", cmp.Or(*account, "default"))
	}

	base, byName := decodeTemplate("spec.podTemplate", c.Spec.PodTemplate), c.Operator.MergeListsByName
	c.JobManager = newRole(JobManager, c.Spec.JobManager, base, byName)
	c.TaskManager = newRole(TaskManager, c.Spec.TaskManager, base, byName)
	if replicas := c.JobManager.Spec.Replicas; replicas != nil {
		config.setField(KeyJobManagerReplicas, "spec.jobManager.replicas", strconv.Itoa(int(*replicas)))
	}
	for _, role := range c.Roles() {
		role.applyResources(config)
		role.Image = cmp.Or(config.Text(KeyImage), role.Main().Image)
		if role.Image == "" && c.Version.Known() {
			role.Image = "flink:" + c.Version.String()
		}
		role.ServiceAccount = cmp.Or(config.Text(role.Name.KubernetesKey("service-account")),
			config.Text(KeyServiceAccount), role.templateAccount(), DefaultServiceAccount)
	}
}

// Roles returns the JobManager and the TaskManager.
func (c *Cluster) Roles() []*Role { return []*Role{&c.JobManager, &c.TaskManager} }

// Places inside a Flink container.
const (
	DefaultConfDir = "/opt/flink/conf"
	// TaskManagerTemplate is the file from which a native JobManager makes its TaskManagers.
	TaskManagerTemplate = "/opt/flink/pod-template/taskmanager-pod-template.yaml"
)

// ConfDir returns the folder in which the configuration is mounted.
func (c *Cluster) ConfDir() string { return cmp.Or(c.Config.Text(KeyConfDir), DefaultConfDir) }

// EntryPath returns the command of the Flink containers.
func (c *Cluster) EntryPath() string {
	return cmp.Or(c.Config.Text(KeyEntryPath), "/docker-entrypoint.sh")
}

// NamesServiceAccount reports whether something names an account that spec.serviceAccount would override.
func (c *Cluster) NamesServiceAccount() bool {
	return c.Config.Has(KeyServiceAccount) || c.JobManager.templateAccount() != "" || c.TaskManager.templateAccount() != ""
}

// TaskManagers returns how many TaskManagers the spec needs. A native session cluster starts them on demand.
func (c *Cluster) TaskManagers() int {
	switch {
	case c.Job == nil && c.Mode == v1beta1.ModeNative:
		return 0
	case c.TaskManager.Spec.Replicas != nil:
		return int(*c.TaskManager.Spec.Replicas)
	case c.Job == nil:
		return 1
	}
	widest := c.Job.Parallelism
	for _, override := range c.Config.Map(KeyVertexParallelism) {
		widest = max(widest, valueOr(ParseInt, override, 0))
	}
	return (widest + c.Config.Slots() - 1) / c.Config.Slots()
}
