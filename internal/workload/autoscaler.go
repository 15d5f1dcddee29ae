package workload

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
)

// The autoscaler never writes a spec. It stores its decisions in status.autoscaler, and this file lays them over the
// user's spec. So a rescale reaches the life cycle as an ordinary edit, and the recorded spec holds it, as it does under
// the Apache operator.

// Autoscaled reports whether the resource has a job, and the autoscaler is on for it.
func (w *Workload) Autoscaled() bool { return w.Written.HasJob() && w.Written.Operator.Autoscaler }

// decisionsInForce returns the autoscaler's status, or nil if it has none or the spec has ended it.
func (w *Workload) decisionsInForce() *v1beta1.AutoscalerStatus {
	status := cmp.Or(w.Status.Autoscaler, w.decisionsOfOtherColour())
	switch {
	case w.Autoscaled() && w.ManagedByOtherOperator():
		status = w.recordedDecisions()
	case w.Autoscaled():
	case status == nil, w.ManagedByOtherOperator(), !w.leftToDefaults(flink.KeyAutoscaler):
		return nil
	}
	if status == nil || v1beta1.NonceChanged(status.ResetNonce, w.Written.Job.Spec.AutoscalerResetNonce) {
		return nil
	}
	if status.Memory != nil && !w.tuningHolds(status.Memory) {
		status = status.DeepCopy()
		status.Memory = nil
	}
	return status
}

// tuningHolds reports whether memory was tuned for the job as the spec now describes it, and tuning is still on.
func (w *Workload) tuningHolds(tuned *v1beta1.TunedMemory) bool {
	enabled := w.Written.Config.Bool(flink.KeyMemoryTuning, false) || w.leftToDefaults(flink.KeyMemoryTuning)
	return enabled && tuned.SpecDigest == w.SpecDigest()
}

// SpecDigest changes with each edit of the user's that gives the job new TaskManagers.
func (w *Workload) SpecDigest() string {
	spec := w.Written.comparable()
	spec.Ingress = nil
	spec.VertexParallelism = nil
	text, _ := json.Marshal(spec)
	return digest(string(text))[:8]
}

// leftToDefaults reports whether the job was sized under a setting that its resource has never made. If the
// administrator then turns that off, the job keeps its size, since new defaults restart nothing.
func (w *Workload) leftToDefaults(key string) bool {
	if !w.Written.HasJob() || w.recordedDecisions() == nil {
		return false
	}
	return max(w.Written.Config[key].Origin, w.LastReconciled.Config[key].Origin) <= flink.FromDefaults
}

// recordedDecisions reads an autoscaler's decisions from the recorded spec, as a takeover has to.
func (w *Workload) recordedDecisions() *v1beta1.AutoscalerStatus {
	recorded := w.LastReconciled
	if !recorded.HasJob() {
		return nil
	}
	status := &v1beta1.AutoscalerStatus{
		ResetNonce: recorded.Job.Spec.AutoscalerResetNonce,
		Message:    "The job keeps the size that the Apache operator's autoscaler gave it.",
		Memory:     inheritedMemory(w.Written, recorded),
	}
	if status.Memory != nil {
		status.Memory.SpecDigest = w.SpecDigest()
	}
	if !maps.Equal(recorded.VertexParallelism(), w.Written.VertexParallelism()) {
		status.Parallelism = recorded.VertexParallelism()
	}
	if status.Parallelism == nil && status.Memory == nil {
		return nil
	}
	return status
}

// WithDecisions returns the user's spec with the autoscaler's decisions laid over it. They may be nil.
func (w *Workload) WithDecisions(decisions *v1beta1.AutoscalerStatus) *ResolvedSpec {
	if decisions == nil || len(decisions.Parallelism) == 0 && decisions.Memory == nil {
		return w.Written
	}
	spec := w.Written.Spec.DeepCopy()
	if len(decisions.Parallelism) > 0 {
		excluded := w.Written.Config.AutoscalerSettings().ExcludedVertices
		overrides := w.Written.VertexParallelism()
		for id, parallelism := range decisions.Parallelism {
			if _, own := overrides[id]; !own || !slices.Contains(excluded, id) {
				overrides[id] = parallelism
			}
		}
		flink.OverrideKeys(&spec.CommonSpec, nil, map[string]string{flink.KeyVertexParallelism: FormatOverrides(overrides)})
	}
	applyTunedMemory(spec, decisions.Memory)
	return w.resolve(spec)
}

// EditedByUser is Edited, except for what the autoscaler has decided since the spec was recorded.
func (w *Workload) EditedByUser() bool {
	if !w.Edited() || w.Decisions == nil || w.LastReconciled == nil {
		return w.Edited()
	}
	recorded := w.recordedDecisions()
	editEndedTuning := w.Decisions.Memory == nil && w.Status.Autoscaler != nil && w.Status.Autoscaler.Memory != nil
	if editEndedTuning && recorded != nil && recorded.Memory != nil {
		return true
	}
	return Compare(w.LastReconciled, w.WithDecisions(recorded)) != Unchanged
}

// VertexParallelism returns a new map with the spec's parallelism for single vertices, by their IDs.
func (s *ResolvedSpec) VertexParallelism() map[string]int32 {
	overrides := map[string]int32{}
	for id, text := range s.Config.Map(flink.KeyVertexParallelism) {
		if parallelism, err := flink.ParseInt(text); err == nil {
			overrides[id] = int32(parallelism)
		}
	}
	return overrides
}

// FormatOverrides writes a parallelism for each vertex in Flink's older syntax for a map. The Apache operator reads that
// whichever configuration file it has, but reads a YAML map only with config.yaml.
func FormatOverrides(overrides map[string]int32) string {
	var pairs []string
	for _, id := range slices.Sorted(maps.Keys(overrides)) {
		pairs = append(pairs, id+":"+strconv.Itoa(int(overrides[id])))
	}
	return strings.Join(pairs, ",")
}
