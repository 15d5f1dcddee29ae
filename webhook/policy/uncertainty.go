package policy

import (
	"slices"

	"github.com/sluice-operator/sluice/internal/flink/launch"
	"github.com/sluice-operator/sluice/internal/flink/options"
)

// uncertainty says why a manifest does not tell what Flink will run with, for example because a variable in the pod
// sets a key. A rule that reads something uncertain does not pass. The texts never quote a value.
type uncertainty struct {
	cause, fix string
	// unlikely means that the cause is nearly always there for another purpose, as envFrom is. It then only warns.
	unlikely bool
}

// mostSerious returns the first uncertainty that is not unlikely, or else the first.
func mostSerious(all ...*uncertainty) (found *uncertainty) {
	for _, u := range all {
		if u != nil && (found == nil || found.unlikely && !u.unlikely) {
			found = u
		}
	}
	return found
}

const fixInConfiguration = "Write the setting in flinkConfiguration."

func uncertaintyOfValue(override launch.Override) *uncertainty {
	return &uncertainty{
		cause: override.Name + " sets " + override.Key + " to a value that only the pod knows", fix: fixInConfiguration,
	}
}

// uncertaintyOfKey looks for something besides the configuration file that could set the key. For the key "", it looks
// for something that could set any key.
func uncertaintyOfKey(startup launch.Launch, key string) (found *uncertainty) {
	for _, gap := range startup.Gaps {
		if gap.Keys == nil || slices.Contains(gap.Keys, options.CurrentName(key)) {
			found = mostSerious(found,
				&uncertainty{cause: gap.Name + " " + gap.Cause, fix: gap.Fix, unlikely: gap.Likelihood == launch.Unlikely})
		}
	}
	return found
}

// uncertaintyOfView says why the effective view may not be what runs. The pods and the parallelism come from that view.
func uncertaintyOfView(startup launch.Launch) *uncertainty {
	for _, override := range startup.Overrides() {
		if override.ReliedOn() {
			return &uncertainty{cause: override.Name + " overrides " + override.Key, fix: fixInConfiguration}
		}
	}
	return uncertaintyOfKey(startup, "")
}
