package testenv

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"
)

// KubectlPath returns the kubectl that came with the API server.
func (e *Env) KubectlPath() string { return e.plane.ControlPlane.KubectlPath }

// Kubectl runs kubectl as the administrator, or as the user that --as names, and returns what a terminal would
// show. It leaves the user's own kubeconfig and cache alone.
func (e *Env) Kubectl(ctx context.Context, stdin string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, e.KubectlPath(), args...)
	command.Env = append(command.Environ(),
		"KUBECONFIG="+e.Kubeconfig,
		"KUBECACHEDIR="+filepath.Join(e.dir, "cache"),
		"KUBERC=off",
	)
	command.Stdin = strings.NewReader(stdin)
	output, err := command.CombinedOutput()
	return string(output), err
}
