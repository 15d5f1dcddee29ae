package health

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice-operator/sluice/internal/flink/rest"
)

func TestCheckpointsThatFailBeforeTheyGetAnIDAreCounted(t *testing.T) {
	sample := func(last *Sample, failed, tasksChanged int64) *Sample {
		now := &Sample{Checkpoints: rest.Checkpoints{LastID: 7, Failed: failed}}
		now.CountUnlistedFailures(last, tasksChanged)
		return now
	}
	first := sample(nil, 50, 1)
	assert.False(t, first.CheckpointsFail(), "these may be from before the tasks ran")
	assert.False(t, sample(first, 60, 2).CheckpointsFail(), "the tasks restarted in between")
	second := sample(first, 52, 1)
	assert.False(t, second.CheckpointsFail())
	assert.True(t, sample(second, 53, 1).CheckpointsFail())
}
