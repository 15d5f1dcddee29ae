package workload

import (
	"slices"
	"strings"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/mask"
	"github.com/sluice-operator/sluice/internal/text"
)

const maxMessageBytes = 1000

// Redact makes a message that may quote Flink or Kubernetes fit for a status or an event. It removes the secrets that
// the resource's specs hold, and shortens the message to one line.
func (w *Workload) Redact(message string) string {
	for _, spec := range []*ResolvedSpec{w.Desired, w.LastReconciled} {
		if spec.HasJob() {
			message = flink.Redact(message, spec.Config, spec.Job.Arguments())
		} else if spec != nil {
			message = flink.Redact(message, spec.Config, nil)
		}
	}
	message = text.CollapseSpace(message)
	if w.ExposesSecrets() {
		message = mask.ExceptionMessages(message)
	}
	return text.Truncate(message, maxMessageBytes)
}

// ExposesSecrets reports whether an exception of the job may quote a Secret's value, which Sluice cannot recognize.
func (w *Workload) ExposesSecrets() bool {
	exposes := func(spec *ResolvedSpec) bool { return spec.HasJob() && len(spec.Job.ExposedSecrets(spec.Cluster)) > 0 }
	return exposes(w.Desired) || exposes(w.LastReconciled)
}

// PathForStatus takes "user:password@" out of the path of a savepoint or a checkpoint, if one of the resource's specs
// holds it. Other credentials stay: the job's own code set them, and nothing could restore the path without them.
func (w *Workload) PathForStatus(path string) string {
	bare, userInfo := flink.CutUserInfo(path)
	if userInfo == "" {
		return path
	}
	addresses := slices.Concat(
		w.Desired.stateAddresses(), w.LastReconciled.stateAddresses(), w.LastStable().stateAddresses())
	if slices.ContainsFunc(addresses, func(address string) bool { return strings.Contains(address, "//"+userInfo) }) {
		return bare
	}
	return path
}

// PathForFlink undoes PathForStatus: it puts back the "user:password@" that the deployed spec has for the path's
// bucket. If the job has just moved to another bucket, it finds them in the last stable spec.
func (w *Workload) PathForFlink(path string) string {
	if path == "" {
		return ""
	}
	whole, found := flink.WithUserInfo(path, w.Deployed().stateAddresses())
	if !found && strings.Contains(w.Status.ReconciliationStatus.LastStableSpec, "@") {
		whole, _ = flink.WithUserInfo(path, w.LastStable().stateAddresses())
	}
	return whole
}

// stateAddresses returns the addresses under which the job's savepoints and checkpoints lie. The spec may be nil.
func (s *ResolvedSpec) stateAddresses() []string {
	if !s.HasJob() {
		return nil
	}
	return []string{
		s.Job.Spec.InitialSavepointPath,
		s.Config.Text(flink.KeySavepointDir),
		s.Config.Text(flink.KeyCheckpointDir),
	}
}
