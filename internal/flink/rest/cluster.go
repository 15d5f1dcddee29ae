package rest

import "context"

// Config identifies the Flink that a JobManager runs.
type Config struct {
	// Version is such as "1.20.0".
	Version  string `json:"flink-version"`
	Revision string `json:"flink-revision"`
}

// Config returns the version of Flink. It is answered before a leader is ready to take jobs.
func (c *Client) Config(ctx context.Context) (Config, error) {
	const action = "read Flink's version"
	var reply Config
	if err := c.get(ctx, action, &reply, "config"); err != nil {
		return Config{}, err
	}
	if reply.Version == "" {
		return Config{}, badReply(action, "it names no version")
	}
	return Config{Version: sanitize(reply.Version), Revision: sanitize(reply.Revision)}, nil
}

// Overview is the capacity of a cluster.
type Overview struct {
	TaskManagers   int32 `json:"taskmanagers"`
	Slots          int32 `json:"slots-total"`
	SlotsAvailable int32 `json:"slots-available"`
}

// Overview counts the registered TaskManagers and their slots.
func (c *Client) Overview(ctx context.Context) (Overview, error) {
	var reply Overview
	err := c.get(ctx, "read the cluster's overview", &reply, "overview")
	return reply, err
}
