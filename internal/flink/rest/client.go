// Package rest is a client for the REST API of Flink 1.15 and later. Start at [Client].
//
// A JobManager runs a tenant's program, so the client trusts nothing that it sends: every call has a deadline, replies
// are limited in size, redirects are not followed, and text is cut to one short line. No call retries. Every error is
// an [*Error], which says whether the call may have taken effect.
package rest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/sluice-operator/sluice/internal/text"
)

// Deadlines of one call. The caller's context can only shorten them.
const (
	callTimeout = 10 * time.Second
	// slowTimeout is for moving a jar and for running a user's main().
	slowTimeout = 10 * time.Minute
)

const (
	maxReplyBytes = 8 << 20
	// maxReplyValues limits the memory of a decoded reply, because the 3 bytes "{}," decode to a Job of over 100.
	maxReplyValues = 400_000
	maxIDBytes     = 255
	maxPathBytes   = 4096
)

// Client calls one JobManager. It is safe for concurrent use and costs nothing to make.
type Client struct {
	baseURL   string
	transport http.RoundTripper
}

// New returns a client for the JobManager at baseURL, such as http://10.0.0.7:8081.
//
// Uploaded jars and disposals are known only to the JobManager process that received them. Where
// there are standby JobManagers, baseURL must name one of them and not a Service over all.
func New(baseURL string, transport http.RoundTripper) *Client {
	return &Client{baseURL: strings.TrimSuffix(baseURL, "/"), transport: transport}
}

// NewTransport returns a transport for all clients to share. It uses no proxy.
func NewTransport() *http.Transport {
	return &http.Transport{
		DialContext:            (&net.Dialer{Timeout: 3 * time.Second}).DialContext,
		DisableCompression:     true,
		IdleConnTimeout:        90 * time.Second,
		MaxResponseHeaderBytes: 64 << 10,
	}
}

type request struct {
	// action completes "cannot ..." in an error.
	action string
	method string
	// path holds the unescaped segments of the path.
	path  []string
	query string
	// body is sent as JSON, unless stream is set.
	body        any
	stream      io.Reader
	contentType string
	slow        bool
}

func (c *Client) get(ctx context.Context, action string, reply any, path ...string) error {
	return c.do(ctx, request{action: action, method: http.MethodGet, path: path}, reply)
}

// do sends one request and decodes the answer into reply, unless that is nil.
func (c *Client) do(ctx context.Context, r request, reply any) error {
	timeout := callTimeout
	if r.slow {
		timeout = slowTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	req, err := c.build(ctx, r)
	if err != nil {
		return invalidRequest(r.action, err)
	}
	// A transport, unlike an http.Client, follows no redirect.
	resp, err := c.transport.RoundTrip(req)
	if err != nil {
		return noAnswer(r.action, err)
	}
	defer resp.Body.Close()
	body, err := readBounded(resp.Body)
	if err != nil {
		return noAnswer(r.action, err)
	}
	if resp.StatusCode/100 != 2 {
		return errorFromReply(r.action, resp.StatusCode, body)
	}
	if reply != nil {
		if err := json.Unmarshal(body, reply); err != nil {
			return badReply(r.action, err.Error())
		}
	}
	return nil
}

func (c *Client) build(ctx context.Context, r request) (*http.Request, error) {
	address := c.baseURL
	for _, segment := range r.path {
		if !isPathSegment(segment) {
			return nil, fmt.Errorf("%q is not an ID", text.Fit(segment, maxIDBytes))
		}
		address += "/" + url.PathEscape(segment)
	}
	if r.query != "" {
		address += "?" + r.query
	}
	body := r.stream
	contentType := r.contentType
	if r.body != nil {
		encoded, err := json.Marshal(r.body)
		if err != nil {
			return nil, err
		}
		body = bytes.NewReader(encoded)
		contentType = "application/json"
	}
	req, err := http.NewRequestWithContext(ctx, r.method, address, body)
	if err != nil {
		return nil, err
	}
	if contentType != "" {
		req.Header.Set("Content-Type", contentType)
	}
	return req, nil
}

// isPathSegment reports whether an ID is exactly one path segment once it is escaped.
func isPathSegment(id string) bool {
	return id != "" && id != "." && id != ".." && len(id) <= maxIDBytes
}

func readBounded(r io.Reader) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(r, maxReplyBytes+1))
	if err != nil {
		return nil, err
	}
	if len(body) > maxReplyBytes || bytes.Count(body, []byte(",")) > maxReplyValues {
		return nil, errors.New("the reply is too large")
	}
	return body, nil
}

// fromMillis converts Flink's milliseconds to a time. It returns the zero time for Flink's -1, and for a year that a
// status could not hold.
func fromMillis(millis int64) time.Time {
	const year10000 = 253402300800000
	if millis <= 0 || millis >= year10000 {
		return time.Time{}
	}
	return time.UnixMilli(millis).UTC()
}
