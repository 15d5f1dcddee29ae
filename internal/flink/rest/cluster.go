package rest

import (
	"context"
	"slices"
	"strings"

	"github.com/sluice-operator/sluice/internal/flink"
)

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

// HasThreadIn reports whether a thread of the JobManager is in a method of the class. Flink shows only the innermost
// calls of each thread: 8 or more by default.
func (c *Client) HasThreadIn(ctx context.Context, class string) (bool, error) {
	type thread struct {
		Stack string `json:"stringifiedThreadInfo"`
	}
	var reply struct {
		Threads []thread `json:"threadInfos"`
	}
	err := c.get(ctx, "read the JobManager's threads", &reply, "jobmanager", "thread-dump")
	return slices.ContainsFunc(reply.Threads, func(t thread) bool { return strings.Contains(t.Stack, class+".") }), err
}

// Identity says which FlinkDeployment a JobManager was configured for.
type Identity struct{ Namespace, Name string }

// Identity reads the JobManager's own configuration.
func (c *Client) Identity(ctx context.Context) (identity Identity, err error) {
	var reply []struct{ Key, Value string }
	err = c.get(ctx, "read the JobManager's configuration", &reply, "jobmanager", "config")
	for _, setting := range reply {
		switch setting.Key {
		case flink.KeyNamespace:
			identity.Namespace = setting.Value
		case flink.KeyClusterID:
			identity.Name = setting.Value
		}
	}
	return identity, err
}
