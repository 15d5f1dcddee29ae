package rules

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/schedule"
)

var autoscalerInvalid = define("autoscaler-invalid", Error,
	"The autoscaler is on, and one of its settings is out of range or malformed.")

func checkAutoscaler(v *validation) {
	if !v.operator.Autoscaler {
		return
	}
	enabled := func(name string) bool { return v.config.Bool(flink.AutoscalerPrefix+name, false) }
	target := v.config.Float(flink.AutoscalerPrefix+"utilization.target", 0.7)
	unbounded := math.Inf(1)
	for _, bound := range []struct {
		name     string
		min, max float64
		applies  bool
	}{
		{"scale-down.max-factor", 0, unbounded, true},
		{"scale-up.max-factor", 0, unbounded, true},
		{"target.utilization.boundary", 0, unbounded, true},
		{"utilization.target", 0, 1, true},
		{"utilization.min", 0, target, true},
		{"utilization.max", target, 1, true},
		{"memory.gc-pressure.threshold", 0, 1, true},
		{"memory.heap-usage.threshold", 0, 1, true},
		{"scaling.effectiveness.threshold", 0, 1, enabled("scaling.effectiveness.detection.enabled")},
		{"memory.tuning.overhead", 0, 1, enabled("memory.tuning.enabled")},
		{"observed-scalability.coefficient-min", 0.01, 1, enabled("observed-scalability.enabled")},
	} {
		key := flink.AutoscalerPrefix + bound.name
		value, err := flink.ParseFloat(v.config.Text(key))
		inRange := err == nil && bound.min <= value && value <= bound.max
		if !bound.applies || !v.config.Has(key) || inRange {
			continue
		}
		fix := fmt.Sprintf("Give a number from %v to %v.", bound.min, bound.max)
		if bound.max == unbounded {
			fix = fmt.Sprintf("Give a number of %v or more.", bound.min)
		}
		v.reportKey(autoscalerInvalid, key, key+" is out of range.", fix)
	}
	checkMetricsWindow(v)
	checkExcludedPeriods(v)
}

func checkMetricsWindow(v *validation) {
	const key = flink.AutoscalerPrefix + "metrics.window"
	// Unless it is given, the interval is the shortest that is common: that of the Apache operator's chart.
	interval := v.operator.ReconcileInterval
	if window, err := flink.ParseDuration(v.config.Text(key)); v.config.Has(key) && (err != nil || window < interval) {
		v.reportKey(autoscalerInvalid, key,
			key+" is not a duration of at least one reconcile interval.",
			fmt.Sprintf("Give %v s or more.", interval.Seconds()))
	}
}

func checkExcludedPeriods(v *validation) {
	const key = flink.AutoscalerPrefix + "excluded.periods"
	periods, err := flink.ParseList(v.config.Text(key))
	valid := err == nil
	for _, period := range periods {
		first, second, both := strings.Cut(period, "&&")
		if both {
			valid = valid && (isDaily(first) && isQuartz(second) || isQuartz(first) && isDaily(second))
		} else {
			valid = valid && (isDaily(first) || isQuartz(first))
		}
	}
	if !valid {
		v.reportKey(autoscalerInvalid, key,
			key+" is malformed.",
			"Give periods such as 9:30:00-10:50:00, a Quartz cron expression, or one of each joined by &&.")
	}
}

func isDaily(period string) bool {
	from, to, _ := strings.Cut(period, "-")
	start, startErr := time.Parse("15:4:5", strings.TrimSpace(from))
	end, endErr := time.Parse("15:4:5", strings.TrimSpace(to))
	return startErr == nil && endErr == nil && start.Before(end)
}

func isQuartz(period string) bool {
	_, err := schedule.ParseCron(period)
	return err == nil
}
