// Package servetest runs Sluice's server inside a test. It is apart from testenv so that the packages that the
// server imports can use that in their own tests.
package servetest

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/certs"
	"github.com/sluice-operator/sluice/cmd/sluice/serve"
	"github.com/sluice-operator/sluice/internal/testenv"
)

// Start returns once an API server that has the webhooks calls the new server. It fills in the addresses and the
// certificate of the settings. The server runs until stop is called or the test ends; an API server has one at a time.
func Start(t testing.TB, env *testenv.Env, settings serve.Settings) (stop func()) {
	t.Helper()
	settings.Service, settings.HealthAddress, settings.MetricsAddress = "sluice", "0", "0"
	settings.WebhookHost, settings.WebhookPort = testenv.Loopback, env.WebhookPort
	settings.Certs = certs.Options{Mode: certs.Files, Dir: env.CertDir, WebhookConfiguration: "sluice"}

	ctx, cancel := context.WithCancelCause(context.WithoutCancel(t.Context()))
	ended := make(chan error, 1)
	go func() {
		ended <- serve.Run(ctx, env.Config, settings)
		cancel(errors.New("the server ended"))
	}()
	stop = sync.OnceFunc(func() {
		cancel(nil)
		assert.NoError(t, <-ended)
	})
	t.Cleanup(stop)
	require.NoError(t, env.AwaitSluice(ctx))
	return stop
}
