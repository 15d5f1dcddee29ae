package lifecycle

import (
	"strings"

	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/flink"
)

// withAdvice adds to a message of Flink's what that leaves out. The summary may repeat one that has the advice already.
func (p *planner) withAdvice(summary conditions.Summary) conditions.Summary {
	says := func(text string) bool { return strings.Contains(summary.Message, text) }
	advice := ""
	switch deployed := p.Deployed(); {
	case says("Cannot map checkpoint/savepoint state"):
		advice = " That state is kept. Take the edit back, or set spec.job.allowNonRestoredState to drop what does not fit."
	case (says("KeeperErrorCode") || says("leader election")) && deployed != nil && deployed.Config.ZooKeeperHA():
		advice = " Check ZooKeeper at " + deployed.Config.Text(flink.KeyHAQuorum) + "."
	}
	if !says(advice) {
		summary.Message += advice
	}
	return summary
}
