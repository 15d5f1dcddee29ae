package released

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// A job ID holds a digest of the spec. If that changed, a session job that has lost its status would take its own
// running job for an outdated one, and restart it.
func TestASpecGetsTheJobIDThatTheReleaseGaveIt(t *testing.T) {
	for _, name := range names(t, "running/*") {
		s := load(t, name)
		if s.jobID() == "" || s.runID() == "" {
			continue // A session cluster has no job, and a job that was taken over keeps the ID that it had.
		}
		t.Run(name, func(t *testing.T) {
			want := s.jobID()
			random := s.runID()
			runs, _, err := unstructured.NestedInt64(s.Object, "status", "sluice", "runs")
			require.NoError(t, err)
			restore := map[string]any{"source": "Initial"}
			// The status before the stored run, with the checksum of a status that records no spec and no job.
			s.Object["status"] = map[string]any{"sluice": map[string]any{
				"runs": runs - 1, "restore": restore, "seal": "e3b0c44298fc1c149afbf4c8996fb924",
			}}

			s.reconcile(t, world{random: random, up: s.cluster != s})
			assert.Equal(t, want, s.jobID())
		})
	}
}

func TestASessionJobWithoutItsStatusAdoptsTheJobThatTheReleaseStarted(t *testing.T) {
	forEach(t, "running/session-job*", func(t *testing.T, s *stored) {
		want := s.jobID()
		s.Object["status"] = map[string]any{"jobStatus": map[string]any{"jobId": want}} // It names the job for the world.

		assert.Empty(t, s.reconcile(t, running))
		assert.Equal(t, want, s.jobID())
		assert.Equal(t, "Ready: JobRunning", s.reason())
	})
}
