package policy

import (
	"slices"

	"github.com/sluice-operator/sluice/internal/flink/launch"
	"github.com/sluice-operator/sluice/internal/flink/options"
)

// doubt says why a manifest does not tell what will run. It never quotes a value.
type doubt struct{ cause, fix string }

const fixInConfiguration = "Write the setting in flinkConfiguration."

func doubtOfValue(override launch.Override) *doubt {
	return &doubt{override.Name + " sets " + override.Key + " to a value that only the pod knows", fixInConfiguration}
}

// doubtOfKey finds a gap that can set the key. With "", it finds one that can set any.
func doubtOfKey(started launch.Launch, key string) *doubt {
	for _, gap := range started.Gaps {
		if gap.Keys == nil || slices.Contains(gap.Keys, options.Current(key)) {
			return &doubt{gap.Name + " " + gap.Cause, gap.Fix}
		}
	}
	return nil
}

// doubtOfView says why the effective view, from which the pods and the parallelism come, may not be what runs.
func doubtOfView(started launch.Launch) *doubt {
	for _, override := range started.Overrides() {
		if override.ReliedOn() {
			return &doubt{override.Name + " overrides " + override.Key, fixInConfiguration}
		}
	}
	return doubtOfKey(started, "")
}
