package simulation

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice-operator/sluice/internal/flink"
)

func TestARefusedRegistrationHoldsUpNoOtherSnapshot(t *testing.T) {
	forBothKinds(t, func(s *snapshotSim) {
		s.api.refusedNames = "-upgrade-"
		s.upgrade(2)
		s.waitFor("the refusal is announced", func() bool { return s.saw("SnapshotNotCreated") })

		s.edit(simOrders, inJob("savepointTriggerNonce: 1"))
		s.waitFor("the nonce is served", func() bool { return len(s.snapshots("-manual-")) == 1 })
		s.edit(simOrders, inConfig(flink.KeyPeriodicSavepoint+": 30s"))
		s.waitFor("a periodic one is taken", func() bool { return len(s.snapshots("-periodic-")) > 0 })
		assert.Empty(s.t, s.snapshots("-upgrade-"))

		s.api.refusedNames = ""
		s.waitFor("the registration is tried again", func() bool { return len(s.snapshots("-upgrade-")) == 1 })
	})
}
