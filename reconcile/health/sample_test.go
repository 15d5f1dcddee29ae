package health

import (
	"testing"
	"time"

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

func TestARestoreStandsInOnlyUntilACheckpointIsKnown(t *testing.T) {
	start, known, latest := time.Unix(10, 0), time.Unix(20, 0), time.Unix(30, 0)
	completed := &Sample{Checkpoints: rest.Checkpoints{Latest: &rest.RestorePoint{Time: latest}}}
	restored := &Sample{Checkpoints: rest.Checkpoints{Latest: &rest.RestorePoint{Time: latest, Restored: true}}}
	assert.Equal(t, latest, completed.LastCheckpoint(known, start))
	assert.Equal(t, latest, restored.LastCheckpoint(time.Time{}, start))
	assert.Equal(t, known, restored.LastCheckpoint(known, start))
	assert.Equal(t, start, new(Sample).LastCheckpoint(time.Time{}, start))
	assert.Equal(t, known, new(Sample).LastCheckpoint(known, start))
}
