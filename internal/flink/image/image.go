// Package image knows which files a Flink container has: those of the stock image, with the pod's volumes laid over
// them. Of any other image, and of a volume that something may fill, it knows nothing. Start at Of.
//
// `make flink-options` writes the data from Flink's distributions.
package image

import (
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/text"
)

// Presence says whether a container has a file.
type Presence int

// The values of Presence.
const (
	Unknown Presence = iota
	Present
	Absent
)

// File is what is known of one path in a container.
type File struct {
	Presence Presence
	// Volume names the volume on which the path lies, or is "" for a path in the image.
	Volume string
}

// Container is the Flink container of one role.
type Container struct {
	Role *flink.Role
	// Stock describes the image if IsStock holds.
	Stock flink.StockImage
	// IsStock reports that the image is known to be the one that Flink publishes, and starts in its usual way.
	IsStock bool

	cluster *flink.Cluster
	// opaque reports that a script of the user's, or a pod template that cannot be read, may put files anywhere.
	opaque bool
	// flinkDirs are the folders at which Flink's keys mount volumes.
	flinkDirs []string
}

// Of returns the Flink container of a role.
func Of(cluster *flink.Cluster, role *flink.Role) *Container {
	main := role.Main()
	c := &Container{Role: role, cluster: cluster}
	c.opaque = role.Unreadable || cluster.EntryPath() != flink.DefaultEntryPath ||
		main.Lifecycle != nil && main.Lifecycle.PostStart != nil ||
		slices.ContainsFunc(main.VolumeMounts, replacesScripts) ||
		slices.ContainsFunc(flink.TemplateFileKeys, cluster.Config.Has)
	c.flinkDirs = []string{cluster.ConfDir(), cluster.ArtifactsDir(), "/opt/hadoop", "/opt/kerberos"}
	c.flinkDirs = slices.AppendSeq(c.flinkDirs, maps.Values(cluster.Config.Map(flink.KeySecrets)))
	// An image that is never pulled was loaded into the node by hand, and may have any content.
	neverPulled := strings.EqualFold(cluster.Config.Text(flink.KeyImagePullPolicy), string(corev1.PullNever)) ||
		main.ImagePullPolicy == corev1.PullNever
	c.Stock, _ = flink.ParseStockImage(role.Image)
	c.IsStock = c.Stock.Published && !c.opaque && !neverPulled
	return c
}

// MarkUnknown records that something outside the manifest may put files anywhere in the container.
func (c *Container) MarkUnknown() {
	c.opaque = true
	c.IsStock = false
}

// replacesScripts reports whether a mount takes the place of a single script that starts Flink.
func replacesScripts(mount corev1.VolumeMount) bool {
	return mount.MountPath == flink.DefaultEntryPath || path.Dir(path.Clean(mount.MountPath)) == BinDir
}

// maxPath is Linux's limit. Cutting a path there keeps it quick to compare with every mount.
const maxPath = 4096

func absolute(file string) string {
	if !path.IsAbs(file) {
		file = path.Join(flink.HomeDir, file)
	}
	return path.Clean(text.Truncate(file, maxPath))
}

// Find says whether the container has a file when Flink starts. A relative path starts at Flink's home.
func (c *Container) Find(file string) File {
	file = absolute(file)
	if c.opaque || c.flinkMounts(file) || c.mountsBelow(file) {
		return File{}
	}
	if mount := c.Role.MountOf(file); mount != nil {
		return File{Presence: c.onVolume(mount, file), Volume: mount.Name}
	}
	if !c.IsStock {
		return File{}
	}
	return File{Presence: inStockImage(c.Stock, file)}
}

// flinkMounts reports whether the file lies on one of the volumes that Flink's keys add to the pod.
func (c *Container) flinkMounts(file string) bool {
	return slices.ContainsFunc(c.flinkDirs, func(dir string) bool {
		return flink.IsWithinDir(file, dir) || flink.IsWithinDir(dir, file)
	})
}

// mountsBelow reports whether the path is a folder in which a volume is mounted.
func (c *Container) mountsBelow(dir string) bool {
	return slices.ContainsFunc(c.Role.Main().VolumeMounts, func(mount corev1.VolumeMount) bool {
		return path.Clean(mount.MountPath) != dir && flink.IsWithinDir(mount.MountPath, dir)
	})
}

// MayAddTo reports whether a volume may put files into a folder that the image lacks.
func (c *Container) MayAddTo(dir string) bool {
	if c.flinkMounts(dir) {
		return true
	}
	mounts := c.Role.Main().VolumeMounts
	overlaps := func(mount corev1.VolumeMount) bool {
		return flink.IsWithinDir(mount.MountPath, dir) || flink.IsWithinDir(dir, mount.MountPath)
	}
	// Each further mount would need a search of the whole pod.
	const maxSearches = 16
	mounts = slices.DeleteFunc(slices.Clone(mounts), func(mount corev1.VolumeMount) bool { return !overlaps(mount) })
	return len(mounts) > maxSearches || slices.ContainsFunc(mounts, func(mount corev1.VolumeMount) bool {
		found := c.Role.MountOf(path.Join("/", mount.MountPath))
		return found == nil || !c.staysEmpty(found)
	})
}

// Writable reports whether Flink may be able to create files in a folder. It does not consider who owns the folder.
func (c *Container) Writable(dir string) bool {
	if mount := c.Role.MountOf(text.Truncate(dir, maxPath)); mount != nil {
		return !mount.ReadOnly && (mount.Volume == nil || !fromAPI(mount.Volume))
	}
	security := c.Role.Main().SecurityContext
	readOnlyRoot := security != nil && security.ReadOnlyRootFilesystem != nil && *security.ReadOnlyRootFilesystem
	return !readOnlyRoot || flink.IsWithinDir(dir, "/dev/shm") || flink.IsWithinDir(dir, c.cluster.ArtifactsDir())
}
