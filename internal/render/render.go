// Package render turns the effective view of a FlinkDeployment into the Kubernetes objects that run it.
//
// Start at Cluster, which builds the objects. Faults runs the same code and returns what it had to leave out, so
// admission checks exactly what the reconciler applies. JobConfig does the same job for a session job, which has no
// objects but a run request. The package does no I/O, and the same input always gives the same objects.
package render

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/toolbox"
)

// Deploy holds what differs between two deployments of the same spec.
type Deploy struct {
	// ID is unique to the deployment. It names the job result store, so that Flink does not mistake the job for one
	// that has already finished.
	ID         string
	Generation int64
	// JobID and RestorePath apply only to an application. No other restore path reaches Flink.
	JobID       string
	RestorePath string
	// Held means that the job waits until its ConfigMap has a RestorePath, which may come later. It needs the Toolbox.
	Held bool
	// Changelog means that RestorePath is restored into the changelog state backend.
	Changelog bool
	// Toolbox is the request with which each start of an application's JobManager finds the job's newest checkpoint.
	// Without one, each start restores RestorePath.
	Toolbox *toolbox.Request
	// ZooKeeperRoot replaces the configured root of the cluster's data in ZooKeeper.
	ZooKeeperRoot string
}

// Objects are the objects of a Flink cluster. They lack only owner references for a server-side apply.
type Objects struct {
	JobManager *appsv1.Deployment
	// TaskManager is nil in native mode, where the JobManager creates the pods.
	TaskManager *appsv1.Deployment
	// Services starts with the REST Service.
	Services []*corev1.Service
	// ConfigMaps starts with Flink's configuration.
	ConfigMaps []*corev1.ConfigMap
	// Ingress is nil unless the spec asks for one.
	Ingress *networkingv1.Ingress
}

// Fault is a part of a spec that cannot be rendered faithfully. It never quotes a value, which may be secret.
type Fault struct {
	Field, Cause, Fix string
	// onlySluice marks a fault of a pod that Flink's own client would build all the same.
	onlySluice bool
}

// Cluster renders a cluster. It leaves out whatever Faults reports.
func Cluster(cluster *flink.Cluster, deploy Deploy) Objects {
	return newRenderer(cluster, deploy).objects()
}

// Faults returns what Cluster would leave out, or what Kubernetes or Flink would refuse. It does not report memory, the
// spec's resources or the Ingress template, which admission checks separately.
func Faults(cluster *flink.Cluster) []Fault {
	r := newRenderer(cluster, Deploy{})
	r.objects()
	return r.faults
}

// CommonFaults returns those of the Faults on which Flink's own client fails too, and so the Apache operator.
func CommonFaults(cluster *flink.Cluster) []Fault {
	r := newRenderer(cluster, Deploy{})
	r.services()
	for _, role := range cluster.Roles() {
		r.configure(r.newPod(role))
	}
	return slices.DeleteFunc(r.faults, func(fault Fault) bool { return fault.onlySluice })
}

// renderer records faults while it renders.
type renderer struct {
	*flink.Cluster
	deploy Deploy
	native bool
	ports  ports
	// configMapName names the ConfigMap with Flink's configuration.
	configMapName string

	faults   []Fault
	reported map[Fault]bool
}

func newRenderer(cluster *flink.Cluster, deploy Deploy) *renderer {
	cluster = withSQLRunner(cluster)
	r := &renderer{
		Cluster: cluster, deploy: deploy, native: cluster.Mode != v1beta1.ModeStandalone, reported: map[Fault]bool{},
	}
	r.ports = r.readPorts()
	r.configMapName = flink.ConfigMapName(r.Name)
	return r
}

func (r *renderer) objects() Objects {
	objects := Objects{
		JobManager: r.jobManager(),
		Services:   r.services(),
		ConfigMaps: []*corev1.ConfigMap{r.configMap()},
		Ingress:    r.ingress(),
	}
	if r.native {
		objects.ConfigMaps = append(objects.ConfigMaps, r.taskManagerTemplate())
	} else {
		objects.TaskManager = r.taskManager()
	}
	return objects
}

func (r *renderer) addFault(field, cause, fix string) {
	r.record(Fault{Field: field, Cause: cause + ".", Fix: fix})
}

func (r *renderer) record(fault Fault) {
	if !r.reported[fault] {
		r.reported[fault] = true
		r.faults = append(r.faults, fault)
	}
}
