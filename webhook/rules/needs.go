package rules

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/artifact"
	"github.com/sluice-operator/sluice/internal/flink"
)

// Needs are the facts that are worth fetching for an Input, besides its target and its owner.
type Needs struct {
	Claims     []string
	ConfigMaps []string
	// Accounts holds the rights that each service account should have.
	Accounts map[string][]flink.Permission
	// Buckets are the addresses of state directories in object stores.
	Buckets []string
	// Jar is nil if there is nothing to probe, or no reason to.
	Jar *artifact.Request
	// Script is nil unless a SQL job names a ConfigMap, and has no copy of its script.
	Script *v1beta1.ConfigMapKeyRef
	// Jobs asks for the session jobs that name the cluster.
	Jobs bool
	// Pods asks for a dry run of each role's pod.
	Pods bool
}

// Needs says which facts the rules would use.
func (in Input) Needs() Needs {
	needs := Needs{Jar: in.jarToProbe()}
	if job := in.New.Job; job != nil && job.Spec.SQL.AwaitsScript() {
		needs.Script = job.Spec.SQL.ConfigMapKeyRef
	}
	cluster := in.New.Cluster
	if cluster == nil {
		return needs
	}
	if !in.New.IsSessionJob() {
		needs.Claims = claimsOf(cluster)
		needs.ConfigMaps = configMapsOf(cluster)
		needs.Accounts = cluster.RequiredPermissions()
		needs.Pods = SpecDecodes(in.New.Object)
		needs.Jobs = in.Old != nil && in.Old.SessionCluster() != nil
	}
	for _, dir := range stateDirs(in.New) {
		if dir.location.Plugins() != nil {
			needs.Buckets = append(needs.Buckets, dir.address)
		}
		for _, role := range dir.roles {
			if name := claimOf(mountOf(role, dir.location)); name != "" && dir.location.OnDisk() {
				needs.Claims = append(needs.Claims, name)
			}
		}
	}
	needs.Claims = distinct(needs.Claims)
	needs.Buckets = distinct(needs.Buckets)
	return needs
}

// jarToProbe asks for a probe on create, on resume, and when the jar or its class changes.
func (in Input) jarToProbe() *artifact.Request {
	job := in.New.Job
	if job == nil || job.Spec.JarURI == "" {
		return nil
	}
	if in.Old != nil && in.Old.Job != nil {
		old := in.Old.Job.Spec
		resumed := old.State == v1beta1.JobSuspended && job.Spec.State == v1beta1.JobRunning
		if !resumed && old.JarURI == job.Spec.JarURI && old.EntryClass == job.Spec.EntryClass {
			return nil
		}
	}
	jar := job.Jar()
	canFetch := jar.OverHTTP() || in.New.IsSessionJob() && slices.Contains(downloadSchemes, jar.Scheme)
	if !canFetch || !wellFormed(job.Spec.JarURI) {
		return nil
	}
	return &artifact.Request{
		Namespace:  in.New.Object.GetNamespace(),
		URI:        job.Spec.JarURI,
		EntryClass: job.Spec.EntryClass,
		Headers:    in.New.jarHeaders().Send,
	}
}

func claimOf(mount *flink.Mount) string {
	if mount == nil || mount.Volume == nil || mount.Volume.PersistentVolumeClaim == nil {
		return ""
	}
	return mount.Volume.PersistentVolumeClaim.ClaimName
}

func claimsOf(cluster *flink.Cluster) (names []string) {
	for _, role := range cluster.Roles() {
		for _, volume := range role.Pod.Spec.Volumes {
			if claim := volume.PersistentVolumeClaim; claim != nil {
				names = append(names, claim.ClaimName)
			}
		}
	}
	return distinct(names)
}

// configMapsOf returns the ConfigMaps without which the pods do not start, except those that are created with the
// cluster.
func configMapsOf(cluster *flink.Cluster) []string {
	names := []string{cluster.Config.Text(flink.KeyHadoopConfigMap)}
	for _, role := range cluster.Roles() {
		names = append(names, requiredConfigMaps(&role.Pod.Spec)...)
	}
	return slices.DeleteFunc(distinct(names), func(name string) bool {
		return name == flink.ConfigMapName(cluster.Name) || name == flink.PodTemplateConfigMapName(cluster.Name)
	})
}

func requiredConfigMaps(pod *corev1.PodSpec) (names []string) {
	require := func(name string, optional *bool) {
		if optional == nil || !*optional {
			names = append(names, name)
		}
	}
	for _, volume := range pod.Volumes {
		if source := volume.ConfigMap; source != nil {
			require(source.Name, source.Optional)
		}
		if volume.Projected == nil {
			continue
		}
		for _, projection := range volume.Projected.Sources {
			if source := projection.ConfigMap; source != nil {
				require(source.Name, source.Optional)
			}
		}
	}
	for _, container := range allContainers(pod) {
		for _, from := range container.EnvFrom {
			if source := from.ConfigMapRef; source != nil {
				require(source.Name, source.Optional)
			}
		}
		for _, variable := range container.Env {
			if from := variable.ValueFrom; from != nil && from.ConfigMapKeyRef != nil {
				require(from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Optional)
			}
		}
	}
	return names
}

// distinct sorts the names, and removes duplicates and empty ones.
func distinct(names []string) []string {
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}
