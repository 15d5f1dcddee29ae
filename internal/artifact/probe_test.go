package artifact

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/internal/artifact/artifacttest"
)

const loginPage = "<!DOCTYPE html><html><body>Sign in</body></html>"

func TestProbeOutcomes(t *testing.T) {
	medium := artifacttest.Jar("com.acme.Orders", manyClasses(2000)...)
	large := artifacttest.Jar("com.acme.Orders", manyClasses(8000)...)
	orders := &Jar{MainClass: "com.acme.Orders"}
	for name, row := range map[string]struct {
		handler http.HandlerFunc
		outcome Outcome
		cause   string
		jar     *Jar
	}{
		"small":             {withRanges(ordersJar), Found, "", orders},
		"by ranges":         {withRanges(large), Found, "", orders},
		"prefixed":          {withRanges(append([]byte("#!/bin/sh\nexec java -jar $0\n"), medium...)), Found, "", orders},
		"no ranges, small":  {withoutRanges(ordersJar), Found, "", orders},
		"no ranges, medium": {withoutRanges(medium), Found, "", orders},
		"no ranges, large":  {withoutRanges(large), Found, "", nil},
		"no HEAD": {func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodGet {
				w.WriteHeader(http.StatusMethodNotAllowed)
				return
			}
			withRanges(medium)(w, r)
		}, Found, "", orders},
		"no main class":  {withRanges(artifacttest.Jar("", "a.B")), Found, "", &Jar{}},
		"login page":     {withoutRanges([]byte(loginPage)), NotZip, "web page", nil},
		"text":           {withRanges([]byte("no such file")), NotZip, "not a zip", nil},
		"empty":          {withRanges(nil), NotZip, "empty", nil},
		"cut short":      {withRanges(medium[:len(medium)/2]), NotZip, "directory is missing", nil},
		"endless zip":    {endless(localHeaderSignature), Found, "", nil},
		"endless page":   {endless(loginPage), NotZip, "web page", nil},
		"endless zeros":  {endless(""), Inconclusive, "too large", nil},
		"401":            {status(401), Denied, "answered 401", nil},
		"403":            {status(403), Denied, "answered 403", nil},
		"404":            {status(404), NotFound, "answered 404", nil},
		"416":            {status(416), NotZip, "empty", nil},
		"429":            {status(429), Inconclusive, "answered 429", nil},
		"503":            {status(503), Inconclusive, "answered 503", nil},
		"redirect loop":  {redirectTo("/job.jar"), Unreachable, "more than 10", nil},
		"redirect to s3": {redirectTo("s3://jars/a.jar"), Unreachable, "no http or https", nil},
	} {
		t.Run(name, func(t *testing.T) {
			c, request, _ := serveListed(t, row.handler)
			c.limits.probeBytes = 1 << 20
			result := c.Probe(t.Context(), request)
			assert.Equal(t, row.outcome, result.Outcome, result.Cause)
			assert.Contains(t, result.Cause, row.cause)
			assert.NotContains(t, result.Cause, "hunter2")
			assert.Equal(t, row.jar, result.Jar)
		})
	}
}

func TestProbeGivesUpOnSlowServers(t *testing.T) {
	for _, start := range []string{"", "x"} {
		c, request, _ := serveListed(t, stallAfter(start))
		c.limits.probeTime = 100 * time.Millisecond
		assert.Equal(t, Result{Outcome: Inconclusive, Cause: "did not answer in time"}, c.Probe(t.Context(), request))
	}
	c, request, _ := serveListed(t, stallAfter(""))
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	assert.Equal(t, Result{Outcome: Inconclusive, Cause: "did not answer in time"}, c.Probe(ctx, request))
}

func TestConcurrentProbesShareOneRequest(t *testing.T) {
	arrived := make(chan struct{}, 100)
	release := make(chan struct{})
	c, request, s := serveListed(t, func(w http.ResponseWriter, r *http.Request) {
		arrived <- struct{}{}
		<-release
		withRanges(ordersJar)(w, r)
	})
	var reported atomic.Int64
	c.options.OnProbe = func(Outcome, time.Duration) { reported.Add(1) }

	ctx, cancel := context.WithCancel(t.Context())
	first := make(chan Result)
	go func() { first <- c.Probe(ctx, request) }()
	<-arrived
	var started, done sync.WaitGroup
	started.Add(100)
	for i := range 100 {
		done.Go(func() {
			own := request
			own.EntryClass = []string{"com.acme.Refunds", "org.other.Absent"}[i%2]
			started.Done()
			assert.Equal(t, &Jar{MainClass: "com.acme.Orders", HasEntryClass: i%2 == 0}, c.Probe(t.Context(), own).Jar)
		})
	}
	started.Wait()
	cancel()
	assert.Equal(t, Inconclusive, (<-first).Outcome, "the caller who started the probe leaves")
	close(release)
	done.Wait()
	assert.EqualValues(t, 1, s.requests.Load())
	assert.EqualValues(t, 1, reported.Load())
}

func TestFailuresAreForgottenSooner(t *testing.T) {
	var published atomic.Bool
	c, request, _ := serveListed(t, func(w http.ResponseWriter, r *http.Request) {
		if !published.Load() {
			http.NotFound(w, r)
			return
		}
		withRanges(ordersJar)(w, r)
	})
	now := time.Now()
	c.cache.now = func() time.Time { return now }
	after := func(d time.Duration) Outcome {
		now = now.Add(d)
		return c.Probe(t.Context(), request).Outcome
	}
	assert.Equal(t, NotFound, after(0))
	published.Store(true)
	assert.Equal(t, NotFound, after(time.Second))
	assert.Equal(t, Found, after(2*time.Second))
	published.Store(false)
	assert.Equal(t, Found, after(50*time.Second))
	assert.Equal(t, NotFound, after(20*time.Second))
}

func TestCacheIsBounded(t *testing.T) {
	c := newCache()
	big := probeResult{contents: &contents{classes: string(make([]byte, cacheBytes/3))}, final: true}
	for _, key := range []string{"a", "b", "b", "c"} {
		c.put(key, big)
	}
	require.Len(t, c.byKey, 2)
	assert.NotContains(t, c.byKey, "a")
	assert.Equal(t, 2*big.bytes(), c.bytes)
}
