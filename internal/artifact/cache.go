package artifact

import (
	"container/list"
	"context"
	"crypto/sha256"
	"fmt"
	"sync"
	"time"

	"github.com/sluice-operator/sluice/internal/panics"
)

const (
	finalLifetime = time.Minute
	// A failure is cached only long enough to absorb a burst, because the user is about to fix it and try again.
	failureLifetime = 2 * time.Second
	cacheBytes      = 32 << 20
	// entryBytes is a generous estimate for the size of an entry without its class names.
	entryBytes = 4 << 10
)

// probeResult is a probe's result before any entry class is looked up, so that all jobs of one jar can share it.
type probeResult struct {
	Result
	contents *contents
	// final is set on a success that another try would not improve on.
	final bool
}

func failed(err error) probeResult { return probeResult{Result: resultOf(err)} }

func (v probeResult) bytes() int {
	if v.contents == nil {
		return entryBytes
	}
	return entryBytes + len(v.contents.classes) + len(v.contents.mainClass)
}

// cacheKey hashes its parts, so that the cache holds no credentials and every key is short.
func cacheKey(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return string(sum[:])
}

// probeOnce answers from the cache, or joins the running probe for this key, or starts one. The probe goes on even if
// its caller gives up.
func (c *Client) probeOnce(ctx context.Context, key string, probe func(context.Context) probeResult) probeResult {
	if v, ok := c.cache.get(key); ok {
		return v
	}
	flight := c.flights.DoChan(key, func() (any, error) {
		if v, ok := c.cache.get(key); ok {
			return v, nil
		}
		start := time.Now()
		// The webhook server cannot recover a panic on this goroutine, which parses whatever a server sends.
		v := failed(panics.ErrRecovered)
		panics.Contain(func() { v = c.runWithinLimits(context.WithoutCancel(ctx), probe) })
		c.cache.put(key, v)
		if c.options.OnProbe != nil {
			c.options.OnProbe(v.Outcome, time.Since(start))
		}
		return v, nil
	})
	select {
	case done := <-flight:
		return done.Val.(probeResult)
	case <-ctx.Done():
		return failed(ctx.Err())
	}
}

func (c *Client) runWithinLimits(ctx context.Context, probe func(context.Context) probeResult) probeResult {
	ctx, cancel := context.WithTimeout(ctx, c.limits.probeTime)
	defer cancel()
	if c.probes.Acquire(ctx, 1) != nil {
		return failed(Errorf(Inconclusive, "could not be tried in time, as too many other probes are running"))
	}
	defer c.probes.Release(1)
	return probe(ctx)
}

// cache keeps results until they expire. When it is full, it drops the oldest.
type cache struct {
	now func() time.Time

	mu    sync.Mutex
	byKey map[string]*list.Element
	byAge list.List
	bytes int
}

type cached struct {
	probeResult
	key     string
	expires time.Time
}

func newCache() *cache { return &cache{now: time.Now, byKey: map[string]*list.Element{}} }

func (c *cache) get(key string) (probeResult, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	element, ok := c.byKey[key]
	if !ok || c.expired(element) {
		return probeResult{}, false
	}
	return element.Value.(cached).probeResult, true
}

func (c *cache) put(key string, v probeResult) {
	lifetime := failureLifetime
	if v.final {
		lifetime = finalLifetime
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if old, ok := c.byKey[key]; ok {
		c.remove(old)
	}
	c.byKey[key] = c.byAge.PushBack(cached{v, key, c.now().Add(lifetime)})
	c.bytes += v.bytes()
	for c.byAge.Len() > 0 && (c.bytes > cacheBytes || c.expired(c.byAge.Front())) {
		c.remove(c.byAge.Front())
	}
}

func (c *cache) expired(element *list.Element) bool {
	return !c.now().Before(element.Value.(cached).expires)
}

func (c *cache) remove(element *list.Element) {
	entry := c.byAge.Remove(element).(cached)
	delete(c.byKey, entry.key)
	c.bytes -= entry.bytes()
}
