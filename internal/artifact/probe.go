package artifact

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
)

// headBytes is the size of a probe's first read. It covers a small jar whole, and the manifest of most others.
const headBytes = 64 << 10

var (
	errEmpty    = Errorf(NotZip, "is empty")
	errWebPage  = Errorf(NotZip, "answered with a web page, perhaps for logging in, and not with a jar")
	errTooLarge = Errorf(Inconclusive, "is too large to inspect, and does not start like a zip archive")
)

// Probe finds out whether a jar is there and what it holds. It returns within about three seconds, or when ctx ends.
// A local:// address is NotTried.
func (c *Client) Probe(ctx context.Context, request Request) Result {
	if schemeOf(request.URI) == schemeLocal {
		return Result{}
	}
	t, err := c.allowList.admit(request.Namespace, request.URI)
	if err != nil {
		return resultOf(err)
	}
	headers := maps.Clone(request.Headers)
	// fmt prints a map in the order of its keys.
	key := cacheKey("jar", request.URI, c.allowList.cacheScope(request.Namespace), fmt.Sprintf("%q", headers))
	v := c.probeOnce(ctx, key, func(ctx context.Context) probeResult {
		jar, err := c.source(ctx, t, headers)
		if err != nil {
			return failed(err)
		}
		return c.inspect(ctx, jar)
	})
	if v.contents != nil {
		v.Jar = v.contents.describe(request.EntryClass)
	}
	return v.Result
}

func (c *Client) inspect(ctx context.Context, from source) probeResult {
	first, err := from.read(ctx, 0, headBytes)
	if err != nil {
		return failed(err)
	}
	defer first.Close()
	jar := &prefetched{source: from, size: first.size}
	jar.head, err = io.ReadAll(io.LimitReader(first, headBytes))
	if err != nil {
		return resultFromHead(jar.head, err)
	}
	var found *contents
	if first.whole && len(jar.head) == headBytes {
		found, err = c.readWhole(ctx, jar.head, first)
	} else {
		if first.whole {
			jar.size = int64(len(jar.head))
		}
		found, err = c.readContents(ctx, jar)
	}
	if err != nil {
		return resultFromHead(jar.head, err)
	}
	return probeResult{Result: Result{Outcome: Found}, contents: found, final: true}
}

// readWhole reads the whole jar into memory, for a server that does not support ranges.
func (c *Client) readWhole(ctx context.Context, head []byte, rest part) (*contents, error) {
	limit := rest.size
	if limit < 0 {
		limit = c.limits.probeBytes
	}
	if limit > c.limits.probeBytes {
		return nil, errTooLarge
	}
	// Reserve memory for the class names too. With two reservations, probes could deadlock waiting for the second.
	if err := c.memory.Acquire(ctx, 2*limit); err != nil {
		return nil, err
	}
	defer c.memory.Release(2 * limit)
	whole := bytes.NewBuffer(make([]byte, 0, limit+1+bytes.MinRead))
	if _, err := whole.ReadFrom(io.LimitReader(io.MultiReader(bytes.NewReader(head), rest), limit+1)); err != nil {
		return nil, err
	}
	if int64(whole.Len()) > limit {
		return nil, errTooLarge
	}
	jar := &prefetched{size: int64(whole.Len()), head: whole.Bytes()}
	directory, err := locateDirectory(ctx, jar)
	if err != nil {
		return nil, err
	}
	return directory.contents(ctx, jar)
}

func (c *Client) readContents(ctx context.Context, jar *prefetched) (*contents, error) {
	directory, err := locateDirectory(ctx, jar)
	if err != nil {
		return nil, err
	}
	if directory.size > c.limits.probeBytes {
		return nil, errTooLarge
	}
	// A small directory is in memory already, and need not queue behind large ones.
	if directory.size > tailBytes {
		if err := c.memory.Acquire(ctx, directory.size); err != nil {
			return nil, err
		}
		defer c.memory.Release(directory.size)
	}
	return directory.contents(ctx, jar)
}

// resultFromHead classifies a jar whose directory could not be read, by its first bytes.
func resultFromHead(head []byte, err error) probeResult {
	result := resultOf(err)
	startsAsZip := bytes.HasPrefix(head, []byte(localHeaderSignature))
	switch {
	case startsAsZip && errors.Is(err, errNoDirectory):
		return failed(Errorf(NotZip, "is only the start of a zip archive: its directory is missing"))
	case startsAsZip && result.Outcome != NotZip:
		return probeResult{Result: Result{Outcome: Found}, final: errors.Is(err, errTooLarge)}
	case strings.HasPrefix(http.DetectContentType(head), "text/html"):
		return failed(errWebPage)
	case len(head) == 0 && result.Outcome == NotZip:
		return failed(errEmpty)
	}
	return probeResult{Result: result}
}
