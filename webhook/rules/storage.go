package rules

import (
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/internal/flink"
)

var (
	storageAddress    = define("storage-address-invalid", Error, "A state directory is not an address that Flink can write to.")
	storageNotDurable = define("storage-not-durable", Error, "A state directory dies with its pod. A warning if nothing about state is promised.")
	storageReadOnly   = define("storage-read-only", Error, "A state directory lies on a volume that cannot be written.")
	storageNotShared  = define("storage-not-shared", Error, "The JobManager and the TaskManagers see different storage at a state directory.")
	storageOneNode    = define("storage-one-node", Warning, "A state directory lies on a `hostPath` or a ReadWriteOnce claim.")
	bucketMissing     = define("bucket-missing", Warning, "The bucket of a state directory is on the allow-list and does not exist.")
)

var podLifetimeSources = []string{"emptyDir", "ephemeral", "configMap", "secret", "projected", "downwardAPI", "image", "gitRepo"}

func checkStorage(r *review) {
	for _, dir := range stateDirs(r.New) {
		checkStateDir(r, dir)
	}
}

func checkStateDir(r *review, dir stateDir) {
	location := dir.location
	invalid := func(cause, fix string) {
		r.report(storageAddress.ErrorIf(dir.needed), dir.field, dir.String()+" "+cause+".", fix)
	}
	switch {
	case location.InImage() || location.OverHTTP():
		invalid("has a scheme that Flink cannot write to", "Use a bucket, or file:// with a directory on a persistent volume.")
		return
	case location.OnDisk() && (location.Authority != "" || !path.IsAbs(location.Path)):
		invalid("is not an absolute path", "Write it with three slashes, as in file:///state.")
		return
	case location.Plugins() != nil && location.Authority == "":
		invalid("names no bucket", "Write it with two slashes, as in "+location.Scheme+"://bucket/state.")
	case dir.key == flink.KeyHAStorageDir: // Flink is stricter with the other two.
	case flink.ParseLocation(dir.address).Scheme == "":
		invalid("has no scheme, and Flink starts no job without one", "Put file:// or the scheme of a bucket before it.")
	case strings.Trim(location.Path, "/") == "":
		invalid("is a root directory, which Flink refuses", "Name a directory below it.")
	}
	if r.Facts.Buckets[dir.address] == No {
		r.report(bucketMissing, dir.field, fmt.Sprintf("%s lies in a bucket that does not exist.", dir), "Create the bucket or correct its name.")
	}
	if location.OnDisk() && !slices.ContainsFunc(dir.roles, func(role *flink.Role) bool { return role.Unreadable }) {
		checkVolumes(r, dir)
	}
}

func checkVolumes(r *review, dir stateDir) {
	var mounts []*flink.Mount
	var losing []*flink.Role
	var places []string
	for _, role := range dir.roles {
		mount := mountOf(role, dir.location)
		if mount != nil && mount.Volume == nil && !slices.Contains(givenVolumes(r.cluster), mount.Name) {
			return // Reported as a mount without a volume.
		}
		if place := perishablePlace(role, mount); place != "" {
			losing, places = append(losing, role), append(places, place)
		}
		mounts = append(mounts, mount)
	}
	if losing != nil {
		r.report(storageNotDurable.ErrorIf(dir.needed), dir.field,
			fmt.Sprintf("%s lies on %s in the %s, and is lost with the pod.", dir, strings.Join(slices.Compact(places), " and "), rolesTitle(losing)),
			"Use a bucket, or mount a ReadWriteMany claim there in "+r.templateOf(dir.roles)+".")
		return
	}
	if len(mounts) == 2 && storagePlace(mounts[0]) != storagePlace(mounts[1]) {
		r.report(storageNotShared.ErrorIf(dir.needed), dir.field,
			fmt.Sprintf("%s is on different storage in the JobManager and the TaskManagers, and each holds part of a snapshot.", dir),
			"Mount one volume, with one subPath, in "+r.templateOf(dir.roles)+".")
	}
	for _, mount := range mounts {
		checkAccess(r, dir, mount)
	}
}

// maxPath is Linux's limit. Reading no further keeps a comparison with every mount or variable quick.
const maxPath = 4096

