package artifact

import (
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func needs(header, value string, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(header) != value {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		next(w, r)
	}
}

func TestHeaders(t *testing.T) {
	c, request, _ := serveListed(t, needs("X-Token", "right", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/moved.jar" {
			redirectTo("/moved.jar")(w, r)
			return
		}
		withRanges(ordersJar)(w, r)
	}))
	for token, want := range map[string]Outcome{"right": Found, "wrong": Denied, "a\r\nX-Other: b": Unreachable} {
		request.Headers = map[string]string{"x-token": token, "Range": "bytes=5-6"}
		assert.Equal(t, want, c.Probe(t.Context(), request).Outcome, token)
	}
	request.Headers["x-token"] = "right"
	assert.Equal(t, ordersJar, mustDownload(t, c, request))
}

func TestRedirectToAnotherHostCarriesNothing(t *testing.T) {
	mirror := serve(t, func(w http.ResponseWriter, r *http.Request) {
		for _, name := range []string{"X-Token", "Authorization", "Referer"} {
			assert.Empty(t, r.Header.Get(name), name)
		}
		withRanges(ordersJar)(w, r)
	})
	repo := serve(t, needs("Authorization", "Bearer hunter2", redirectTo(mirror.urlWithHost("public.test")+"/a.jar")))
	c := testClient(t, AllowEntry{Prefix: repo.URL, SecretName: "repo"})
	c.options.Secret = func(context.Context, string) (map[string][]byte, error) {
		return map[string][]byte{"token": []byte("hunter2\n")}, nil
	}
	request := Request{URI: repo.URL + "/a.jar", Headers: map[string]string{"X-Token": "t"}}
	assert.Equal(t, Found, c.Probe(t.Context(), request).Outcome)
	assert.Equal(t, ordersJar, mustDownload(t, c, request))
}

func TestRedirectToUnlistedAddress(t *testing.T) {
	hidden := serve(t, withRanges(ordersJar))
	for _, root := range []string{hidden.URL + "/", hidden.urlWithHost("internal.test") + "/"} {
		c, request, _ := serveListed(t, redirectTo(root+"hunter2/a.jar"))
		result := c.Probe(t.Context(), request)
		assert.Equal(t, NotAllowed, result.Outcome)
		assert.Equal(t, root, result.AllowPrefix)
		assert.Contains(t, result.Cause, "redirects to "+root+", which")
		assert.Equal(t, result, downloadFailure(t, c, request).Result)
	}
	assert.Zero(t, hidden.requests.Load())
}

func TestNamespacesShareNeitherConnectionsNorResults(t *testing.T) {
	s := serve(t, withRanges(ordersJar))
	root := s.urlWithHost("internal.test")
	c := testClient(t, AllowEntry{Prefix: root + "/jars/", Namespaces: []string{"etl"}})
	require.Equal(t, Found, c.Probe(t.Context(), Request{Namespace: "etl", URI: root + "/jars/a.jar"}).Outcome)
	assert.Equal(t, NotAllowed, c.Probe(t.Context(), Request{Namespace: "hr", URI: root + "/jars/a.jar"}).Outcome)
	assert.Equal(t, NotAllowed, c.Probe(t.Context(), Request{Namespace: "etl", URI: root + "/other/a.jar"}).Outcome)
	assert.EqualValues(t, 1, s.requests.Load())
}

func TestNameThatTurnsPrivate(t *testing.T) {
	s := serve(t, withRanges(ordersJar))
	s.Config.SetKeepAlivesEnabled(false)
	c := testClient(t)
	request := Request{URI: s.urlWithHost("public.test") + "/a.jar"}
	require.Equal(t, Found, c.Probe(t.Context(), request).Outcome)
	c.network.lookup = func(context.Context, string, string) ([]netip.Addr, error) { return ips("127.0.0.1"), nil }
	assert.Equal(t, NotAllowed, downloadFailure(t, c, request).Result.Outcome)
	assert.EqualValues(t, 1, s.requests.Load())
}

