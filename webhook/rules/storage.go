package rules

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sluice-operator/sluice/internal/flink"
)

var (
	storageAddress = define("storage-address-invalid", Error,
		"A state directory is not an address that Flink can write to.")
	storageNotDurable = define("storage-not-durable", Error,
		"A state directory dies with its pod. A warning if nothing about state is promised.")
	storageReadOnly  = define("storage-read-only", Error, "A state directory lies on a volume that cannot be written.")
	storageNotShared = define("storage-not-shared", Error,
		"The JobManager and the TaskManagers see different storage at a state directory.")
	storageOneNode = define("storage-one-node", Warning,
		"A state directory lies on a `hostPath` or a ReadWriteOnce claim.")
	bucketMissing = define("bucket-missing", Warning,
		"The bucket of a state directory is on the allow-list and does not exist.")
)

func checkStorage(v *validation) {
	for _, dir := range stateDirs(v.New) {
		checkStateDir(v, dir)
	}
}

func checkStateDir(v *validation, dir stateDir) {
	location := dir.location
	invalid := func(cause, fix string) {
		v.report(storageAddress.ErrorIf(dir.needed), dir.field, dir.String()+" "+cause+".", fix)
	}
	switch {
	case location.InImage() || location.OverHTTP():
		invalid("has a scheme that Flink cannot write to",
			"Use a bucket, or file:// with a directory on a persistent volume.")
		return
	case location.OnDisk() && (location.Authority != "" || !path.IsAbs(location.Path)):
		invalid("is not an absolute path", "Write it with three slashes, as in file:///state.")
		return
	case location.Plugins() != nil && location.Authority == "":
		invalid("names no bucket", "Write it with two slashes, as in "+location.Scheme+"://bucket/state.")
	case dir.key == flink.KeyHAStorageDir: // The two cases below matter only for checkpoints and savepoints.
	case flink.ParseLocation(dir.address).Scheme == "":
		invalid("has no scheme, and Flink starts no job without one", "Put file:// or the scheme of a bucket before it.")
	case strings.Trim(location.Path, "/") == "":
		invalid("is a root directory, which Flink refuses", "Name a directory below it.")
	}
	if v.Facts.Buckets[dir.address] == No {
		v.report(bucketMissing, dir.field,
			fmt.Sprintf("%s lies in a bucket that does not exist.", dir),
			"Create the bucket or correct its name.")
	}
	isUnreadable := func(role *flink.Role) bool { return role.Unreadable }
	if location.OnDisk() && !slices.ContainsFunc(dir.roles, isUnreadable) {
		checkVolumes(v, dir)
	}
}
