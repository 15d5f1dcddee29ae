// Package schedule reads the durations and Quartz cron expressions of periodic snapshots, and the periods in
// which the autoscaler only gives advice. Start at Parse and ParsePeriod.
package schedule

import (
	"errors"
	"regexp"
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"

	"github.com/sluice-operator/sluice/internal/flink"
)

// Schedule returns the first due time after the given one, or the zero time if there is none.
type Schedule func(last time.Time) time.Time

var errSchedule = errors.New("a duration such as 30 min, or a Quartz cron expression such as 0 0 3 * * ?")

// Parse reads a Flink duration or a Quartz cron expression. A duration of zero is never due.
func Parse(text string) (Schedule, error) {
	interval, err := flink.ParseDuration(text)
	if err != nil {
		return parseCron(text)
	}
	return func(last time.Time) time.Time {
		if interval <= 0 {
			return time.Time{}
		}
		return last.Add(interval)
	}, nil
}

var (
	cronFields = cron.Second | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Year | cron.Extended
	cronParser = cron.MustNewParser(cronFields).WithMaxSearchYears(30)

	// quartzYears matches the years that Quartz allows. That also limits the set that the parser builds from a range.
	quartzYears = regexp.MustCompile(
		`^(\*|(19|2[01])\d\d(-(19|2[01])\d\d(/\d\d?)?)?(,(19|2[01])\d\d(-(19|2[01])\d\d)?)*)$`)
	// weekdayNumber matches a number that is neither a step nor the n of "the nth Friday".
	weekdayNumber = regexp.MustCompile(`(^|[,-])\d+`)
	// openStep matches a step without an end, such as MON/2, which the parser would continue into Sunday.
	openStep     = regexp.MustCompile(`(^|,)(\w+)/`)
	weekdayNames = map[string]string{"1": "SUN", "2": "MON", "3": "TUE", "4": "WED", "5": "THU", "6": "FRI", "7": "SAT"}
)

// parseCron reads a Quartz expression in UTC. It has six fields, from seconds to weekday, and optionally the year.
// Exactly one of the day and the weekday must be "?".
func parseCron(text string) (Schedule, error) {
	const (
		day     = 3
		weekday = 5
		year    = 6
	)
	fields := strings.Fields(strings.ToUpper(text))
	if len(fields) == year {
		fields = append(fields, "*")
	}
	if len(fields) != year+1 || (fields[day] == "?") == (fields[weekday] == "?") ||
		!quartzYears.MatchString(fields[year]) {
		return nil, errSchedule
	}
	fields[weekday] = weekdaysByName(fields[weekday])
	schedule, err := cronParser.Parse("TZ=UTC " + strings.Join(fields, " "))
	if err != nil {
		return nil, errSchedule
	}
	return schedule.Next, nil
}

// weekdaysByName replaces weekday numbers with names, because Sunday is 1 to Quartz but 0 to the parser.
func weekdaysByName(field string) string {
	if field == "L" {
		return "SAT"
	}
	if last, isLast := strings.CutSuffix(field, "L"); isLast {
		field = last + "#L"
	}
	return weekdayNumber.ReplaceAllStringFunc(openStep.ReplaceAllString(field, "$1$2-SAT/"), func(match string) string {
		number := strings.TrimLeft(match, ",-")
		if name, valid := weekdayNames[number]; valid {
			return strings.TrimSuffix(match, number) + name
		}
		return "INVALID"
	})
}
