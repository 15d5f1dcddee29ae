package state

import (
	"fmt"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// takesSnapshots asks a running job for a savepoint and a checkpoint, disposes of the savepoint, and asks by nonce.
func (r resource) takesSnapshots() {
	take := func(kind string) string {
		apply(r.Scenario, fmt.Sprintf(
			"{apiVersion: %s, kind: %s, metadata: {name: %s}, spec: {jobReference: {kind: %s, name: %s}, %[3]s: {}}}",
			v1beta1.GroupVersion, v1beta1.KindSnapshot, kind, r.kind, r.name))
		var snapshot v1beta1.FlinkStateSnapshot
		r.Wait(kind, &snapshot, "is complete", func() bool { return snapshot.Status.State == v1beta1.SnapshotCompleted })
		return snapshot.Status.Path
	}
	savepoint := metadataFile(r.Scenario, take("savepoint"))
	assert.FileExists(r.T, savepoint)
	assert.Contains(r.T, take("checkpoint"), "/chk-")
	resource{r.Scenario, v1beta1.KindSnapshot, "savepoint"}.kubectl("delete")
	assert.NoFileExists(r.T, savepoint)

	r.edit("{job: {savepointTriggerNonce: 1}}")
	r.Eventually("the nonce has taken a savepoint", func(c *assert.CollectT) {
		var snapshots v1beta1.FlinkStateSnapshotList
		const selector = "snapshot.type=SAVEPOINT,snapshot.trigger-type=MANUAL,snapshot.state=COMPLETED"
		require.NoError(c, r.TryList(&snapshots, selector))
		assert.Len(c, snapshots.Items, 1)
	})
}
