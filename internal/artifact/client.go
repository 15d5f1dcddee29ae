package artifact

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"
)

// Options configures a Client.
type Options struct {
	Settings Settings
	// Secret reads a Secret of Sluice's namespace. Without it, an entry with a secretName is Inconclusive.
	Secret func(ctx context.Context, name string) (map[string][]byte, error)
	// Buckets opens object stores. Without it, a listed bucket is Inconclusive.
	Buckets BucketOpener
	// AllowUnlisted admits every address that could be listed, for a user who probes with their own rights.
	AllowUnlisted bool
	// OnProbe, if set, is called once for each probe that was not answered from the cache or shared with another.
	OnProbe func(Outcome, time.Duration)
}

// limits bound the time and the memory that a server can make Sluice spend.
type limits struct {
	probeTime time.Duration
	// probeBytes is the largest zip directory that a probe reads, and the largest jar that it reads whole.
	probeBytes    int64
	stallTime     time.Duration
	downloadTime  time.Duration
	downloadBytes int64
}

const (
	maxProbes = 128
	// probeMemory is the number of bytes that all running probes may hold in zip directories and whole jars.
	probeMemory = 64 << 20
)

// Client probes and downloads jars. It is safe for concurrent use.
type Client struct {
	options   Options
	limits    limits
	allowList *AllowList
	network   *network

	cache          *cache
	flights        singleflight.Group
	probes, memory *semaphore.Weighted
}

// NewClient checks the settings. It touches no network.
func NewClient(options Options) (*Client, error) {
	list, err := NewAllowList(options.Settings.Allow)
	if err != nil {
		return nil, err
	}
	if err := options.Settings.checkEndpoints(); err != nil {
		return nil, err
	}
	list.allowUnlisted = options.AllowUnlisted
	return &Client{
		options: options,
		limits: limits{
			probeTime: 3 * time.Second, probeBytes: 16 << 20,
			stallTime: 30 * time.Second, downloadTime: 30 * time.Minute, downloadBytes: 4 << 30,
		},
		allowList: list,
		network:   newNetwork(),
		cache:     newCache(),
		probes:    semaphore.NewWeighted(maxProbes),
		memory:    semaphore.NewWeighted(probeMemory),
	}, nil
}

// AllowList returns the allow-list that the client obeys.
func (c *Client) AllowList() *AllowList { return c.allowList }

func (c *Client) source(ctx context.Context, t target, headers map[string]string) (source, error) {
	if t.store != "" {
		return c.objectSource(ctx, t)
	}
	return c.webSource(t, headers)
}
