package reconcile

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/internal/flink/flinktest"
	"github.com/sluice-operator/sluice/internal/flink/rest"
)

func TestAReplicaThatHasLostItsLeaseCanOnlyRead(t *testing.T) {
	leads := true
	jobManager := flinktest.NewWorld(time.Now()).Start(flinktest.Options{})
	flink := rest.New("http://jobmanager", leaderOnlyTransport{jobManager, func() bool { return leads }})
	jar, err := flink.UploadJar(t.Context(), "job.jar", strings.NewReader("content"))
	require.NoError(t, err)

	leads = false
	require.ErrorContains(t, flink.DeleteJar(t.Context(), jar), errNotLeader.Error())
	jars, err := flink.Jars(t.Context())
	require.NoError(t, err)
	assert.Len(t, jars, 1)
}
