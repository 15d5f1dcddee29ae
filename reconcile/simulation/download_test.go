package simulation

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice-operator/sluice/internal/artifact"
)

func TestAClustersHeadersAreSentOnlyOnceItListsTheHost(t *testing.T) {
	const hosts = "kubernetes.operator.user.artifacts.http.hosts"
	simulate(t, func(s *sim) {
		var sent []string
		s.checkDownload = func(request artifact.Request) error {
			token := request.Headers["Authorization"]
			if token == "" {
				return artifact.StatusError(http.StatusUnauthorized)
			}
			sent = append(sent, token)
			return nil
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
