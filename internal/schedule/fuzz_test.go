package schedule

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func FuzzSchedule(f *testing.F) {
	for _, text := range []string{
		"30 min", "0", "10/20 * 22-2 * * ?", "0 0 3 ? feb 2/3", "0 0 0 ? * 6#3", "0 0 0 ? * 6L", "0 0 0 17W * ?",
		"0 0 0 L-2 * ? 2030-2032", "0 0 0 LW * ?", "0 0 0 31W * ?", "0 0 0 1W * ?", "0 0 0 L-30 * ?", "0 0 0 ? * 1#5",
		"0 0 0 ? * 7-2", "? ? ? ? ? 1", "H H H ? * 1", "1/9223372036854775807 0 0 * * ?", "0 0 0 , * ?", ", 0 0 * * ?",
		"0 0 0 1 1 ? 2032-2030", "0 0 0 1 1 ? 2030-2032/0",
	} {
		f.Add(text, uint32(0))
	}
	f.Fuzz(func(t *testing.T, text string, seconds uint32) {
		schedule, err := Parse(text)
		if err != nil {
			return
		}
		last := thursday.Add(time.Duration(seconds) * time.Second / 16)
		due := schedule(last)
		if due.IsZero() {
			return
		}
		require.True(t, due.After(last), "%s is due at once, and so for ever", due)
		if _, err := parseCron(text); err != nil {
			return
		}
		require.WithinDuration(t, due, schedule(last.Add(due.Sub(last)/2)), 0, "asking later changes nothing")

		// A field that is a plain number holds in UTC.
		due = due.UTC()
		fields := strings.Fields(text)
		for i, got := range []int{
			due.Second(), due.Minute(), due.Hour(), due.Day(), int(due.Month()), int(due.Weekday()) + 1, due.Year(),
		}[:len(fields)] {
			if want, err := strconv.Atoi(fields[i]); err == nil {
				require.Equal(t, want, got, "field %d of %s", i, due)
			}
		}
	})
}
