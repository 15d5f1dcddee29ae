package lifecycle

import (
	"testing"
	"time"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

func TestRollingBackASessionJob(t *testing.T) {
	job := func() *given {
		return aSessionJob().with(func(g *given) { g.deployed = append(g.deployed, rollbackOn) })
	}
	mainThrows := func() *given {
		return job().preparing().afterBadEdit().failed(ActionUploadJar, v1beta1.ReasonProgramFailed, time.Second)
	}
	otherJar := func(g *given) { g.actions.UnusedJar.Identity = "https://jars.example.com/broken.jar" }
	failsToStart := want{box: "Preparing", reason: v1beta1.ReasonProgramFailed}
	checkRows(t, []row{
		{"its main() throws", mainThrows(), want{box: "Preparing", event: v1beta1.ReasonRolledBack}},
		{"it has failed",
			job().running().afterBadEdit().ended(v1beta1.StateFailed).resolved(),
			want{box: "Ended", event: v1beta1.ReasonRolledBack}},
		{"it gets no slots",
			job().started().afterBadEdit().jobIs(v1beta1.StateCreated),
			want{box: "Started", event: v1beta1.ReasonRolledBack}},
		{"not before the deadline",
			mainThrows().with(func(g *given) { g.state.Run.Time = ago(time.Minute) }), failsToStart},
		{"not after a redeploy",
			mainThrows().with(func(g *given) { g.state.Run.From = initialRestore }), failsToStart},
		{"not while its cluster is down", mainThrows().clusterPhase(SessionClusterUnavailable), failsToStart},
		{"not before it was tried", job().preparing().afterBadEdit(), want{box: "Preparing", action: ActionUploadJar}},
		{"the stable jar is fetched before the stop",
			job().running().rollingBack().restarting(), want{box: "Started", action: ActionUploadJar}},
		{"and then the job is stopped", job().running().rollingBack().jarUploaded(), want{box: "Stopping"}},
		{"an upload of the other jar is not run",
			job().running().rollingBack().jarUploaded().with(otherJar), want{box: "Started", action: ActionDeleteJars}},
	})
}