func TestSecondAddressIsTried(t *testing.T) {
	s := serve(t, withRanges(ordersJar))
	c := testClient(t, AllowEntry{Prefix: s.urlWithHost("two.test")})
	c.network.lookup = func(context.Context, string, string) ([]netip.Addr, error) { return ips("::1", "127.0.0.1"), nil }
	assert.Equal(t, Found, c.Probe(t.Context(), Request{URI: s.urlWithHost("two.test") + "/a.jar"}).Outcome)
}

func TestProxy(t *testing.T) {
	asked := make(chan string, 10)
	proxy := serve(t, func(w http.ResponseWriter, r *http.Request) {
		asked <- r.Method + " " + r.Host
		withRanges(ordersJar)(w, r)
	})
	c := testClient(t, AllowEntry{Prefix: "http://behind-proxy.test/"})
	c.network.proxy = func(*http.Request) (*url.URL, error) { return url.Parse(proxy.URL) }
	for _, root := range []string{"https://internal.test/", "https://unknown.test/", "http://public.test/"} {
		result := c.Probe(t.Context(), Request{URI: root + "a.jar"})
		assert.Equal(t, NotAllowed, result.Outcome, root)
		assert.Equal(t, root, result.AllowPrefix)
	}
	require.Empty(t, asked)
	require.Equal(t, Found, c.Probe(t.Context(), Request{URI: "http://Behind-Proxy.test./a.jar"}).Outcome)
	assert.Equal(t, "GET behind-proxy.test", <-asked)
	c.Probe(t.Context(), Request{URI: "https://public.test/a.jar"})
	require.Len(t, asked, 1)
	assert.Equal(t, "CONNECT public.test:443", <-asked)
}

func TestBasicAuthentication(t *testing.T) {
	s := serve(t, needs("Authorization", "Basic bWU6aHVudGVyMg==", withRanges(ordersJar)))
	inURL := Request{URI: s.urlWithHost("me:hunter2@public.test") + "/a.jar"}
	assert.Equal(t, Found, testClient(t).Probe(t.Context(), inURL).Outcome)

	for name, cause := range map[string]string{
		"good": "", "blank": "has no valid token", "absent": `cannot read its Secret "absent"`,
	} {
		c := testClient(t, AllowEntry{Prefix: s.URL, SecretName: name})
		c.options.Secret = func(_ context.Context, name string) (map[string][]byte, error) {
			if name == "absent" {
				return nil, errors.New("not found")
			}
			return map[string]map[string][]byte{"good": {"username": []byte("me"), "password": []byte("hunter2")}}[name], nil
		}
		result := c.Probe(t.Context(), Request{URI: s.URL + "/a.jar"})
		assert.Equal(t, name == "good", result.Outcome == Found, name)
		assert.Contains(t, result.Cause, cause)
	}
}

func TestUnreachable(t *testing.T) {
	secure := httptest.NewUnstartedServer(withRanges(ordersJar))
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	plain := serve(t, withRanges(ordersJar))
	closed := serve(t, withRanges(ordersJar))
	closed.Close()
	for root, cause := range map[string]string{
		secure.URL: "certificate", strings.Replace(plain.URL, "http", "https", 1): "TLS handshake",
		closed.URL: "refused the connection", "http://unknown.test": "does not resolve",
	} {
		result := testClient(t, AllowEntry{Prefix: root}).Probe(t.Context(), Request{URI: root + "/a.jar"})
		assert.Equal(t, Unreachable, result.Outcome, root)
		assert.Contains(t, result.Cause, cause)
	}
	trusting := testClient(t, AllowEntry{Prefix: secure.URL})
	trusting.network.listed.TLSClientConfig = secure.Client().Transport.(*http.Transport).TLSClientConfig
	assert.Equal(t, Found, trusting.Probe(t.Context(), Request{URI: secure.URL + "/a.jar"}).Outcome)
}
