package options

import (
	"strings"
	"time"

	"github.com/sluice-operator/sluice/internal/flink"
)

// Conflict is a set of values that are valid by themselves, and with which together no job runs.
type Conflict struct {
	// Keys are those that take part, with the one to blame first.
	Keys []string
	// Cause is a clause, and Fix is a sentence. Neither shows a value.
	Cause, Fix string

	holds func(s settings) bool
	// example has the conflict, and nearMiss does not. A test runs both on real Flink.
	example, nearMiss string
}

const (
	keyHeartbeatInterval = "heartbeat.interval"
	keyHeartbeatTimeout  = "heartbeat.timeout"
	keyUnaligned         = "execution.checkpointing.unaligned.enabled"
	keyConcurrent        = "execution.checkpointing.max-concurrent-checkpoints"
	keyBacklogInterval   = "execution.checkpointing.interval-during-backlog"
	keyInitialBackoff    = "restart-strategy.exponential-delay.initial-backoff"
	keyMaxBackoff        = "restart-strategy.exponential-delay.max-backoff"
	keyMultiplier        = "restart-strategy.exponential-delay.backoff-multiplier"

	checkpointing = flink.KeyCheckpointInterval + "=1s,"
	exponential   = "restart-strategy=exponential-delay,"
	// maxKeyGroups is the highest parallelism that Flink has.
	maxKeyGroups = 1 << 15
)

var conflicts = []Conflict{
	{
		Keys:  []string{keyHeartbeatTimeout, keyHeartbeatInterval},
		Cause: "the heartbeat timeout is shorter than the heartbeat interval",
		Fix:   "Make heartbeat.timeout the longer one. By default they are 50000 and 10000, in milliseconds.",
		holds: func(s settings) bool {
			timeout := s.duration(keyHeartbeatTimeout, 50*time.Second)
			return timeout >= 0 && timeout < s.duration(keyHeartbeatInterval, 10*time.Second)
		},
		example: keyHeartbeatTimeout + "=9999", nearMiss: keyHeartbeatTimeout + "=10000",
	},
	{
		Keys:  []string{keyConcurrent, keyUnaligned, flink.KeyCheckpointInterval},
		Cause: "unaligned checkpoints cannot run concurrently",
		Fix:   "Set " + keyConcurrent + " to 1, or turn unaligned checkpoints off.",
		holds: func(s settings) bool {
			return s.number(keyConcurrent) > 1 && strings.EqualFold(s.text(keyUnaligned), "true") &&
				s.duration(flink.KeyCheckpointInterval, 0) > 0 &&
				!strings.EqualFold(s.text("execution.checkpointing.mode"), "AT_LEAST_ONCE") &&
				!s.config.BatchMode()
		},
		example:  checkpointing + keyUnaligned + "=true," + keyConcurrent + "=2",
		nearMiss: checkpointing + keyUnaligned + "=true," + keyConcurrent + "=1",
	},
	{
		Keys:  []string{keyBacklogInterval, flink.KeyCheckpointInterval},
		Cause: "the checkpoint interval during a backlog is shorter than the usual one",
		Fix:   "Make it at least as long as " + flink.KeyCheckpointInterval + ", or 0 for no checkpoints during a backlog.",
		holds: func(s settings) bool {
			backlog := s.duration(keyBacklogInterval, 0)
			return backlog > 0 && backlog < s.duration(flink.KeyCheckpointInterval, 0)
		},
		example: checkpointing + keyBacklogInterval + "=999ms", nearMiss: checkpointing + keyBacklogInterval + "=0",
	},
	{
		Keys:  []string{flink.KeyCheckpointStorage, flink.KeyCheckpointDir},
		Cause: "checkpoints go to a file system, and have no directory",
		Fix:   "Set state.checkpoints.dir to a bucket or to a directory on a persistent volume.",
		holds: func(s settings) bool {
			return strings.EqualFold(s.text(flink.KeyCheckpointStorage), "filesystem") && s.text(flink.KeyCheckpointDir) == ""
		},
		example: "state.checkpoint-storage=filesystem", nearMiss: "state.checkpoint-storage=jobmanager",
	},
	{
		Keys:  []string{keyMaxBackoff, keyInitialBackoff, flink.KeyRestartStrategy},
		Cause: "the first delay of a restart is longer than the longest",
		Fix:   "Set " + keyMaxBackoff + " to at least the initial-backoff.",
		holds: func(s settings) bool {
			longest := 5 * time.Minute
			if !s.version.Before(flink.V1_19) {
				longest = time.Minute
			}
			longest = s.duration(keyMaxBackoff, longest)
			return IsChosen(s.config, keyMaxBackoff) && longest > 0 && longest < s.duration(keyInitialBackoff, time.Second)
		},
		example: exponential + keyInitialBackoff + "=61s", nearMiss: exponential + keyInitialBackoff + "=60s",
	},
	{
		Keys:  []string{keyMultiplier, flink.KeyRestartStrategy},
		Cause: "the delay between restarts would shrink",
		Fix:   "Set " + keyMultiplier + " to more than 1.",
		holds: func(s settings) bool {
			return IsChosen(s.config, keyMultiplier) && s.number(keyMultiplier) > 0 && s.number(keyMultiplier) < 1
		},
		example: exponential + keyMultiplier + "=0.9", nearMiss: exponential + keyMultiplier + "=1.1",
	},
	{
		Keys:    []string{flink.KeyMaxParallelism},
		Cause:   "the maximum parallelism is above Flink's limit",
		Fix:     "Set " + flink.KeyMaxParallelism + " to 32768 or less.",
		holds:   func(s settings) bool { return s.number(flink.KeyMaxParallelism) > maxKeyGroups },
		example: flink.KeyMaxParallelism + "=32769", nearMiss: flink.KeyMaxParallelism + "=32768",
	},
}

// Conflicts returns the conflicts in a configuration. A release without a catalogue has none that are known.
func (r Release) Conflicts(config flink.Config) (found []Conflict) {
	if !r.exact {
		return nil
	}
	s := settings{config: config, version: r.around[0].version}
	for _, conflict := range conflicts {
		if conflict.holds(s) {
			found = append(found, conflict)
		}
	}
	return found
}

// settings reads a configuration as one release does: under each name that it tries, and not at all if it lacks the key.
type settings struct {
	config  flink.Config
	version flink.Version
}

func (s settings) text(key string) string {
	for _, name := range namesRead()[s.version][key] {
		if value := s.config.Text(flink.CurrentName(name)); value != "" {
			return value
		}
	}
	return ""
}

// number returns 0 for a key that is unset or malformed.
func (s settings) number(key string) float64 {
	value := s.text(key)
	if value == "" {
		return 0
	}
	number, _ := flink.ParseFloat(value)
	return number
}

// duration returns -1 for a value that is malformed.
func (s settings) duration(key string, fallback time.Duration) time.Duration {
	value := s.text(key)
	if value == "" {
		return fallback
	}
	duration, err := flink.ParseDuration(value)
	if err != nil {
		return -1
	}
	return duration
}
