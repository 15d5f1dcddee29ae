package rest

import (
	"context"
	"net/url"
)

// VertexLoad returns the shares of the time, from 0 to 1, that a vertex is busy and back-pressured. Each is that of the
// subtask with the highest, and nil if Flink does not know it.
//
// It reads the gauges that Flink's web UI shows. The counters of JobMetrics would need two readings.
func (c *Client) VertexLoad(ctx context.Context, job JobID, vertex VertexID) (busy, backPressured *float64, err error) {
	names := []string{"busyTimeMsPerSecond", "backPressuredTimeMsPerSecond"}
	path := []string{"jobs", string(job), "vertices", string(vertex), "subtasks", "metrics"}
	values, err := c.aggregates(ctx, "read the load of a vertex", path, url.Values{"agg": {"max"}}, names)
	share := func(name string) *float64 {
		if value, found := values[name]; found && value.Max.isCount() {
			return new(float64(value.Max) / 1000)
		}
		return nil
	}
	return share(names[0]), share(names[1]), err
}
