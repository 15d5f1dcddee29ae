package flink

// The labels that Flink's own Kubernetes client puts on a cluster's objects. Sluice renders the same ones.
const (
	// LabelApp holds the name of the cluster.
	LabelApp = "app"
	// LabelType holds LabelTypeNative or LabelTypeStandalone.
	LabelType           = "type"
	LabelTypeNative     = "flink-native-kubernetes"
	LabelTypeStandalone = "flink-standalone-kubernetes"
	// LabelComponent holds a RoleName on a pod.
	LabelComponent = "component"
)

// The volumes that Flink's client or the Apache operator adds to a pod.
const (
	ConfigVolume       = "flink-config-volume"
	PodTemplateVolume  = "pod-template-volume"
	HadoopConfigVolume = "hadoop-config-volume"
	ArtifactsVolume    = "user-artifacts-volume"
	UserLibVolume      = "user-lib-dir"
)

// SecretVolume names the volume of a Secret that KeySecrets lists.
func SecretVolume(secret string) string { return secret + "-volume" }

// ConfigMapName names the ConfigMap with a cluster's configuration files.
func ConfigMapName(cluster string) string { return "flink-config-" + cluster }

// PodTemplateConfigMapName names the ConfigMap with the TaskManager pod template of a native cluster.
func PodTemplateConfigMapName(cluster string) string { return "pod-template-" + cluster }

// RESTServiceName names the Service of a cluster's REST API.
func RESTServiceName(cluster string) string { return cluster + "-rest" }

// TaskManagerName names the TaskManager Deployment of a standalone cluster, and the pod template of a native one.
func TaskManagerName(cluster string) string { return cluster + "-taskmanager" }
