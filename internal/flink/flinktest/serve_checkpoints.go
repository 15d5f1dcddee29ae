package flinktest

import (
	"cmp"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

func (j *job) getCheckpointConfig(*http.Request) reply {
	if j.isDriver || j.isBatch() {
		return refusal(http.StatusNotFound, "Checkpointing is not enabled for this job ("+string(j.Request.JobID)+").")
	}
	settings := j.program.config
	interval := int64(math.MaxInt64)
	if j.interval > 0 {
		interval = j.interval.Milliseconds()
	}
	retention := settings.get(keyRetention)
	tolerated, _ := strconv.Atoi(settings.get(keyTolerated))
	return ok(object{
		"interval":                     interval,
		"timeout":                      settings.duration(keyTimeout, 10*time.Minute).Milliseconds(),
		"tolerable_failed_checkpoints": tolerated,
		"state_changelog_enabled":      settings.get(keyChangelog) == "true" && !j.waitsForSlots,
		"externalization": object{
			"enabled":                retention == "RETAIN_ON_CANCELLATION" || retention == "DELETE_ON_CANCELLATION",
			"delete_on_cancellation": retention != "RETAIN_ON_CANCELLATION",
		},
	})
}

func (j *job) getCheckpoints(*http.Request) reply {
	if j.isDriver || j.isBatch() {
		return refusal(http.StatusNotFound, "Checkpointing has not been enabled.")
	}
	if j.State == v1beta1.StateInitializing {
		return internalError(exception{"org.apache.flink.runtime.dispatcher.UnavailableDispatcherOperationException: " +
			"Unable to get JobMasterGateway for initializing job."})
	}
	stats := j.visibleStats()
	latest := object{"completed": describe(stats.checkpoint), "savepoint": describe(stats.savepoint), "restored": nil}
	if p := stats.restored; p != nil {
		latest["restored"] = object{
			"id":                p.ID,
			"external_path":     externalPath(p),
			"is_savepoint":      p.Savepoint,
			"restore_timestamp": millis(stats.restoreTime),
		}
	}
	counts := object{"completed": stats.completed, "failed": stats.failed, "in_progress": 0}
	history := []object{}
	if p := stats.inProgress; p != nil {
		counts["in_progress"] = 1
		history = append(history, object{"id": p.ID, "status": "IN_PROGRESS", "trigger_timestamp": millis(p.triggered)})
	}
	for _, p := range stats.history {
		history = append(history, describe(p))
	}
	return ok(object{"counts": counts, "latest": latest, "history": history})
}

func (j *job) getCheckpoint(r *http.Request) reply {
	for _, p := range j.visibleStats().history {
		if strconv.FormatInt(p.ID, 10) == r.PathValue("id") {
			return ok(describe(p))
		}
	}
	return refusal(http.StatusNotFound, "Could not find checkpointing statistics for checkpoint "+r.PathValue("id")+".")
}

func describe(p *Snapshot) object {
	if p == nil {
		return nil
	}
	if p.failure != "" {
		return object{"id": p.ID, "status": "FAILED", "trigger_timestamp": millis(p.triggered), "failure_message": p.failure}
	}
	return object{
		"id": p.ID, "status": "COMPLETED", "external_path": externalPath(p), "is_savepoint": p.Savepoint,
		"discarded": p.discarded && !p.Savepoint, "trigger_timestamp": millis(p.triggered), "state_size": 2048,
	}
}

func externalPath(p *Snapshot) string {
	return cmp.Or(p.Path, "<checkpoint-not-externally-addressable>")
}
