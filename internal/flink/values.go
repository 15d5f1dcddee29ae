package flink

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-operator/sluice/internal/flink/memory"
)

// The parsers' errors say what was expected and never quote the value, which may be secret.
var (
	errBool     = errors.New("true or false")
	errInt      = errors.New("a whole number")
	errFloat    = errors.New("a number")
	errDuration = errors.New("a duration such as 30s or 5 min")
	errMemory   = errors.New("a size such as 2048m or 2Gi")
)

// ParseBool reads a boolean as Flink does.
func ParseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true":
		return true, nil
	case "false":
		return false, nil
	default:
		return false, errBool
	}
}

// ParseEnum returns the name that the text spells. Like Flink, it accepts any letter case.
func ParseEnum(text string, names ...string) (string, error) {
	for _, name := range names {
		if strings.EqualFold(name, text) {
			return name, nil
		}
	}
	return "", errors.New("one of " + strings.Join(names, ", "))
}

// ParseInt reads a Java int.
func ParseInt(text string) (int, error) {
	value, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return 0, errInt
	}
	return int(value), nil
}

// ParseFloat reads a finite number.
func ParseFloat(text string) (float64, error) {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, errFloat
	}
	return value, nil
}

const day = 24 * time.Hour

var durationUnits = map[string]time.Duration{
	"d": day, "day": day, "days": day,
	"h": time.Hour, "hour": time.Hour, "hours": time.Hour,
	"m": time.Minute, "min": time.Minute, "minute": time.Minute, "minutes": time.Minute,
	"s": time.Second, "sec": time.Second, "secs": time.Second, "second": time.Second, "seconds": time.Second,
	"": time.Millisecond, "ms": time.Millisecond, "milli": time.Millisecond, "millis": time.Millisecond,
	"millisecond": time.Millisecond, "milliseconds": time.Millisecond,
	"µs": time.Microsecond, "micro": time.Microsecond, "micros": time.Microsecond,
	"microsecond": time.Microsecond, "microseconds": time.Microsecond,
	"ns": time.Nanosecond, "nano": time.Nanosecond, "nanos": time.Nanosecond,
	"nanosecond": time.Nanosecond, "nanoseconds": time.Nanosecond,
}

var (
	durationPattern    = regexp.MustCompile(`^(\d+)\s*(\S*)$`)
	isoDurationPattern = regexp.MustCompile(`^p(?:(\d+)d)?(?:t(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)(?:\.(\d+))?s)?)?$`)
)

// ParseDuration reads a whole number with an optional unit (milliseconds without one), or an ISO 8601 duration.
func ParseDuration(text string) (time.Duration, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	var total time.Duration
	// add caps the total at the largest Duration. It uses whole numbers, because a float would make PT1.001S a little
	// less than 1001 ms.
	add := func(digits string, unit time.Duration) {
		amount, _ := strconv.ParseInt(digits, 10, 64) // It gives 0 for no digits, and the maximum for too many.
		if time.Duration(amount) > (math.MaxInt64-total)/unit {
			total = math.MaxInt64
		} else {
			total += time.Duration(amount) * unit
		}
	}
	if match := durationPattern.FindStringSubmatch(text); match != nil && durationUnits[match[2]] != 0 {
		add(match[1], durationUnits[match[2]])
		return total, nil
	}
	match := isoDurationPattern.FindStringSubmatch(text)
	if match == nil || strings.Join(match[1:], "") == "" {
		return 0, errDuration
	}
	for i, unit := range []time.Duration{day, time.Hour, time.Minute, time.Second} {
		add(match[i+1], unit)
	}
	add((match[5] + "000000000")[:9], time.Nanosecond)
	return total, nil
}

// ParseMemory reads the memory of a resource: as a Flink size if it is one, so that 2048m is 2 GiB, and
// otherwise as a Kubernetes quantity in any letter case.
func ParseMemory(text string) (memory.Size, error) {
	if size, err := memory.ParseSize(text); err == nil {
		return size, nil
	}
	text = strings.TrimSuffix(strings.ToUpper(strings.ReplaceAll(text, " ", "")), "B")
	if strings.HasSuffix(text, "K") {
		text = strings.ToLower(text)
	}
	quantity, err := ParseQuantity(strings.Replace(text, "I", "i", 1))
	if errors.Is(err, ErrQuantityPastLimit) {
		return 0, err
	}
	if err != nil || math.Abs(quantity.AsApproximateFloat64()) >= math.MaxInt64 {
		return 0, errMemory
	}
	return memory.Size(quantity.Value()), nil
}
