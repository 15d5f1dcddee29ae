package reconcile

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/sluice-operator/sluice/internal/flink"
)

// upgradeRefuser stands for an admission webhook that refuses the snapshots of upgrades.
type upgradeRefuser struct{ client.Client }

func (c upgradeRefuser) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	if strings.Contains(object.GetName(), "-upgrade-") {
		return apierrors.NewForbidden(schema.GroupResource{}, object.GetName(), errors.New("a policy forbids it"))
	}
	return c.Client.Create(ctx, object, options...)
}

func TestARefusedRegistrationHoldsUpNoOtherSnapshot(t *testing.T) {
	forBothKinds(t, func(s *snapshotSim) {
		engine := s.process.engine
		plain := engine.client
		engine.client = upgradeRefuser{plain}
		s.upgrade(2)
		s.waitFor("the refusal is announced", func() bool { return s.saw("SnapshotNotCreated") })

		s.edit(simOrders, inJob("savepointTriggerNonce: 1"))
		s.waitFor("the nonce is served", func() bool { return len(s.snapshots("-manual-")) == 1 })
		s.edit(simOrders, inConfig(flink.KeyPeriodicSavepoint+": 30s"))
		s.waitFor("a periodic one is taken", func() bool { return len(s.snapshots("-periodic-")) > 0 })
		assert.Empty(s.t, s.snapshots("-upgrade-"))

		engine.client = plain
		s.waitFor("the registration is tried again", func() bool { return len(s.snapshots("-upgrade-")) == 1 })
	})
}
