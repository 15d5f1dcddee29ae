package gate

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/e2e/cluster"
	"github.com/sluice-operator/sluice/e2e/harness"
)

func TestAUserWhoMayNotDeleteAppliesAndEditsAJob(t *testing.T) {
	s := harness.Start(t, harness.Gate)
	const as = "--as=author"
	applyCluster(s, "shared")
	s.Kubectl("create", "role", "author", "--resource=flinksessionjobs", "--verb=get,create,patch,update")
	s.Kubectl("create", "rolebinding", "author", "--role=author", "--user=author")
	s.Eventually("the role is in force", func(c *assert.CollectT) {
		assert.NoError(c, s.TryKubectl("auth", "can-i", "create", "flinksessionjobs", as).Err)
	})

	manifest := harness.SessionJob("orders", "shared", harness.UnlistedJar)
	withParallelism := func(n string) string { return strings.Replace(manifest, "parallelism: 1", "parallelism: "+n, 1) }
	s.Apply(manifest, as)
	owners := requireAlive(s, "orders").OwnerReferences
	require.Len(t, owners, 1)
	require.Equal(t, "shared", owners[0].Name)
	requireEdited := func(parallelism int) {
		t.Helper()
		job := requireAlive(s, "orders")
		require.EqualValues(t, parallelism, *job.Spec.Job.Parallelism)
		require.Equal(t, owners, job.OwnerReferences)
	}

	s.Apply(withParallelism("2"), as)
	requireEdited(2)
	s.Apply(withParallelism("3"), as, "--server-side")
	requireEdited(3)
	file := filepath.Join(t.TempDir(), "job.yaml")
	require.NoError(t, os.WriteFile(file, []byte(withParallelism("4")), 0o600))
	s.Kubectl("replace", "--filename", file, as)
	requireEdited(4)

	require.ErrorContains(t, s.TryKubectl("delete", "flinksessionjob", "orders", as).Err, "Forbidden")
	const removeOwners = `--patch={"metadata": {"ownerReferences": null}}`
	disown := s.TryKubectl("patch", "flinksessionjob", "orders", "--type=merge", removeOwners, as)
	if disown.Err == nil && os.Getenv(cluster.DirVariable) == "" {
		t.Skip("SKIPPED on this cluster: OwnerReferencesPermissionEnforcement is off, so the above proves little")
	}
	require.ErrorContains(t, disown.Err, "cannot set an ownerRef on a resource you can't delete")
}
