package options

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/memory"
)

// kind is the type of an option as the generator writes it.
type kind string

// alwaysRead are the keys that every job reads. Flink parses a value only when it needs it, so a malformed value under
// any other key may never do harm.
var alwaysRead = []string{
	"execution.checkpointing.externalized-checkpoint-retention", "execution.checkpointing.max-concurrent-checkpoints",
	"execution.checkpointing.min-pause", "execution.checkpointing.mode", "execution.checkpointing.num-retained",
	"execution.checkpointing.tolerable-failed-checkpoints", "execution.checkpointing.unaligned.enabled",
	"execution.runtime-mode", "heartbeat.interval", "heartbeat.timeout", "jobmanager.scheduler",
	"pipeline.max-parallelism", "pipeline.object-reuse",
}

// TypeMismatch is a value that Flink cannot parse.
type TypeMismatch struct {
	// Want describes the values that Flink can parse.
	Want string
	// Fatal means that no job runs with it.
	Fatal bool
}

// CheckType reports whether Flink cannot parse the value of a key.
func (r Release) CheckType(key, value string) (mismatch TypeMismatch, found bool) {
	for _, c := range r.around {
		option := c.options[key]
		if option == nil {
			return TypeMismatch{}, false
		}
		err := option.kind.parse(value)
		if err == nil {
			return TypeMismatch{}, false
		}
		mismatch = TypeMismatch{Want: err.Error(), Fatal: r.exact && slices.Contains(alwaysRead, key)}
	}
	return mismatch, true
}

// parse returns an error that says what was expected, and never quotes the value.
func (k kind) parse(value string) (err error) {
	switch k {
	case "boolean":
		_, err = flink.ParseBool(value)
	case "integer":
		_, err = flink.ParseInt(value)
	case "duration":
		_, err = flink.ParseDuration(value)
	case "map":
		_, err = flink.ParseMap(value)
	case "long":
		if _, err := strconv.ParseInt(value, 10, 64); err != nil {
			return errors.New("a whole number")
		}
	case "float", "double":
		// Java also reads 0.5f and Infinity.
		if _, err := strconv.ParseFloat(strings.TrimRight(value, "fFdD"), 64); err != nil {
			return errors.New("a number")
		}
	case "memorysize":
		if _, err := memory.ParseSize(value); err != nil {
			return errors.New("a size such as 64mb or 2g")
		}
	default:
		names, isEnum := strings.CutSuffix(string(k), "|")
		if isEnum && !strings.HasPrefix(names, "[]") {
			_, err = flink.ParseEnum(value, strings.Split(names, "|")...)
		}
	}
	return err
}
