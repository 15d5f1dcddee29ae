package scale

import (
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-operator/sluice/cmd/sluice/cli"
)

// roleVariable makes the test binary one of the servers, so that the race detector covers Sluice's process too.
const roleVariable = "SLUICE_TEST_ROLE"

func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "sluice":
		os.Exit(cli.Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	case "baseline":
		fmt.Fprintln(os.Stderr, serveBaseline(os.Args[1], os.Args[2]))
		os.Exit(1)
	}
	log.SetLogger(logr.Discard())
	os.Exit(m.Run())
}
