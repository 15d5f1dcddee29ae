package schedule

import (
	"errors"
	"strings"
	"time"
)

// Period reports whether a time lies within it.
type Period func(time.Time) bool

var errPeriod = errors.New("a period such as 9:30:00-10:50:00, a Quartz cron expression, or one of each joined by &&")

// ParsePeriod reads a daily range, a Quartz cron expression, or one of each joined by &&. All are in UTC.
func ParsePeriod(text string) (Period, error) {
	first, second, joined := strings.Cut(text, "&&")
	daily, cron := parseDaily(first), parseCronPeriod(first)
	switch {
	case !joined && daily != nil:
		return daily, nil
	case !joined && cron != nil:
		return cron, nil
	case daily != nil:
		cron = parseCronPeriod(second)
	default:
		daily = parseDaily(second)
	}
	if daily == nil || cron == nil {
		return nil, errPeriod
	}
	return func(t time.Time) bool { return daily(t) && cron(t) }, nil
}

// parseDaily returns nil unless the text is a range within one day. The range includes both of its ends.
func parseDaily(text string) Period {
	from, to, _ := strings.Cut(text, "-")
	start, startErr := time.Parse("15:4:5", strings.TrimSpace(from))
	end, endErr := time.Parse("15:4:5", strings.TrimSpace(to))
	if startErr != nil || endErr != nil || !start.Before(end) {
		return nil
	}
	return func(t time.Time) bool {
		return secondOfDay(start) <= secondOfDay(t) && secondOfDay(t) <= secondOfDay(end)
	}
}

func secondOfDay(t time.Time) int {
	hour, minute, second := t.UTC().Clock()
	return (hour*60+minute)*60 + second
}

// parseCronPeriod returns the seconds that a cron expression matches, or nil if the text is none.
func parseCronPeriod(text string) Period {
	next, err := parseCron(text)
	if err != nil {
		return nil
	}
	return func(t time.Time) bool {
		t = t.Truncate(time.Second)
		return next(t.Add(-time.Second)).Equal(t)
	}
}
