package serve

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/sluice-operator/sluice/internal/testenv"
)

func TestANamespaceWithoutRightsIsLeftOutUntilTheyReturn(t *testing.T) {
	env := testenv.New(t, testenv.CRDs)
	config := rest.CopyConfig(env.Config)
	config.Impersonate.UserName = "sluice"
	kept := env.Namespace(t)
	lost := env.Namespace(t)
	checked := func() *watchedNamespaces {
		n, err := checkNamespaces(t.Context(), config, []string{kept, lost})
		require.NoError(t, err)
		return n
	}
	grant := func(namespace string) {
		output, err := env.Kubectl(t.Context(), "", "create", "rolebinding", "sluice", "-n", namespace,
			"--clusterrole=cluster-admin", "--user=sluice")
		require.NoError(t, err, output)
	}
	assert.Equal(t, []string{kept, lost}, checked().served, "an empty list would mean every namespace")

	grant(kept)
	require.Eventually(t, func() bool { return checked().forbidden != nil }, testenv.Patience, testenv.Poll)
	n := checked()
	assert.Equal(t, []string{kept}, n.served)

	soon, cancel := context.WithTimeout(t.Context(), 10*testenv.Poll)
	defer cancel()
	assert.False(t, n.waitForRights(soon, testenv.Poll))
	grant(lost)
	patient, cancel := context.WithTimeout(t.Context(), testenv.Patience)
	defer cancel()
	assert.True(t, n.waitForRights(patient, testenv.Poll))
}
