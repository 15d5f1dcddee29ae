package options

import (
	"slices"
	"strings"
	"time"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/memory"
	"github.com/sluice-operator/sluice/internal/text"
)

// limit says which values of its type an option cannot have.
type limit struct {
	// names are the only values that work, if the option takes a name. One in lower case works in any case.
	names []string
	// refused names ranges of numbers, as hack/flinkoptions/Limits.java writes them.
	refused []string
}

func addLimits(options map[string]*option, lines string) {
	for line := range strings.Lines(lines) {
		words := strings.Fields(line)
		if len(words) > 1 && words[1] == "=" {
			options[words[0]].limit = &limit{names: words[2:]}
		} else {
			options[words[0]].limit = &limit{refused: words[1:]}
		}
	}
}

// Refusal is a value of the right type with which no job runs.
type Refusal struct {
	// Want describes the values that work.
	Want string
	// Names are those values, if the key takes a name.
	Names []string
}

// CheckValue reports whether the release refuses the value of a key. A release without a catalogue refuses nothing.
func (r Release) CheckValue(key, value string) (refusal Refusal, found bool) {
	if !r.exact {
		return Refusal{}, false
	}
	option := r.around[0].options[key]
	switch {
	case option == nil || option.limit == nil:
		return Refusal{}, false
	case option.limit.names != nil:
		return r.checkName(option, value)
	case option.kind == "duration" && strings.HasPrefix(strings.ToLower(value), "p") && r.around[0].version.Before(flink.V2_1):
		return Refusal{Want: "a number with a unit, such as 30 s, since ISO 8601 needs Flink 2.1"}, true
	}
	number, isNumber := option.kind.number(value)
	if !isNumber || !slices.Contains(option.limit.refused, rangeOf(option.kind, number)) {
		return Refusal{}, false
	}
	return Refusal{Want: option.limit.describe()}, true
}

// factoryKeys also take the name of a factory class.
var factoryKeys = []string{flink.KeyStateBackend, flink.KeyCheckpointStorage}

// removedFactories are the state backends that only Flink 1 has.
var removedFactories = []string{
	"org.apache.flink.runtime.state.memory.MemoryStateBackendFactory",
	"org.apache.flink.runtime.state.filesystem.FsStateBackendFactory",
	"org.apache.flink.contrib.streaming.state.RocksDBStateBackendFactory",
}

// shortSpellings work, but Flink's documentation gives other names for them.
var shortSpellings = []string{"fixeddelay", "failurerate", "exponentialdelay", "none", "off"}

func (r Release) checkName(option *option, value string) (Refusal, bool) {
	if slices.Contains(option.limit.names, value) || slices.Contains(option.limit.names, strings.ToLower(value)) {
		return Refusal{}, false
	}
	if strings.Contains(value, ".") && slices.Contains(factoryKeys, CurrentName(option.names[0])) {
		isNoFactory := strings.HasPrefix(value, "org.apache.flink.") && !strings.HasSuffix(value, "Factory")
		isRemoved := slices.Contains(removedFactories, value) && !r.around[0].version.Before(flink.V2_0)
		if !isNoFactory && !isRemoved {
			return Refusal{}, false
		}
	}
	isShort := func(name string) bool { return slices.Contains(shortSpellings, name) }
	names := slices.DeleteFunc(slices.Clone(option.limit.names), isShort)
	return Refusal{Want: text.List(names, "or"), Names: names}, true
}

// number reads a value as a number, a duration in milliseconds, or a size in bytes.
func (k kind) number(value string) (float64, bool) {
	switch k {
	case "duration":
		duration, err := flink.ParseDuration(value)
		return float64(duration) / float64(time.Millisecond), err == nil
	case "memorysize":
		size, err := memory.ParseSize(value)
		return float64(size), err == nil
	default:
		number, err := flink.ParseFloat(value)
		return number, err == nil
	}
}

// rangeOf names the range of which the generator has tried a number, or returns "".
func rangeOf(k kind, number float64) string {
	switch {
	case number <= -2:
		return "negative"
	case number == -1:
		return "-1"
	case number == 0:
		return "0"
	case k == "duration" && number < 10:
		return "below-10ms"
	case number > 1:
		return "above-1"
	default:
		return ""
	}
}

func (l *limit) describe() string {
	refuses := func(name string) bool { return slices.Contains(l.refused, name) }
	switch {
	case refuses("below-10ms"):
		return "10 ms or more, with a unit, such as 30 s"
	case refuses("above-1") && refuses("0"):
		return "more than 0, and at most 1"
	case refuses("above-1"):
		return "a number from 0 to 1"
	case refuses("0"):
		return "more than 0"
	case refuses("-1"):
		return "0 or more"
	default:
		return "-1 or more"
	}
}

// IsOfRocksDB reports whether the limits of a key hold only with the state backend rocksdb.
func IsOfRocksDB(key string) bool {
	return flink.HasAnyPrefix(key, "state.backend.rocksdb.", "state.backend.incremental", "execution.checkpointing.incremental")
}

// IsChosen reports false for a setting of a restart strategy or a state backend other than the chosen one, which Flink
// does not read.
func IsChosen(config flink.Config, key string) bool {
	if IsOfRocksDB(key) {
		// A batch job has a state backend of its own.
		streams := !config.Has(flink.KeyRuntimeMode) || strings.EqualFold(config.Text(flink.KeyRuntimeMode), "STREAMING")
		return streams && strings.EqualFold(config.Text(flink.KeyStateBackend), "rocksdb")
	}
	rest, isStrategy := strings.CutPrefix(key, "restart-strategy.")
	strategy, _, isSetting := strings.Cut(rest, ".")
	return !isStrategy || !isSetting || letters(strategy) == letters(config.Text(flink.KeyRestartStrategy))
}
