// Package memory reimplements Flink's memory model. Start at JobManager and TaskManager, which return the size of the
// process that Flink derives from its settings, or the reason why Flink refuses to start.
package memory

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/sluice-operator/sluice/internal/text"
)

// Size is a number of bytes.
type Size int64

// Mebibyte is what Flink writes as "1m".
const Mebibyte Size = 1 << 20

const (
	kibibyte  Size = 1 << 10
	gibibyte  Size = 1 << 30
	tebibyte  Size = 1 << 40
	unlimited Size = math.MaxInt64
)

var units = map[string]Size{
	"": 1, "b": 1, "bytes": 1,
	"k": kibibyte, "kb": kibibyte, "kibibytes": kibibyte,
	"m": Mebibyte, "mb": Mebibyte, "mebibytes": Mebibyte,
	"g": gibibyte, "gb": gibibyte, "gibibytes": gibibyte,
	"t": tebibyte, "tb": tebibyte, "tebibytes": tebibyte,
}

var (
	errNotSize  = errors.New("is not a Flink memory size: a whole number with an optional unit b, k, m, g or t")
	errOverflow = errors.New("is more bytes than a 64-bit number holds")
)

// ParseSize accepts what Flink's MemorySize.parse accepts. Its error is a
// clause that can follow the name of the setting, and does not quote the text.
func ParseSize(written string) (Size, error) {
	written = text.JavaTrim(written)
	suffix := strings.TrimLeft(written, "0123456789")
	digits := written[:len(written)-len(suffix)]
	unit, known := units[strings.ToLower(text.JavaTrim(suffix))]
	if digits == "" || !known {
		return 0, errNotSize
	}
	count, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || Size(count) > unlimited/unit {
		return 0, errOverflow
	}
	return Size(count) * unit, nil
}

// String gives the size in the largest unit that divides it.
func (s Size) String() string {
	count := int64(s)
	unit := 0
	for ; count != 0 && count%1024 == 0 && unit < 4; unit++ {
		count /= 1024
	}
	return strconv.FormatInt(count, 10) + "bkmgt"[unit:unit+1]
}

// rounded formats a size for a message. A fraction of a total is seldom a readable number of bytes.
func (s Size) rounded() string {
	if s < Mebibyte || s%Mebibyte == 0 {
		return s.String()
	}
	return strconv.FormatFloat(float64(s)/float64(Mebibyte), 'f', 1, 64) + "m"
}
