package reconcile

import (
	"context"
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice-operator/sluice/internal/artifact"
)

func TestAClustersHeadersAreSentOnlyOnceItListsTheHost(t *testing.T) {
	const hosts = "kubernetes.operator.user.artifacts.http.hosts"
	simulate(t, func(s *sim) {
		var sent []string
		openJar := s.process.engine.openJar
		s.process.engine.openJar = func(ctx context.Context, request artifact.Request) (io.ReadCloser, error) {
			token := request.Headers["Authorization"]
			if token == "" {
				return nil, artifact.StatusError(http.StatusUnauthorized)
			}
			sent = append(sent, token)
			return openJar(ctx, request)
		}
		s.create("FlinkDeployment", simShared, simCluster, inConfig(`kubernetes.operator.user.artifacts.http.header: "Authorization:Bearer hunter2"`))
		s.apply(savepointSessionJob, inJob("upgradeMode: stateless"), inConfig(hosts+": jars.example.com"))
		s.await(simOrders, "JarUnavailable")
		assert.Empty(t, sent, "the job's own list does not count")
		assert.Contains(t, s.message(simOrders), "add jars.example.com to "+hosts)

		jobManager := s.jobManager(simShared)
		s.edit(simShared, inConfig(hosts+": jars.example.com"))
		s.await(simOrders, "JobRunning")
		assert.Equal(t, []string{"Bearer hunter2"}, sent)
		assert.Same(t, jobManager, s.jobManager(simShared), "the cluster is not restarted")
	})
}
