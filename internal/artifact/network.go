package artifact

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"github.com/sluice-operator/sluice/internal/panics"
)

// errPrivate is worded by the caller, who knows the address to put on the list.
var errPrivate = errors.New("private address")

// network sends single requests, and only to the IP addresses that it has vetted.
// Listed and unlisted requests have separate connection pools, so that neither can ride on the other's connection.
type network struct {
	lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)
	dial   func(ctx context.Context, network, address string) (net.Conn, error)
	proxy  func(*http.Request) (*url.URL, error)

	unlisted, listed, proxied *http.Transport
}

func newNetwork() *network {
	n := &network{
		lookup: net.DefaultResolver.LookupNetIP,
		dial:   (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		proxy:  http.ProxyFromEnvironment,
	}
	n.unlisted, n.listed, n.proxied = n.transport(public), n.transport(private), n.transport(private)
	n.proxied.Proxy = func(r *http.Request) (*url.URL, error) { return n.proxy(r) }
	return n
}

func (n *network) transport(limit reach) *http.Transport {
	return &http.Transport{
		// The transport dials on a goroutine of its own.
		DialContext: func(ctx context.Context, _, address string) (conn net.Conn, err error) {
			err = panics.Catch(func() error {
				conn, err = n.connect(ctx, address, limit)
				return err
			})
			return conn, err
		},
		// Byte ranges and lengths must be those of the jar itself.
		DisableCompression:     true,
		MaxIdleConns:           64,
		IdleConnTimeout:        30 * time.Second,
		TLSHandshakeTimeout:    10 * time.Second,
		MaxResponseHeaderBytes: 64 << 10,
	}
}

// send makes one request, and follows no redirect.
func (n *network) send(r *http.Request, limit reach) (*http.Response, error) {
	proxy, err := n.proxy(r)
	switch {
	case err != nil:
		return nil, fail(Inconclusive, "could not be tried, as Sluice's proxy setting is not valid")
	case proxy != nil:
		if err := n.vetForProxy(r, limit); err != nil {
			return nil, err
		}
		return n.proxied.RoundTrip(r)
	case limit == public:
		return n.unlisted.RoundTrip(r)
	}
	return n.listed.RoundTrip(r)
}

// RoundTrip serves the object stores' SDKs, whose endpoints the administrator chose.
func (n *network) RoundTrip(r *http.Request) (*http.Response, error) { return n.send(r, private) }

// errUnprovable is a host that only the proxy can place.
var errUnprovable = errors.New("not provably public")

// vetForProxy does what can be done when the proxy resolves the name again, perhaps to another address.
// An unlisted name must resolve to public addresses here, and prove itself there with a certificate.
func (n *network) vetForProxy(r *http.Request, limit reach) error {
	host := r.URL.Hostname()
	_, err := n.resolve(r.Context(), host, limit)
	var dns *net.DNSError
	if errors.As(err, &dns) && limit == private {
		return nil
	}
	_, notLiteral := netip.ParseAddr(host)
	if dns != nil && dns.IsNotFound || err == nil && limit == public && r.URL.Scheme == schemeHTTP && notLiteral != nil {
		return errUnprovable
	}
	return err
}

// resolve refuses a host if any of its addresses is beyond the limit.
func (n *network) resolve(ctx context.Context, host string, limit reach) ([]netip.Addr, error) {
	literal, err := netip.ParseAddr(host)
	ips := []netip.Addr{literal}
	if err != nil {
		if ips, err = n.lookup(ctx, "ip", host); err != nil {
			return nil, err
		}
	}
	switch {
	case slices.ContainsFunc(ips, func(ip netip.Addr) bool { return reachOf(ip) == forbidden }):
		return nil, fail(NotAllowed, "resolves to "+forbiddenKinds)
	case slices.ContainsFunc(ips, func(ip netip.Addr) bool { return reachOf(ip) > limit }):
		return nil, errPrivate
	}
	return ips, nil
}

// nextAddressDelay is how long one address of a host may stay silent before the next is tried beside it.
const nextAddressDelay = 300 * time.Millisecond

// connect dials the very addresses that it vetted: a second lookup could answer otherwise.
func (n *network) connect(ctx context.Context, address string, limit reach) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	ips, err := n.resolve(ctx, host, limit)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	connected, failed := make(chan net.Conn), make(chan error, len(ips))
	var errs []error
	for started := 0; len(errs) < len(ips); {
		var next <-chan time.Time
		if started < len(ips) {
			go n.attempt(ctx, net.JoinHostPort(ips[started].Unmap().String(), port), connected, failed)
			started++
			next = time.After(nextAddressDelay)
		}
		select {
		case conn := <-connected:
			return conn, nil
		case err := <-failed:
			errs = append(errs, err)
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-next:
		}
	}
	return nil, errors.Join(errs...)
}

func (n *network) attempt(ctx context.Context, address string, connected chan<- net.Conn, failed chan<- error) {
	var conn net.Conn
	err := panics.Catch(func() (err error) {
		conn, err = n.dial(ctx, "tcp", address)
		return err
	})
	if err != nil {
		failed <- err
		return
	}
	select {
	case connected <- conn:
	case <-ctx.Done():
		conn.Close()
	}
}
