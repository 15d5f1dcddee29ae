package panics_test

import (
	"io"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/internal/panics"
)

func TestCatch(t *testing.T) {
	var log strings.Builder
	before := slog.Default()
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	t.Cleanup(func() { slog.SetDefault(before) })

	require.ErrorIs(t, panics.Catch(func() error { return io.EOF }), io.EOF)
	assert.Empty(t, log.String())

	var none []error
	require.ErrorIs(t, panics.Catch(func() error { return none[0] }), panics.ErrRecovered)
	assert.Contains(t, log.String(), "index out of range")
	assert.Contains(t, log.String(), "panics_test.go")

	panics.Contain(func() { panic("cannot parse hunter2") })
	assert.Contains(t, log.String(), "a value of type string")
	assert.NotContains(t, log.String(), "hunter2")
}

// Without the recovery, the panic ends the test binary.
func TestAPanicEndsOnlyItsGoroutine(t *testing.T) {
	synctest.Test(t, func(*testing.T) { panics.Go(func() { panic("a bug") }) })
}