func mountOf(role *flink.Role, location flink.Location) *flink.Mount {
	return role.MountOf(shorten(location.Path, maxPath))
}

// perishablePlace says what the mount lies on if that does not outlive the pod, and is otherwise "".
func perishablePlace(role *flink.Role, mount *flink.Mount) string {
	if mount == nil {
		return "the container's own disk"
	}
	if mount.Volume == nil {
		return "Flink's own volume " + quote(mount.Name)
	}
	sources := sourcesOf(mount.Volume)
	if len(sources) == 0 {
		sources = []string{"emptyDir"}
	}
	if slices.Contains(podLifetimeSources, sources[0]) {
		return fmt.Sprintf("the %s volume %s", sources[0], quote(mount.Name))
	}
	expression := shorten(mount.SubPathExpr, maxPath)
	for _, variable := range role.Main().Env {
		if from := variable.ValueFrom; from != nil && from.FieldRef != nil && strings.Contains(expression, "$("+variable.Name+")") &&
			(from.FieldRef.FieldPath == "metadata.name" || from.FieldRef.FieldPath == "metadata.uid") {
			return "a subPathExpr that is different for each pod"
		}
	}
	return ""
}

// storagePlace is equal for two mounts that reach the same files.
func storagePlace(mount *flink.Mount) string {
	switch source := mount.Volume.VolumeSource; {
	case source.PersistentVolumeClaim != nil:
		return "claim " + source.PersistentVolumeClaim.ClaimName + mount.Inside
	case source.HostPath != nil:
		return "host " + path.Join(source.HostPath.Path, mount.Inside)
	case source.NFS != nil:
		return "nfs " + source.NFS.Server + path.Join("/", source.NFS.Path, mount.Inside)
	default:
		return source.String() + mount.Inside
	}
}

func checkAccess(r *review, dir stateDir, mount *flink.Mount) {
	const fix = "Use a bucket or a ReadWriteMany claim."
	claim := claimOf(mount)
	modes := r.Facts.Claims[claim].AccessModes
	switch {
	case readOnly(mount) || slices.Equal(modes, []corev1.PersistentVolumeAccessMode{corev1.ReadOnlyMany}):
		r.report(storageReadOnly.ErrorIf(dir.needed), dir.field, fmt.Sprintf("%s lies on the volume %s, which is read-only.", dir, quote(mount.Name)),
			"Remove readOnly from the mount and the volume, and use a claim that can be written.")
	case slices.Contains(modes, corev1.ReadWriteOncePod) && len(dir.roles) > 1:
		r.report(storageNotShared, dir.field, fmt.Sprintf("%s lies on the ReadWriteOncePod claim %s, which only one pod can mount.", dir, quote(claim)), fix)
	case mount.Volume.HostPath != nil:
		r.reportOnce(storageOneNode, dir.field,
			fmt.Sprintf("state lies on the hostPath volume %s, which works only while all pods stay on one node.", quote(mount.Name)), fix)
	case slices.Contains(modes, corev1.ReadWriteOnce) && !slices.Contains(modes, corev1.ReadWriteMany):
		r.reportOnce(storageOneNode, dir.field,
			fmt.Sprintf("state lies on the ReadWriteOnce claim %s, which works only while all pods share a node.", quote(claim)), fix)
	}
}

func readOnly(mount *flink.Mount) bool {
	source := mount.Volume.VolumeSource
	return mount.ReadOnly ||
		source.PersistentVolumeClaim != nil && source.PersistentVolumeClaim.ReadOnly ||
		source.NFS != nil && source.NFS.ReadOnly ||
		source.CephFS != nil && source.CephFS.ReadOnly ||
		source.AzureFile != nil && source.AzureFile.ReadOnly ||
		source.CSI != nil && source.CSI.ReadOnly != nil && *source.CSI.ReadOnly
}

// templateOf names the pod template that reaches the roles, as seen from the resource under review.
func (r *review) templateOf(roles []*flink.Role) string {
	field := "spec.podTemplate"
	if len(roles) == 1 {
		field = roles[0].Name.Field() + ".podTemplate"
	}
	if r.deployment == nil {
		return field + " of FlinkDeployment " + quote(r.cluster.Name)
	}
	return field
}
