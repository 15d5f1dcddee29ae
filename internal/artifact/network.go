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

// The caller turns these errors into messages, because it knows which prefix to suggest for the allow-list.
var (
	errPrivate = errors.New("private address")
	// errUnprovable means that only the proxy would know whether the host is public.
	errUnprovable = errors.New("not provably public")
)

// network sends single requests, and only to IP addresses that it has checked. Listed and unlisted requests have
// separate connection pools, so that an unlisted request cannot reuse a connection to a private address.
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
	n.unlisted = n.transport(public)
	n.listed = n.transport(private)
	n.proxied = n.transport(private)
	n.proxied.Proxy = func(r *http.Request) (*url.URL, error) { return n.proxy(r) }
	return n
}

func (n *network) transport(limit ipClass) *http.Transport {
	return &http.Transport{
		// The transport dials on a goroutine of its own, where a panic would end the process.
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
func (n *network) send(r *http.Request, limit ipClass) (*http.Response, error) {
	proxy, err := n.proxy(r)
	switch {
	case err != nil:
		return nil, Errorf(Inconclusive, "could not be tried, as Sluice's proxy setting is not valid")
	case proxy != nil:
		if err := n.checkForProxy(r, limit); err != nil {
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

// checkForProxy checks a host as far as that is possible when a proxy will resolve the name again, perhaps to another
// address. An unlisted name must resolve to public addresses here, and must use https, so that its certificate proves
// which server the proxy reached.
func (n *network) checkForProxy(r *http.Request, limit ipClass) error {
	host := r.URL.Hostname()
	_, err := n.resolve(r.Context(), host, limit)
	var dns *net.DNSError
	if errors.As(err, &dns) && limit == private {
		return nil
	}
	_, parseErr := netip.ParseAddr(host)
	unknownHere := dns != nil && dns.IsNotFound
	unlistedNameOverHTTP := err == nil && limit == public && r.URL.Scheme == schemeHTTP && parseErr != nil
	if unknownHere || unlistedNameOverHTTP {
		return errUnprovable
	}
	return err
}

// resolve returns a host's addresses, and fails if any of them is more restricted than the limit.
func (n *network) resolve(ctx context.Context, host string, limit ipClass) ([]netip.Addr, error) {
	literal, err := netip.ParseAddr(host)
	ips := []netip.Addr{literal}
	if err != nil {
		ips, err = n.lookup(ctx, "ip", host)
		if err != nil {
			return nil, err
		}
	}
	switch {
	case slices.ContainsFunc(ips, func(ip netip.Addr) bool { return classifyIP(ip) == forbidden }):
		return nil, Errorf(NotAllowed, "resolves to "+forbiddenKinds)
	case slices.ContainsFunc(ips, func(ip netip.Addr) bool { return classifyIP(ip) > limit }):
		return nil, errPrivate
	}
	return ips, nil
}

// nextAddressDelay is how long connect waits for one address of a host before it also tries the next.
const nextAddressDelay = 300 * time.Millisecond

// connect dials exactly the addresses that it has checked, because a second lookup could return others.
func (n *network) connect(ctx context.Context, address string, limit ipClass) (net.Conn, error) {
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
	connected := make(chan net.Conn)
	failed := make(chan error, len(ips))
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
