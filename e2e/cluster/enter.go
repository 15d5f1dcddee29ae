//go:build linux

package cluster

import (
	"archive/tar"
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
)

// Command returns a command that runs in the cluster's network, where pod and Service addresses answer and nothing
// outside does. Its kubectl and helm speak to the cluster.
func (c *Cluster) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := c.enter(ctx, "--net", args...)
	kubeconfig := filepath.Join(c.Dir, "kubeconfig")
	cmd.Env = append(os.Environ(),
		"PATH="+c.Path+":"+os.Getenv("PATH"),
		"KUBECONFIG="+kubeconfig, KubeconfigVariable+"="+kubeconfig, DirVariable+"="+c.Dir,
		"NO_PROXY=*", "no_proxy=*")
	return cmd
}

func (c *Cluster) enter(ctx context.Context, namespace string, args ...string) *exec.Cmd {
	target := []string{"--target", strconv.Itoa(c.NodePID), namespace, "--"}
	return exec.CommandContext(ctx, "nsenter", append(target, args...)...)
}

// Load imports an archive in the format of `docker save`, unless the cluster has its images already.
func (c *Cluster) Load(ctx context.Context, path string) error {
	loading, err := lockFile(filepath.Join(c.Dir, "loading"), syscall.LOCK_EX)
	if err != nil {
		return err
	}
	defer loading.Close()
	archive, err := os.Open(path)
	if err != nil {
		return err
	}
	defer archive.Close()
	manifest, err := readManifest(archive)
	if err != nil {
		return fmt.Errorf("%s has no manifest.json: %w", path, err)
	}
	stamp := filepath.Join(c.Dir, LoadedDir, filepath.Base(path))
	if loaded, err := os.ReadFile(stamp); err == nil && bytes.Equal(loaded, manifest) {
		return nil
	}

	log.Print("loading ", path)
	if _, err := archive.Seek(0, io.SeekStart); err != nil {
		return err
	}
	cmd := c.enter(ctx, "--mount", "ctr", "--namespace", "k8s.io", "images", "import", "-")
	cmd.Stdin = archive
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("loading %s: %w: %s", path, err, out)
	}
	return os.WriteFile(stamp, manifest, 0o644)
}

// readManifest returns the archive's table of contents, which names every image and layer by its digest.
func readManifest(archive io.Reader) ([]byte, error) {
	entries := tar.NewReader(archive)
	for {
		header, err := entries.Next()
		if err != nil {
			return nil, err
		}
		if header.Name == "manifest.json" {
			return io.ReadAll(entries)
		}
	}
}
