package prepare_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/cmd/sluice/cli"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/testenv"
)

func TestTheQuotedCommandPreparesANamespace(t *testing.T) {
	env := testenv.New(t, testenv.Nothing)
	namespace := env.Namespace(t)
	prepare, apply, _ := strings.Cut(flink.PrepareCommand("", namespace, "jobs", false), " | ")

	var stdout, stderr strings.Builder
	require.Zero(t, cli.Run(t.Context(), strings.Fields(prepare)[1:], nil, &stdout, &stderr), stderr.String())
	output, err := env.Kubectl(t.Context(), stdout.String(), strings.Fields(apply)[1:]...)
	require.NoError(t, err, output)
	assert.Contains(t, output, "serviceaccount/jobs created")

	require.EventuallyWithT(t, func(c *assert.CollectT) {
		output, err := env.Kubectl(t.Context(), "", "auth", "can-i", "create", "pods",
			"-n", namespace, "--as=system:serviceaccount:"+namespace+":jobs")
		assert.NoError(c, err, output)
	}, testenv.Patience, testenv.Poll)
}

func TestPrepareRefusesABadName(t *testing.T) {
	var stdout, stderr strings.Builder
	assert.Equal(t, 2, cli.Run(t.Context(), []string{"prepare", "My Team"}, nil, &stdout, &stderr))
	assert.Contains(t, stderr.String(), "not the name of a namespace")
	assert.Empty(t, stdout.String())
}
