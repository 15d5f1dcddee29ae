package render

import (
	"strconv"
	"strings"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/launch"
)

// withheld are the keys that never reach Flink from a manifest. They would bind Flink to an address that a pod does not
// have, or Sluice sets them itself.
var withheld = append([]string{
	"rest.bind-address", "jobmanager.bind-host", "taskmanager.bind-host", "taskmanager.host",
	"kubernetes.jobmanager.owner.reference", "$internal.deployment.config-dir", flink.KeyLocalUpload, flink.KeyRestorePath,
}, clientFiles...)

// How long the adaptive scheduler waits for slots. Flink 2 reads both keys.
const (
	keyResourceWait   = "jobmanager.adaptive-scheduler.resource-wait-timeout"
	keySubmissionWait = "jobmanager.adaptive-scheduler.submission.resource-wait-timeout"
)

const keyApplicationResults = "application-result-store.storage-path"

// settings is the content of Flink's configuration file, by the current names of the keys.
type settings map[string]string

func (s settings) setDefault(key, value string) {
	if _, found := s[key]; !found {
		s[key] = value
	}
}

func (r *renderer) settings() settings {
	s := settings{}
	for key, setting := range r.Config {
		if !flink.IsControllerKey(key) && !r.WithholdsHeader(key) {
			s[key] = valueFor(key, setting.Value)
		}
		if r.native && strings.HasPrefix(key, flink.TaskManager.EnvPrefix()) {
			s[key] = escapeVariables(setting.Value) // Flink copies it into the pod as it stands.
		}
	}
	for _, key := range withheld {
		delete(s, key)
	}

	s[flink.KeyClusterID] = r.Name
	s[flink.KeyNamespace] = r.Namespace
	s["execution.target"] = r.target()
	s.setDefault("web.cancel.enable", "false")
	s.setDefault(keyServiceType, "ClusterIP")
	s.setDefault(flink.KeyCheckpointRetention, "RETAIN_ON_CANCELLATION")
	// An empty value is the way to go without the flags.
	if key := launch.ModuleFlagsKey(r.Version); key != "" && (r.Config.Has(key) || !r.Config.IsExplicit(key)) {
		s[key] = launch.WithModuleFlags(s[key])
	}
	if r.Config.AdaptiveScheduler() && !r.Config.Has(keySubmissionWait) {
		// By default a job fails after 5 minutes without slots, and then no longer shows its checkpoints. So let it
		// wait, which Sluice reports in the status.
		s.setDefault(keyResourceWait, "30 d")
	}
	if r.Config.KubernetesHA() && r.Version.Before(flink.V1_16) {
		s[flink.KeyHAType] = flink.KubernetesHAName(r.Version)
	}
	r.addAddresses(s)
	if r.native {
		r.addNative(s)
	}
	if r.Job != nil {
		r.addApplication(s)
	}
	return s
}

func (r *renderer) target() string {
	switch {
	case !r.native:
		return "remote"
	case r.Job != nil:
		return "kubernetes-application"
	default:
		return "kubernetes-session"
	}
}

func (r *renderer) addAddresses(s settings) {
	s[keyRESTBindPort] = portText(r.ports.rest)
	s[keyBlobPort] = portText(r.ports.blob)
	s[keyTaskManagerPort] = portText(r.ports.taskManager)
	for key, port := range map[string]int32{flink.KeyRESTPort: r.ports.service, keyRPCPort: r.ports.rpc} {
		if r.Config.Has(key) {
			s[key] = portText(port)
		}
	}
	if r.hasInternalService() {
		s[keyRPCAddress] = r.Name + "." + r.Namespace
	}
	if r.Config.HighAvailability() {
		s[flink.KeyHAClusterID] = r.Name
		if root := r.deploy.ZooKeeperRoot; root != "" {
			s[flink.KeyHARoot] = root
		}
		if port := s[keyHAPort]; port == "" || port == "0" {
			s[keyHAPort] = portText(r.ports.rpc)
		}
	}
}

func (r *renderer) addNative(s settings) {
	entrypoint := "KubernetesSessionClusterEntrypoint"
	if r.Job != nil {
		entrypoint = "KubernetesApplicationClusterEntrypoint"
	}
	s["kubernetes.internal.jobmanager.entrypoint.class"] = "org.apache.flink.kubernetes.entrypoint." + entrypoint
	s["internal.cluster.execution-mode"] = "NORMAL"
	// Otherwise the JobManager makes TaskManagers mount a Secret and ConfigMaps that only Flink's client creates.
	s[keyKerberosMount] = "false"
	if !r.Config.Has(flink.KeyHadoopConfigMap) {
		s[keyHadoopMount] = "false"
	}
}

func (r *renderer) addApplication(s settings) {
	job := r.Job.Spec
	s[flink.KeyParallelism] = strconv.Itoa(r.Job.Parallelism)
	s["execution.shutdown-on-application-finish"] = "false"
	if r.deploy.JobID != "" {
		s[flink.KeyFixedJobID] = r.deploy.JobID
	}
	if s[flink.KeyFixedJobID] != "" || r.Config.HighAvailability() { // Flink refuses the option otherwise.
		s.setDefault(flink.KeySubmitFailedJob, "true")
	}
	if path := r.restorePath(); path != "" {
		s[flink.KeyRestorePath] = path
	}
	if r.deploy.Held {
		r.addHold(s)
	}
	if mode := s[flink.KeyClaimMode]; r.deploy.Changelog && (mode == "" || strings.EqualFold(mode, flink.NoClaim)) {
		s[flink.KeyClaimMode] = flink.LegacyClaim
	}
	if job.AllowNonRestoredState != nil {
		s[flink.KeyIgnoreUnclaimed] = strconv.FormatBool(*job.AllowNonRestoredState)
	}
	if dir := r.Config.Text(flink.KeyHAStorageDir); dir != "" {
		s["job-result-store.storage-path"] = JobResultDir(dir, r.Name) + "/" + r.deploy.ID
		s.setDefault("job-result-store.delete-on-commit", "false")
		if !r.Version.Before(flink.V2_3) {
			// All runs have the same application ID. A result that one has left would keep the next from running main().
			s[keyApplicationResults] = strings.TrimSuffix(dir, "/") + "/application-result-store/" + r.Name + "/" + r.deploy.ID
		}
	}

	if !r.native {
		if r.jarOnClasspath() {
			s[flink.KeyClasspaths] = withClasspath(r.Job)
		}
		return
	}
	if uri := strings.TrimSpace(job.JarURI); uri != "" {
		s[flink.KeyJars] = formatList([]string{uri})
	}
	if job.EntryClass != "" {
		s[flink.KeyMainClass] = job.EntryClass
	}
	if len(job.Args) > 0 {
		s[flink.KeyProgramArguments] = formatList(job.Args)
	}
}

// JobResultDir returns the directory that holds a job result store for each run of an application.
func JobResultDir(haStorageDir, name string) string {
	return strings.TrimSuffix(haStorageDir, "/") + "/job-result-store/" + name
}

// fieldOf returns the path in a manifest that a key of the configuration file comes from.
func (r *renderer) fieldOf(key string) string {
	if r.Job != nil && !r.Config.Has(key) {
		switch key {
		case flink.KeyJars, flink.KeyClasspaths:
			return "spec.job.jarURI"
		case flink.KeyMainClass:
			return "spec.job.entryClass"
		case flink.KeyProgramArguments:
			return "spec.job.args"
		}
	}
	return r.Config.Field(key)
}
