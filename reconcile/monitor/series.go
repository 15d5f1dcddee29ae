package monitor

import (
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
)

// series is a prometheus.Metric that shares its labels with others. The client library's constant metrics each copy
// theirs, which would be most of the memory of a scrape.
type series struct {
	desc      *prometheus.Desc
	labels    labels
	value     float64
	isCounter bool
}

func (s *series) Desc() *prometheus.Desc { return s.desc }

func (s *series) Write(out *dto.Metric) error {
	out.Label = s.labels
	if s.isCounter {
		out.Counter = &dto.Counter{Value: &s.value}
	} else {
		out.Gauge = &dto.Gauge{Value: &s.value}
	}
	return nil
}

// labels are sorted by name, as the registry wants them.
type labels []*dto.LabelPair

func (l labels) with(more ...*dto.LabelPair) labels {
	all := slices.Concat(l, labels(more))
	slices.SortFunc(all, func(a, b *dto.LabelPair) int { return strings.Compare(a.GetName(), b.GetName()) })
	return all
}

func (l labels) gauge(desc *prometheus.Desc, value float64) prometheus.Metric {
	return &series{desc: desc, labels: l, value: value}
}

func (l labels) counter(desc *prometheus.Desc, count int64) prometheus.Metric {
	return &series{desc: desc, labels: l, value: float64(count), isCounter: true}
}

func newLabel(name, value string) *dto.LabelPair { return &dto.LabelPair{Name: &name, Value: &value} }

// sharedLabels holds the labels that many resources have, by name and value.
type sharedLabels map[[2]string]*dto.LabelPair

func (s sharedLabels) get(name, value string) *dto.LabelPair {
	key := [2]string{name, value}
	if s[key] == nil {
		s[key] = newLabel(name, value)
	}
	return s[key]
}
