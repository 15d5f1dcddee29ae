// Package state tests on real Flink that a job's state is never lost, while Sluice is being killed.
package state

import (
	"context"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/sluice-operator/sluice/e2e/harness"
)

func TestStateIsNeverLost(t *testing.T) {
	s := harness.Alone(t, harness.Full)
	killLeadersUntilCleanup(s)
	run := func(name string, scenario func(*harness.Scenario)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario(s.Sub(t))
		})
	}
	runOnFlink := func(name string, usual harness.Flink, scenario func(*harness.Scenario, harness.Flink)) {
		run(name, func(s *harness.Scenario) { s.OnFlink(usual, scenario) })
	}
	run("application", application) // The longest goes first.
	runOnFlink("session cluster", harness.Flink2, sessionCluster)
	if harness.Thorough() {
		runOnFlink("takeover", harness.Flink1, takeover)
		runOnFlink("waiting application with HA", harness.Flink1, waitingApplicationWithHA)
		runOnFlink("waiting session job", harness.Flink2, waitingSessionJob)
		runOnFlink("application that deletes checkpoints", harness.Flink2, applicationThatDeletesCheckpoints)
		runOnFlink("changelog", harness.Flink1, changelogApplication)
		runOnFlink("waiting application without HA", harness.Flink1, waitingApplicationWithoutHA)
		runOnFlink("session job that deletes checkpoints", harness.Flink1, sessionJobThatDeletesCheckpoints)
		runOnFlink("session with HA", harness.Flink1, sessionWithHA)
	}
}

// killLeadersUntilCleanup kills the leading replica at random moments. It gets no time to hand over its lease, so
// each kill also leaves the resources to themselves for some seconds.
func killLeadersUntilCleanup(s *harness.Scenario) {
	kills := 0
	ctx, stop := context.WithCancel(context.Background())
	var killer sync.WaitGroup
	killer.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(20*time.Second + rand.N(50*time.Second)):
			}
			if s.KillLeader(ctx) {
				kills++
			}
		}
	})
	s.T.Cleanup(func() {
		stop()
		killer.Wait()
		s.T.Logf("killed the leader %d times", kills)
		assert.Positive(s.T, kills)
	})
}
