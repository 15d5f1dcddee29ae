// Command sluice is the admission webhook, the reconciler and the command line.
package main

import (
	"context"
	"os"

	"github.com/sluice-operator/sluice/cmd/sluice/cli"
)

func main() {
	os.Exit(cli.Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
