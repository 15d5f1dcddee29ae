package simulation

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
)

// The fake Flink finds the files of this bucket only under the address with the password.
const simBareBucket, simBucketWithPassword = "s3p://state", "s3p://KEY:hunter2@state"

func simWithPassword(path string) string {
	return strings.Replace(path, simBareBucket, simBucketWithPassword, 1)
}

// assertNoPassword looks at all that Sluice writes, but for the two recorded specs.
func (s *snapshotSim) assertNoPassword() {
	s.t.Helper()
	written := []any{s.events, s.snapshots("")}
	for _, object := range s.resources() {
		status := s.status(object.GetName()).DeepCopy()
		status.ReconciliationStatus.LastReconciledSpec, status.ReconciliationStatus.LastStableSpec = "", ""
		written = append(written, status, object.GetAnnotations())
	}
	assert.NotContains(s.t, string(simMust(json.Marshal(written))), "hunter2")
}

func TestAnInheritedPasswordReachesFlinkAndNoStatus(t *testing.T) {
	for _, setup := range []simSetup{savepointApplication, savepointSessionJob, {mode: v1beta1.UpgradeLastState, ha: true, session: true}} {
		t.Run(setup.String(), func(t *testing.T) {
			withSnapshots(t, func(s *snapshotSim) {
				s.defaults = simMust(flink.ParseDefaults(map[string]string{flink.ConfigFile: fmt.Sprintf(
					"%s: %s/checkpoints\n%s: %[2]s/savepoints", flink.KeyCheckpointDir, simBucketWithPassword, flink.KeySavepointDir)}))
				s.crash()
				inherit := inConfig(flink.KeyCheckpointDir + ": null, " + flink.KeySavepointDir + ": null")
				if setup.session {
					s.create(v1beta1.KindDeployment, simShared, simCluster, withHA, inherit)
				}
				s.start(setup, inherit)

				nightly := s.take("nightly")
				require.True(t, s.stored(simWithPassword(nightly)))
				s.run(10) // Until a checkpoint is newer.
				assert.Contains(t, s.upgrade(2), simBucketWithPassword)
				s.run(20)
				s.assertNoPassword()

				s.deleteSnapshot("nightly")
				s.awaitGone("nightly")
				assert.False(t, s.stored(simWithPassword(nightly)), "its files are disposed of")

				s.delete(simOrders)
				s.waitFor("the job is gone", func() bool { return s.object(simOrders) == nil })
				s.run(3)
				require.Len(t, s.snapshots("-final-"), 1)
				s.assertNoPassword()
			})
		})
	}
}

func TestAJobStoredWithAPasswordResumes(t *testing.T) {
	forBothKinds(t, func(s *snapshotSim) {
		s.edit(simOrders, withSuspension)
		s.waitFor("it is suspended", func() bool { return s.reason(simOrders) == "Suspended" })
		s.run(3)
		s.deleteSnapshots()

		// Store what an earlier release would have, had the directory held the password all along.
		point := s.lastRun().Saved
		path := strings.Replace(point.Path, "s3://state", simBucketWithPassword, 1)
		s.flink.AddSavepoint(path, point.Count)
		text := strings.ReplaceAll(string(simMust(json.Marshal(s.object(simOrders)))), "s3://state/savepoints", simBucketWithPassword+"/savepoints")
		stored := v1beta1.New(simKindOf(s.object(simOrders)))
		require.NoError(s.t, json.Unmarshal([]byte(text), stored))
		_, status := simParts(stored)
		status.Sluice.StatusChecksum = fmt.Sprintf("%.16x", sha256.Sum256([]byte(status.ReconciliationStatus.LastReconciledSpec+status.JobStatus.JobID)))
		require.NoError(s.t, s.api.update(stored.DeepCopyObject().(v1beta1.Object), true))
		stored.SetResourceVersion(s.object(simOrders).GetResourceVersion())
		require.NoError(s.t, s.api.update(stored, false))
		require.Equal(s.t, path, s.status(simOrders).JobStatus.UpgradeSavepointPath)

		s.run(5)
		s.assertNoPassword()
		s.edit(simOrders, withResumption)
		s.waitFor("it runs", func() bool { return s.reason(simOrders) == "JobRunning" })
		assert.Equal(s.t, path, s.lastRun().From.Path)

		runs := len(s.flink.Runs())
		s.crash()
		s.run(30)
		assert.Len(s.t, s.flink.Runs(), runs, "nothing restarts")
		s.assertNoPassword()
	}, inConfig(flink.KeySavepointDir+`: "s3://state/savepoints"`)) // In a session job's own spec too.
}

func TestANewSignatureInAStateDirectoryIsRefusedAndStopsNothing(t *testing.T) {
	forBothKinds(t, func(s *snapshotSim) {
		s.edit(simOrders, inConfig(flink.KeySavepointDir+`: "s3://state/savepoints?sig=hunter2"`))
		s.await(simOrders, "SpecRefused")
		assert.True(s.t, slices.ContainsFunc(s.events, func(event string) bool { return strings.Contains(event, "storage-address-credentials") }))
		assert.Len(s.t, s.activeRuns(simOrders), 1)
		s.assertNoPassword()
	})
}
