package testenv

import (
	"fmt"
	"os"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// Main is the body of a TestMain whose tests share one API server, which it stores in env. Logs are dropped unless
// the caller has set controller-runtime's logger.
func Main(m *testing.M, install Install, env **Env) {
	log.SetLogger(logr.Discard())
	code := 0
	started, err := Start(install)
	if err == nil {
		*env = started
		code = m.Run()
		err = started.Stop()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

// New returns an API server that lasts as long as one test.
func New(t testing.TB, install Install) *Env {
	t.Helper()
	log.SetLogger(logr.Discard())
	env, err := Start(install)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, env.Stop()) })
	return env
}

// Namespace creates a namespace and returns its name. Nothing removes it or what it holds.
func (e *Env) Namespace(t testing.TB) string {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	require.NoError(t, e.Client.Create(t.Context(), namespace))
	return namespace.Name
}
