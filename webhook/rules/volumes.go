package rules

import (
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/text"
)

// These checks are for a state directory on a disk, and look at the volume that is mounted there.

// podLifetimeSources are the kinds of volume that are deleted with their pod.
var podLifetimeSources = []string{
	"emptyDir", "ephemeral", "configMap", "secret", "projected", "downwardAPI", "image", "gitRepo",
}

func checkVolumes(v *validation, dir stateDir) {
	var mounts []*flink.Mount
	var losing []*flink.Role
	var places []string
	for _, role := range dir.roles {
		mount := mountOf(role, dir.location)
		if mount != nil && mount.Volume == nil && !slices.Contains(volumesAddedByFlink(v.cluster), mount.Name) {
			return // The rule mount-without-volume reports this.
		}
		if place := nonDurablePlace(role, mount); place != "" {
			losing = append(losing, role)
			places = append(places, place)
		}
		mounts = append(mounts, mount)
	}
	if losing != nil {
		v.report(storageNotDurable.ErrorIf(dir.needed), dir.field,
			fmt.Sprintf("%s lies on %s in the %s, and is lost with the pod.",
				dir, strings.Join(slices.Compact(places), " and "), rolesTitle(losing)),
			"Use a bucket, or mount a ReadWriteMany claim there in "+v.templateOf(dir.roles)+".")
		return
	}
	if len(mounts) == 2 && storageIdentity(mounts[0]) != storageIdentity(mounts[1]) {
		v.report(storageNotShared.ErrorIf(dir.needed), dir.field,
			fmt.Sprintf("%s is on different storage in the JobManager and the TaskManagers, and each holds part of a snapshot.",
				dir),
			"Mount one volume, with one subPath, in "+v.templateOf(dir.roles)+".")
	}
	for _, mount := range mounts {
		checkAccess(v, dir, mount)
	}
}

// maxPath is Linux's limit. Cutting a path there keeps it quick to compare with every mount or variable.
const maxPath = 4096

func mountOf(role *flink.Role, location flink.Location) *flink.Mount {
	return role.MountOf(text.Truncate(location.Path, maxPath))
}

// nonDurablePlace describes the storage behind a mount if it is lost with the pod. Otherwise it returns "".
func nonDurablePlace(role *flink.Role, mount *flink.Mount) string {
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
	expression := text.Truncate(mount.SubPathExpr, maxPath)
	for _, variable := range role.Main().Env {
		from := variable.ValueFrom
		namesThePod := from != nil && from.FieldRef != nil &&
			(from.FieldRef.FieldPath == "metadata.name" || from.FieldRef.FieldPath == "metadata.uid")
		if namesThePod && strings.Contains(expression, "$("+variable.Name+")") {
			return "a subPathExpr that is different for each pod"
		}
	}
	return ""
}

// storageIdentity is equal for two mounts that reach the same files.
func storageIdentity(mount *flink.Mount) string {
	source := mount.Volume.VolumeSource
	switch {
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

func checkAccess(v *validation, dir stateDir, mount *flink.Mount) {
	const fix = "Use a bucket or a ReadWriteMany claim."
	claim := claimOf(mount)
	modes := v.Facts.Claims[claim].AccessModes
	switch {
	case readOnly(mount) || slices.Equal(modes, []corev1.PersistentVolumeAccessMode{corev1.ReadOnlyMany}):
		v.report(storageReadOnly.ErrorIf(dir.needed), dir.field,
			fmt.Sprintf("%s lies on the volume %s, which is read-only.", dir, quote(mount.Name)),
			"Remove readOnly from the mount and the volume, and use a claim that can be written.")
	case slices.Contains(modes, corev1.ReadWriteOncePod) && len(dir.roles) > 1:
		v.report(storageNotShared, dir.field,
			fmt.Sprintf("%s lies on the ReadWriteOncePod claim %s, which only one pod can mount.", dir, quote(claim)),
			fix)
	case mount.Volume.HostPath != nil:
		v.reportOnce(storageOneNode, dir.field,
			fmt.Sprintf("state lies on the hostPath volume %s, which works only while all pods stay on one node.",
				quote(mount.Name)),
			fix)
	case slices.Contains(modes, corev1.ReadWriteOnce) && !slices.Contains(modes, corev1.ReadWriteMany):
		v.reportOnce(storageOneNode, dir.field,
			fmt.Sprintf("state lies on the ReadWriteOnce claim %s, which works only while all pods share a node.", quote(claim)),
			fix)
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

// templateOf names the pod template in which to make a change for the roles, as the author of this resource would look
// for it.
func (v *validation) templateOf(roles []*flink.Role) string {
	field := "spec.podTemplate"
	if len(roles) == 1 {
		field = roles[0].Name.Field() + ".podTemplate"
	}
	if v.deployment == nil {
		return field + " of FlinkDeployment " + quote(v.cluster.Name)
	}
	return field
}
