//go:build linux

package cluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// cgroupRoot holds every pod. The kernel does not remove cgroups with the namespaces, so the supervisor does.
const cgroupRoot = "/sluice-e2e"

// cgroupRoots returns the cluster's folder in each hierarchy: cgroup v2 has one, and v1 one for each controller.
func cgroupRoots() ([]string, error) {
	mounts, err := os.ReadFile("/proc/self/mounts")
	var roots []string
	for mount := range strings.Lines(string(mounts)) {
		if fields := strings.Fields(mount); fields[2] == "cgroup" || fields[2] == "cgroup2" {
			roots = append(roots, fields[1]+cgroupRoot)
		}
	}
	return roots, err
}

func createCgroups() error {
	roots, err := cgroupRoots()
	for _, root := range roots {
		err = errors.Join(err, os.MkdirAll(root, 0o755))
	}
	return err
}

func removeCgroups() error {
	roots, err := cgroupRoots()
	if err != nil {
		return err
	}
	var groups []string
	for _, root := range roots {
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				groups = append(groups, path)
			}
			return nil
		})
	}
	for _, group := range slices.Backward(groups) {
		// A group stays busy until the kernel has finished with its last process.
		_ = wait.PollUntilContextTimeout(context.Background(), 100*time.Millisecond, time.Minute, true,
			func(context.Context) (bool, error) {
				err = syscall.Rmdir(group)
				return !errors.Is(err, syscall.EBUSY), nil
			})
		if err != nil {
			return fmt.Errorf("removing the cgroup %s: %w", group, err)
		}
	}
	return nil
}
