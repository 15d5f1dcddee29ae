package serve

import (
	"strings"
	"testing"

	"github.com/go-logr/logr/funcr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-operator/sluice/internal/testenv"
)

func TestJobsThatCanActAsSluiceAreReported(t *testing.T) {
	env := testenv.New(t, testenv.Nothing)
	namespace := env.Namespace(t)
	logged := func() (text string) {
		logger := funcr.New(func(_, line string) { text += line }, funcr.Options{})
		reportJobsInOwnNamespace(log.IntoContext(t.Context(), logger), env.Client, namespace)
		return text
	}
	assert.Empty(t, logged())

	output, err := env.Kubectl(t.Context(), "", "create", "rolebinding", "flink", "-n", namespace,
		"--clusterrole=cluster-admin", "--serviceaccount="+namespace+":flink")
	require.NoError(t, err, output)
	isLogged := func() bool { return strings.Contains(logged(), "can act as Sluice") }
	require.Eventually(t, isLogged, testenv.Patience, testenv.Poll)
}
