package storage

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/conditions"
	"github.com/sluice-operator/sluice/internal/toolbox"
	"github.com/sluice-operator/sluice/internal/workload"
)

// Outcome is what follows from a task: a status, which is nil for no change, and an event, which may be nil.
type Outcome struct {
	Status *v1beta1.FlinkDeploymentStatus
	Event  *conditions.Explanation
}

// RecordFailure returns what follows if the task's pod does not run, or gives no answer. Only a lookup holds the
// workload up, so the other tasks get no more than an event.
func RecordFailure(w *workload.Workload, task *Task, cause *conditions.Explanation, now time.Time) Outcome {
	message := w.Redact(cause.Message)
	switch task.Request.Command {
	case toolbox.DeleteZNodes:
		return recordZNodeFailure(w, task, cause, now)
	case toolbox.Link:
		return Outcome{Event: conditions.Explain(v1beta1.ReasonStateNotLinked,
			"The link from this resource's name to its state is not written yet. %s", message)}
	case toolbox.Remove:
		return Outcome{Event: conditions.Explain(v1beta1.ReasonLeftoversKept, "The leftovers are not removed yet. %s", message)}
	default:
		status := w.Status.DeepCopy()
		status.Sluice.Lookup.Result = &v1beta1.LookupResult{
			Failure: &v1beta1.LookupFailure{Reason: cause.Reason, Message: message},
		}
		return Outcome{Status: status}
	}
}

// Record returns what follows from the toolbox's answer to the task.
func Record(w *workload.Workload, task *Task, answer toolbox.Answer, now time.Time) Outcome {
	if task.Request.Command == toolbox.DeleteZNodes {
		return recordZNodes(w, task, answer, now)
	}
	if !answer.Done {
		return RecordFailure(w, task,
			conditions.Explain(v1beta1.ReasonStorageUnreadable, "The storage cannot be used: %s", answer.Failure), now)
	}
	outcome := Outcome{Status: w.Status.DeepCopy()}
	state, leftovers := outcome.Status.Sluice, answer.Leftovers
	switch task.Request.Command {
	case toolbox.Link:
		state.Link = toolbox.Digest(task.Request.Link)
		state.Leftovers, outcome.Event = reportLeftovers(w, state.Link, leftovers)
	case toolbox.Remove:
		state.Leftovers = nil
		outcome.Event = conditions.Explain(v1beta1.ReasonLeftoversRemoved,
			"Deleted %s that earlier runs had left.", describe(leftovers))
	default:
		state.Lookup.Result = &v1beta1.LookupResult{
			Found:    foundState(answer.Found, now),
			Unusable: w.Redact(answer.Unusable),
			Nearest:  answer.Nearest,
		}
	}
	return outcome
}

func foundState(found *toolbox.Found, now time.Time) *v1beta1.FoundState {
	if found == nil {
		return nil
	}
	state := &v1beta1.FoundState{
		Source:      v1beta1.RestoreCheckpoint,
		Path:        found.Path,
		JobID:       found.JobID,
		Written:     metav1.NewTime(time.UnixMilli(found.Written).Truncate(time.Second)),
		Seen:        metav1.NewTime(now.Truncate(time.Second)),
		MayBePassed: found.MayBePassed,
	}
	if found.Savepoint {
		state.Source = v1beta1.RestoreSavepoint
	}
	return state
}

// reportLeftovers gives each report an ID of its own. So an annotation that stays in Git or in a backup cannot remove
// the files of a later run, or those that a new resource has yet to resume from.
func reportLeftovers(
	w *workload.Workload, link string, leftovers toolbox.Leftovers,
) (*v1beta1.Leftovers, *conditions.Explanation) {
	if leftovers.Failure != "" {
		return nil, conditions.Explain(v1beta1.ReasonLeftoversKept,
			"The files of earlier runs could not be measured: %s", w.Redact(leftovers.Failure))
	}
	if leftovers.Files == 0 {
		return nil, nil
	}
	id := fmt.Sprintf("%.4x", sha256.Sum256(fmt.Append(nil, w.Meta.UID, w.Meta.Generation, link)))
	report := &v1beta1.Leftovers{ID: id, Files: leftovers.Files, Bytes: leftovers.Bytes}
	return report, conditions.Explain(v1beta1.ReasonLeftoversFound,
		"Earlier runs have left %s that this job does not need. To delete them, run: %s",
		describe(leftovers), removalCommand(w, id))
}

// RemovalRefusal returns the event for an annotation that asks for a removal in vain, or nil.
func RemovalRefusal(w *workload.Workload) *conditions.Explanation {
	leftovers := w.Status.Sluice.Leftovers
	switch _, annotated := w.Meta.Annotations[v1beta1.AnnotationRemoveLeftovers]; {
	case !annotated, removalAsked(w) && knowsItsState(w.Status.Sluice):
		return nil
	case removalAsked(w):
		return conditions.Explain(v1beta1.ReasonLeftoversKept,
			"The leftovers stay while Sluice cannot name the checkpoint that the job needs.")
	case leftovers == nil:
		return conditions.Explain(v1beta1.ReasonLeftoversKept,
			"The annotation %s does nothing, because the status reports no leftovers.", v1beta1.AnnotationRemoveLeftovers)
	default:
		return conditions.Explain(v1beta1.ReasonLeftoversKept,
			"The annotation %s does not hold the ID of the last report. To delete those files, run: %s",
			v1beta1.AnnotationRemoveLeftovers, removalCommand(w, leftovers.ID))
	}
}

func removalCommand(w *workload.Workload, id string) string {
	return fmt.Sprintf("kubectl annotate --overwrite --namespace %s %s/%s %s=%s",
		w.Meta.Namespace, strings.ToLower(w.ResourceKind()), w.Meta.Name, v1beta1.AnnotationRemoveLeftovers, id)
}

func describe(leftovers toolbox.Leftovers) string {
	const mebibyte = 1 << 20
	noun := "files"
	if leftovers.Files == 1 {
		noun = "file"
	}
	if leftovers.Bytes < mebibyte {
		return fmt.Sprintf("%d %s (%d bytes)", leftovers.Files, noun, leftovers.Bytes)
	}
	return fmt.Sprintf("%d %s (%.1f MiB)", leftovers.Files, noun, float64(leftovers.Bytes)/mebibyte)
}
