// Package servetest runs Sluice's server inside a test. It is not part of testenv, because the packages that the
// server imports use testenv in their own tests.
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

// Start runs a server for env, and returns once env's API server calls its webhooks. It fills in the addresses and the
// certificate of the settings. The server runs until stop is called or the test ends. An env can have only one server
// at a time.
func Start(t testing.TB, env *testenv.Env, settings serve.Settings) (stop func()) {
	t.Helper()
	settings.Service = "sluice"
	settings.HealthAddress = "0"
	settings.MetricsAddress = "0"
	settings.WebhookHost = testenv.Loopback
	settings.WebhookPort = env.WebhookPort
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
