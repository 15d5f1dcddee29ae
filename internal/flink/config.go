package flink

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Origin says where a setting comes from.
type Origin int

// The origins, from weakest to strongest.
const (
	// FromFallback is what Sluice assumes when no one has set the key.
	FromFallback Origin = iota
	FromDefaults
	FromCluster
	FromSessionJob
	// FromField is a field of the spec, such as spec.image, that stands for a key.
	FromField
)

// Setting is one value of the configuration.
type Setting struct {
	// Written is the key as the user spelt it. With FromField, it is the path of the field.
	Written string
	Value   string
	Origin  Origin
}

// Field returns the path at which a manifest holds the setting, or would override it.
func (s Setting) Field() string {
	if s.Origin == FromField {
		return s.Written
	}
	return ConfigField(s.Written)
}

// ConfigField is the path of a key in a manifest.
func ConfigField(key string) string { return "spec.flinkConfiguration[" + key + "]" }

// Config is flat configuration, by the current names of its keys.
type Config map[string]Setting

// Get returns the value of a key, and whether it is set.
func (c Config) Get(key string) (string, bool) {
	setting, found := c[key]
	return setting.Value, found
}

// Text returns the value of a key without the blanks around it, or "".
func (c Config) Text(key string) string { return strings.TrimSpace(c[key].Value) }

// Has reports whether the key has a value that is not blank.
func (c Config) Has(key string) bool { return c.Text(key) != "" }

// IsExplicit reports whether a user or the administrator has set the key, even to an empty value.
func (c Config) IsExplicit(key string) bool { return c[key].Origin != FromFallback }

// Keys returns the keys in order.
func (c Config) Keys() []string {
	keys := slices.AppendSeq(make([]string, 0, len(c)), maps.Keys(c))
	slices.Sort(keys)
	return keys
}

// Field is the path at which a manifest holds the key, or would set it.
func (c Config) Field(key string) string {
	if setting, found := c[key]; found {
		return setting.Field()
	}
	return ConfigField(key)
}

// Bool returns the value of a key, or the fallback if it is absent or malformed.
func (c Config) Bool(key string, fallback bool) bool {
	return valueOr(ParseBool, c.Text(key), fallback)
}

// Int returns the value of a key, or the fallback if it is absent or malformed.
func (c Config) Int(key string, fallback int) int { return valueOr(ParseInt, c.Text(key), fallback) }

// Float returns the value of a key, or the fallback if it is absent or malformed.
func (c Config) Float(key string, fallback float64) float64 {
	return valueOr(ParseFloat, c.Text(key), fallback)
}

// Duration returns the value of a key, or the fallback if it is absent or malformed.
func (c Config) Duration(key string, fallback time.Duration) time.Duration {
	return valueOr(ParseDuration, c.Text(key), fallback)
}

// Map returns the value of a key, or nil if it is absent or malformed.
func (c Config) Map(key string) map[string]string {
	pairs, _ := c.Pairs(key)
	return pairs
}

// Pairs reads a map as Flink does: from the key's own value if it has one, and otherwise from the keys below it, such
// as labels.team.
func (c Config) Pairs(key string) (map[string]string, error) {
	if c.Has(key) {
		return ParseMap(c.Text(key))
	}
	var pairs map[string]string
	prefix := key + "."
	for below, setting := range c {
		if name, found := strings.CutPrefix(below, prefix); found {
			if pairs == nil {
				pairs = map[string]string{}
			}
			pairs[name] = setting.Value
		}
	}
	return pairs, nil
}

func valueOr[T any](parse func(string) (T, error), text string, fallback T) T {
	if text == "" {
		return fallback
	}
	if value, err := parse(text); err == nil {
		return value
	}
	return fallback
}

// HighAvailability reports whether the JobManager keeps its jobs across a restart.
func (c Config) HighAvailability() bool {
	kind := strings.ToLower(c.Text(KeyHAType))
	return kind != "" && kind != "none" && kind != "standalone"
}

// KubernetesHA reports whether high availability uses ConfigMaps.
func (c Config) KubernetesHA() bool {
	kind := c.Text(KeyHAType)
	return strings.EqualFold(kind, "kubernetes") || strings.HasSuffix(kind, ".KubernetesHaServicesFactory")
}

// AdaptiveScheduler reports whether the configuration asks for the adaptive scheduler by name.
func (c Config) AdaptiveScheduler() bool { return strings.EqualFold(c.Text(KeyScheduler), "adaptive") }

// ReactiveMode reports whether the job scales itself to all the slots that there are.
func (c Config) ReactiveMode() bool { return strings.EqualFold(c.Text(KeySchedulerMode), "reactive") }

// MayScheduleAdaptively reports whether the adaptive scheduler is asked for by name or implied by a scheduler mode.
// Reactive mode is the only such mode in Flink, and it always uses that scheduler.
func (c Config) MayScheduleAdaptively() bool { return c.AdaptiveScheduler() || c.Has(KeySchedulerMode) }

// BatchMode reports whether jobs are told to run in batch mode, in which they neither take nor restore checkpoints.
func (c Config) BatchMode() bool { return strings.EqualFold(c.Text(KeyRuntimeMode), "batch") }

// RetainsCheckpoints reports whether a cancel leaves the job's newest checkpoint in storage.
func (c Config) RetainsCheckpoints() bool {
	return strings.EqualFold(c.Text(KeyCheckpointRetention), "RETAIN_ON_CANCELLATION")
}

// Slots returns the number of task slots of a TaskManager.
func (c Config) Slots() int { return max(1, c.Int(KeySlots, 1)) }

func (c Config) setField(key, field, value string) {
	if value != "" {
		c[key] = Setting{Written: field, Value: value, Origin: FromField}
	}
}

func (c Config) setFallback(key, value string) {
	if _, found := c[key]; !found {
		c[key] = Setting{Written: key, Value: value, Origin: FromFallback}
	}
}

func formatFloat(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }
