package schedule

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// thursday is in another time zone, which a schedule must ignore.
var thursday = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC).In(time.FixedZone("east", 5*3600))

func TestSchedules(t *testing.T) {
	const never = "0001-01-01 00:00:00"
	for text, want := range map[string]string{
		"30 min":                "2026-01-01 12:30:00",
		"0":                     never,
		"0 0 3 * * ?":           "2026-01-02 03:00:00",
		"0 0 12 * * ?":          "2026-01-02 12:00:00",
		"10/20 * * * * ?":       "2026-01-01 12:00:10",
		"0 0 22-2 * * ?":        "2026-01-01 22:00:00",
		"0 0 0 ? * 1":           "2026-01-04 00:00:00",
		"0 0 0 ? * 7":           "2026-01-03 00:00:00",
		"0 0 0 ? * L":           "2026-01-03 00:00:00",
		"0 0 0 ? * 2-4":         "2026-01-05 00:00:00",
		"0 0 0 ? * 3,4":         "2026-01-06 00:00:00",
		"0 0 0 ? * 2/3":         "2026-01-05 00:00:00",
		"0 0 0 ? feb mon":       "2026-02-02 00:00:00",
		"0 0 0 ? * 6#3":         "2026-01-16 00:00:00",
		"0 0 0 ? * 6L":          "2026-01-30 00:00:00",
		"0 0 0 L * ?":           "2026-01-31 00:00:00",
		"0 0 0 17W * ?":         "2026-01-16 00:00:00",
		"0 0 0 29 2 ?":          "2028-02-29 00:00:00",
		"0 0 0 1 1 ? 2030-2032": "2030-01-01 00:00:00",
		"0 0 0 1 1 ? 2020":      never,
		"0 0 0 31 2 ?":          never,
	} {
		schedule, err := Parse(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, schedule(thursday).UTC().Format(time.DateTime), text)
	}
}

func TestMalformedSchedules(t *testing.T) {
	for _, text := range []string{
		"", "daily", "@daily", "0 3 * * *", "* * * * * *", "0 0 0 ? * ?", "60 * * * * ?", "0 0 0 ? * 0", "0 0 0 ? * 8",
		"0/0 * * * * ?", "0 0 0 * * ? 1-2147483647", "TZ=CET 0 0 0 * * ?",
	} {
		_, err := Parse(text)
		assert.Error(t, err, text)
	}
}
