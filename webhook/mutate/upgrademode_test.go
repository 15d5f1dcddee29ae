package mutate_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/webhook/rules"
)

func (r request) upgradeMode(t *testing.T) v1beta1.UpgradeMode {
	admitted, _ := r.admit(t, toJSON(t, r.object))
	return rules.CommonSpecOf(decode(t, r.kind, admitted)).Job.UpgradeMode
}

func TestANewJobKeepsDurableCheckpointsByDefault(t *testing.T) {
	const (
		checkpoints = `execution.checkpointing.dir: "s3://state/checkpoints", `
		savepoints  = `execution.checkpointing.savepoint-dir: "s3://state/savepoints", `
		ha          = `high-availability.type: kubernetes, high-availability.storageDir: "s3://state/ha", `
	)
	for config, want := range map[string]struct{ application, sessionJob v1beta1.UpgradeMode }{
		checkpoints + savepoints + ha:                     {"last-state", "last-state"},
		`state.checkpoints.dir: "s3://state/old", ` + ha:  {"last-state", "last-state"},
		checkpoints + savepoints:                          {"savepoint", "savepoint"},
		checkpoints:                                       {"last-state", ""},
		checkpoints + `state.savepoints.dir: "file:///t"`: {"last-state", ""},
		checkpoints + ha + `state.backend: jobmanager`:    {"", ""},
		checkpoints + `execution.runtime-mode: batch`:     {"stateless", "stateless"},
		`execution.checkpointing.dir: "file:///tmp/c"`:    {"stateless", "stateless"},
		savepoints + ha:                                   {"stateless", "stateless"},
	} {
		own := `flinkConfiguration: {` + config + `}`
		for name, r := range map[string]request{
			"its own":      {object: `spec: {job: {}, ` + own + `}`},
			"the defaults": {object: `spec: {job: {}}`, defaults: config},
		} {
			r.kind = v1beta1.KindDeployment
			assert.Equal(t, want.application, r.upgradeMode(t), "%s: %s", name, config)
		}
		r := request{
			kind: v1beta1.KindSessionJob, object: `spec: {deploymentName: shared, job: {}}`, clusterKnown: true, cluster: own,
		}
		assert.Equal(t, want.sessionJob, r.upgradeMode(t), config)
	}
}

func TestAnEditThatOmitsTheUpgradeModeKeepsIt(t *testing.T) {
	const durable = `flinkConfiguration: {execution.checkpointing.dir: "s3://state/checkpoints"}`
	for _, mode := range []v1beta1.UpgradeMode{"", "stateless", "savepoint", "last-state"} {
		r := request{
			kind: v1beta1.KindDeployment, object: `spec: {job: {}, ` + durable + `}`,
			old: `metadata: {generation: 7}, spec: {job: {upgradeMode: "` + string(mode) + `"}, ` + durable + `}`,
		}
		assert.Equal(t, mode, r.upgradeMode(t))

		r.object += `, metadata: {annotations: {sluice.dev/confirm-state-loss: "7"}}`
		assert.False(t, r.upgradeMode(t).Stateful(), "unless it confirms the loss")
	}
}
