// Command kubectl-sluice is the kubectl plugin, for the daily work with Flink jobs.
package main

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // kubectl has this provider built in.

	"github.com/sluice-operator/sluice/cmd/kubectl-sluice/plugin"
)

func main() {
	args := os.Args[1:]
	// kubectl completes a plugin's arguments by running a program of this name.
	if filepath.Base(os.Args[0]) == "kubectl_complete-sluice" {
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	// A port forward would log each connection that a pod refuses. The command reports that itself.
	utilruntime.ErrorHandlers = nil
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	code := plugin.Run(ctx, args, os.Stdin, os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}
