package artifact

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/internal/artifact/artifacttest"
)

// publicIP stands for a public address. The test's dialler connects it to loopback.
const publicIP = "11.0.0.1"

var ordersJar = artifacttest.Jar("com.acme.Orders", "com.acme.Refunds")

// testClient uses no DNS and no proxy, and can reach loopback only.
// Names that start with "public" resolve to publicIP, and those that start with "internal" to loopback.
func testClient(t *testing.T, allow ...AllowEntry) *Client {
	t.Helper()
	c, err := NewClient(Options{Settings: Settings{Allow: allow}})
	require.NoError(t, err)
	c.limits.probeTime = time.Minute
	c.network.proxy = func(*http.Request) (*url.URL, error) { return nil, nil }
	c.network.lookup = func(_ context.Context, _, host string) ([]netip.Addr, error) {
		switch {
		case strings.HasPrefix(host, "public"):
			return ips(publicIP), nil
		case strings.HasPrefix(host, "internal"):
			return ips("127.0.0.1"), nil
		}
		return nil, &net.DNSError{Name: host, IsNotFound: true}
	}
	c.network.dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		host, port, _ := net.SplitHostPort(address)
		if host != publicIP && host != "127.0.0.1" {
			return nil, fmt.Errorf("tests do not dial %s", address)
		}
		return new(net.Dialer).DialContext(ctx, network, "127.0.0.1:"+port)
	}
	return c
}

func ips(texts ...string) (parsed []netip.Addr) {
	for _, text := range texts {
		parsed = append(parsed, netip.MustParseAddr(text))
	}
	return parsed
}

type server struct {
	*httptest.Server
	requests atomic.Int64
}

func serve(t *testing.T, handler http.HandlerFunc) *server {
	t.Helper()
	s := &server{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		handler(w, r)
	}))
	t.Cleanup(func() {
		s.CloseClientConnections()
		s.Close()
	})
	return s
}

// urlWithHost returns the server's URL under another host name.
func (s *server) urlWithHost(host string) string { return strings.Replace(s.URL, "127.0.0.1", host, 1) }

// serveListed starts a server, and returns a client that may reach it and a request for its jar.
func serveListed(t *testing.T, handler http.HandlerFunc) (*Client, Request, *server) {
	t.Helper()
	s := serve(t, handler)
	return testClient(t, AllowEntry{Prefix: s.URL + "/"}), Request{
		Namespace: "etl", URI: s.URL + "/job.jar?signature=hunter2",
	}, s
}

func withRanges(content []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	}
}

func withoutRanges(content []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content) }
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

func redirectTo(location string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, location, http.StatusFound) }
}

func stallAfter(start string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if start != "" {
			_, _ = w.Write([]byte(start))
			w.(http.Flusher).Flush()
		}
		<-r.Context().Done()
	}
}

func endless(start string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		zeros := make([]byte, 32<<10)
		for _, err := w.Write([]byte(start)); err == nil; {
			_, err = w.Write(zeros)
		}
	}
}

func manyClasses(n int) []string {
	classes := make([]string, n)
	for i := range classes {
		classes[i] = fmt.Sprintf("org.example.shaded.library.module%03d.GeneratedClass%05d", i/100, i)
	}
	return classes
}
