package simulation

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

type traceLine struct {
	time   time.Time
	format string
	args   []any
}

func (w *world) logf(format string, args ...any) {
	w.trace = append(w.trace, traceLine{w.flink.Now(), format, args})
}

// traceText returns the end of the trace.
func (w *world) traceText() string {
	var text strings.Builder
	for _, line := range w.trace[max(0, len(w.trace)-400):] {
		fmt.Fprintf(&text, "%5.0fs %s\n", line.time.Sub(epoch).Seconds(), fmt.Sprintf(line.format, line.args...))
	}
	return text.String()
}

// statusSummary is a status as the trace shows it.
type statusSummary struct{ *v1beta1.CommonStatus }

func (s statusSummary) String() string {
	state := reconcilerState(s.CommonStatus)
	ready := readyCondition(s.CommonStatus)
	text := fmt.Sprintf("%s %s %q", s.LifecycleState, ready.Reason, ready.Message)
	if run := state.Run; run != nil {
		text += fmt.Sprintf(" run %d %s worked=%t", state.Runs, run.Step, run.WasRunning)
	}
	if state.Stop != nil {
		text += " stop=" + string(state.Stop.Method)
	}
	restore := v1beta1.Restore{Source: state.Restore.Source, Path: state.Restore.Path}
	return text + " " + string(must(json.Marshal(restore)))
}
