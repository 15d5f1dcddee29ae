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
	settledLifetime = time.Minute
	// A failure is kept just long enough to absorb a burst: its author is about to fix it and try again.
	unsettledLifetime = 2 * time.Second
	cacheBytes        = 32 << 20
	// entryBytes is a generous size for an entry without its class names.
	entryBytes = 4 << 10
)

// verdict is a probe's result before any entry class is looked up, so that all jobs of one jar can share it.
type verdict struct {
	Result
	contents *contents
	// settled is set on a success that another try would not improve on.
	settled bool
}

func failed(err error) verdict { return verdict{Result: resultOf(err)} }

func (v verdict) bytes() int {
	if v.contents == nil {
		return entryBytes
	}
	return entryBytes + len(v.contents.classes) + len(v.contents.mainClass)
}

// keyOf hashes, so that the cache holds no credentials and no key is long.
func keyOf(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return string(sum[:])
}

// shared answers from the cache, or joins the one probe of this key. That probe outlives a caller who gives up.
func (c *Client) shared(ctx context.Context, key string, probe func(context.Context) verdict) verdict {
	if v, ok := c.cache.get(key); ok {
		return v
	}
	flight := c.flights.DoChan(key, func() (any, error) {
		if v, ok := c.cache.get(key); ok {
			return v, nil
		}
		start := time.Now()
		// This goroutine is beyond the webhook server's own recovery, and reads what any server cares to send.
		v := failed(panics.ErrRecovered)
		panics.Contain(func() { v = c.withinBudget(context.WithoutCancel(ctx), probe) })
		c.cache.put(key, v)
		if c.options.OnProbe != nil {
			c.options.OnProbe(v.Outcome, time.Since(start))
		}
		return v, nil
	})
	select {
	case done := <-flight:
		return done.Val.(verdict)
	case <-ctx.Done():
		return failed(ctx.Err())
	}
}

func (c *Client) withinBudget(ctx context.Context, probe func(context.Context) verdict) verdict {
	ctx, cancel := context.WithTimeout(ctx, c.limits.probeTime)
	defer cancel()
	if c.probes.Acquire(ctx, 1) != nil {
		return failed(fail(Inconclusive, "could not be tried in time, as too many other probes are running"))
	}
	defer c.probes.Release(1)
	return probe(ctx)
}

// cache keeps verdicts until they expire or, oldest first, until their room is needed.
type cache struct {
	now func() time.Time

	mu    sync.Mutex
	byKey map[string]*list.Element
	byAge list.List
	bytes int
}

type cached struct {
	verdict
	key     string
	expires time.Time
}

func newCache() *cache { return &cache{now: time.Now, byKey: map[string]*list.Element{}} }

func (c *cache) get(key string) (verdict, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	element, ok := c.byKey[key]
	if !ok || c.expired(element) {
		return verdict{}, false
	}
	return element.Value.(cached).verdict, true
}

func (c *cache) put(key string, v verdict) {
	lifetime := unsettledLifetime
	if v.settled {
		lifetime = settledLifetime
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if old, ok := c.byKey[key]; ok {
		c.remove(old)
	}
	c.byKey[key] = c.byAge.PushBack(cached{v, key, c.now().Add(lifetime)})
	c.bytes += v.bytes()
	for oldest := c.byAge.Front(); oldest != nil && (c.bytes > cacheBytes || c.expired(oldest)); oldest = c.byAge.Front() {
		c.remove(oldest)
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
