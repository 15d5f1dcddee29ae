package policy

import (
	"slices"

	"github.com/sluice-operator/sluice/internal/flink/launch"
	"github.com/sluice-operator/sluice/internal/flink/options"
)

// doubt says why a manifest does not tell what will run. It never quotes a value.
type doubt struct {
	cause, fix string
	// remote means that the cause is nearly always there for another purpose. Such a doubt never refuses.
	remote bool
}

// gravest returns the first doubt that is not remote, or else the first.
func gravest(doubts ...*doubt) (found *doubt) {
	for _, d := range doubts {
		if d != nil && (found == nil || found.remote && !d.remote) {
			found = d
		}
	}
	return found
}

const fixInConfiguration = "Write the setting in flinkConfiguration."

func doubtOfValue(override launch.Override) *doubt {
	return &doubt{cause: override.Name + " sets " + override.Key + " to a value that only the pod knows", fix: fixInConfiguration}
}

// doubtOfKey finds a gap that can set the key. With "", it finds one that can set any.
func doubtOfKey(started launch.Launch, key string) (found *doubt) {
	for _, gap := range started.Gaps {
		if gap.Keys == nil || slices.Contains(gap.Keys, options.CurrentName(key)) {
			found = gravest(found, &doubt{cause: gap.Name + " " + gap.Cause, fix: gap.Fix, remote: gap.Likelihood == launch.Unlikely})
		}
	}
	return found
}

// doubtOfView says why the effective view, from which the pods and the parallelism come, may not be what runs.
func doubtOfView(started launch.Launch) *doubt {
	for _, override := range started.Overrides() {
		if override.ReliedOn() {
			return &doubt{cause: override.Name + " overrides " + override.Key, fix: fixInConfiguration}
		}
	}
	return doubtOfKey(started, "")
}
