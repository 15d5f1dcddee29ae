package options

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice-operator/sluice/internal/flink"
)

func TestCurrentNames(t *testing.T) {
	for name, want := range map[string]string{
		"execution.checkpointing.unaligned": "execution.checkpointing.unaligned.enabled",
		"state.backend.local-recovery":      "execution.state-recovery.from-local",
		"state.backend.fs.memory-threshold": "execution.checkpointing.data-inline-threshold",
		"jobmanager.web.submit.enable":      "web.submit.enable",
		"akka.ask.timeout":                  "pekko.ask.timeout",
		"rest.port":                         "rest.port",
		"orders.topic":                      "orders.topic",
	} {
		assert.Equal(t, want, CurrentName(name), name)
	}
}

func TestNamesAreThoseThatTheReleaseTries(t *testing.T) {
	const (
		current = "execution.state-recovery.from-local"
		older   = "state.backend.local-recovery"
	)
	for _, key := range []string{current, older} {
		assert.Equal(t, []string{older}, ForVersion(flink.V1_18).Names(key))
		assert.Equal(t, []string{current, older}, ForVersion(flink.V1_20).Names(key))
		assert.Equal(t, []string{current, older}, ForVersion(flink.Version{}).Names(key))
	}
	assert.Equal(t, []string{"orders.topic"}, ForVersion(flink.V1_20).Names("orders.topic"))
}

func TestTheCurrentNameLeadsToTheOptionOfEachRelease(t *testing.T) {
	for _, c := range catalogues() {
		for _, option := range c.sorted() {
			assert.Contains(t, ForVersion(c.version).Names(CurrentName(option.names[0])), option.names[0], "Flink %s", c.version)
		}
	}
}
