package simulation

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// The reconciler drops state only if that is confirmed, whatever admission saw.

var withoutState = inJob("upgradeMode: stateless")

func withConfirmation(generation int64) string {
	return inAnnotations(fmt.Sprintf(`sluice.dev/confirm-state-loss: "%d"`, generation))
}

func TestAnUnconfirmedLossOfStateIsRefused(t *testing.T) {
	for name, edit := range map[string]func(*sim){
		"with no webhook": func(s *sim) { s.edit(simOrders, withoutState, withRelease(2)) },
		"under the canary label": func(s *sim) {
			s.edit(simOrders, `metadata: {labels: {flink.apache.org/canary: "true"}}`, withoutState, withRelease(2))
			s.run(5)
			s.edit(simOrders, "metadata: {labels: null}")
		},
		"with an earlier confirmation": func(s *sim) {
			s.changeMode(v1beta1.UpgradeStateless)
			s.run(5)
			s.edit(simOrders, inJob("upgradeMode: savepoint"))
			s.run(5)
			s.edit(simOrders, withoutState, withRelease(2))
		},
	} {
		t.Run(name, func(t *testing.T) {
			simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
				s.start(setup)
				s.excuse(simOrders, "SpecRefused")
				edit(s)
				s.end("Stalled:SpecRefused", 1)
				generation := s.object(simOrders).GetGeneration()
				assert.Contains(t, s.message(simOrders), fmt.Sprintf(`sluice.dev/confirm-state-loss: "%d"`, generation))
				assert.Len(t, s.activeRuns(simOrders), 1)

				s.edit(simOrders, withConfirmation(generation))
				s.end("Running", 2)
				assert.Zero(t, s.lastRun().From)
			}, lastStateAppHA, savepointSession)
		})
	}
}

func TestASuspensionWithAnUnconfirmedLossOfStateKeepsIt(t *testing.T) {
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		s.start(setup)
		s.excuse(simOrders, "SpecRefused")
		s.edit(simOrders, withoutState, withSuspension)
		s.end("Stalled:SpecRefused", 1)
		assert.Empty(t, s.activeRuns(simOrders))
		s.edit(simOrders, withResumption, inJob("upgradeMode: savepoint"))
		s.end("Running", 2)
		assert.Equal(t, s.flink.Runs()[0].Saved, s.lastRun().From)
	}, lastStateAppHA, savepointSession)
}

func TestDroppingTheCheckpointsOfAStatelessJobIsTold(t *testing.T) {
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		s.start(setup)
		s.run(5)
		s.edit(simOrders, withRelease(2))
		s.end("Running", 2)
		assert.Regexp(t, `orders StateDropped: .* such as s3://state/checkpoints/`, strings.Join(s.events, "\n"))
	}, statelessApp, statelessSession)
}

func TestAStatelessJobThatIsMadeStatefulWhileSuspendedKeepsItsState(t *testing.T) {
	simulateEach(t, func(t *testing.T, s *sim, setup simSetup) {
		s.start(setup)
		s.edit(simOrders, withSuspension)
		s.end("Suspended", 1)
		s.edit(simOrders, withResumption, inJob("upgradeMode: savepoint"))
		s.end("Running", 2)
		assert.Equal(t, s.flink.Runs()[0].Saved, s.lastRun().From)
	}, statelessApp, statelessSession)
}
