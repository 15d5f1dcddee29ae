package artifact

import (
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

const (
	schemeHTTP  = "http"
	schemeHTTPS = "https"
	schemeLocal = "local"
)

var (
	defaultPorts = map[string]string{schemeHTTP: "80", schemeHTTPS: "443"}
	stores       = map[string]Store{"s3": S3, "s3a": S3, "s3p": S3, "gs": GCS, "abfss": Azure}

	hostName = regexp.MustCompile(`^[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*\.?$`)
	// Some resolvers and proxies read 127.1 and 0x7f000001 as IP addresses.
	numericHost   = regexp.MustCompile(`(^|\.)([0-9]+|0x[0-9a-f]*)$`)
	containerName = regexp.MustCompile(`^[a-z0-9$-]+$`)
	// parentSegment matches every spelling that some server takes for "..", such as %2e%2e, ..%2f, ..\ and ..; as well
	// as doubly escaped ones.
	parentSegment = regexp.MustCompile(`(?i)(^|/|\\|%(25)*(2f|5c))(\.|%(25)*2e){2}($|[/\\;%\x00-\x20?#])`)
)

// origin identifies a server or a bucket. Its fields are normalized, so origins can be compared with ==.
type origin struct {
	scheme, container, host, port string
}

// address is a URL in the form in which the allow-list compares it.
type address struct {
	origin
	url   *url.URL
	store Store
	// ip is valid if the host is an IP literal.
	ip       netip.Addr
	segments []string
}

func schemeOf(uri string) string {
	scheme, _, _ := strings.Cut(uri, ":")
	return strings.ToLower(scheme)
}

func parseAddress(uri string) (address, error) {
	u, err := url.Parse(uri)
	if err != nil {
		return address{}, Errorf(NotAllowed, "is not a valid URL")
	}
	a := address{url: u, store: stores[u.Scheme], segments: segmentsOf(u)}
	a.origin = origin{scheme: u.Scheme, host: strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")}
	switch {
	case a.store != "":
		err = a.parseBucket()
	case defaultPorts[u.Scheme] != "":
		err = a.parseServer()
	default:
		err = Errorf(NotAllowed, "does not start with a scheme that Sluice fetches (http, https, s3, s3a, s3p, gs, abfss)")
	}
	return a, err
}

func (a *address) parseServer() error {
	a.port = defaultPorts[a.scheme]
	if a.url.Port() != "" {
		port, err := strconv.ParseUint(a.url.Port(), 10, 16)
		if err != nil || port == 0 {
			return Errorf(NotAllowed, "has no valid port")
		}
		a.port = strconv.FormatUint(port, 10)
	}
	if ip, err := netip.ParseAddr(a.host); err == nil {
		// A zone would choose one of Sluice's own interfaces. AllowList.admit has a better message for a link-local
		// address, so that passes here.
		if ip.Zone() != "" && classifyIP(ip) != forbidden {
			return Errorf(NotAllowed, "has an IPv6 zone in its host")
		}
		a.ip = ip.Unmap()
		a.host = a.ip.String()
	} else if !hostName.MatchString(a.url.Hostname()) || numericHost.MatchString(a.host) {
		return Errorf(NotAllowed, "has no valid host name")
	}
	return nil
}

func (a *address) parseBucket() error {
	a.scheme = string(a.store)
	if !hostName.MatchString(a.url.Host) {
		return Errorf(NotAllowed, "has no valid bucket name")
	}
	if a.store == Azure {
		a.container = a.url.User.String()
		if !containerName.MatchString(a.container) || !strings.Contains(a.host, ".dfs.") {
			return Errorf(NotAllowed, "is not of the form abfss://container@account.dfs.core.windows.net/path")
		}
	}
	// Some stores resolve ".." in a key. If the bucket is part of the URL's path, that would reach other buckets.
	if a.hasParentSegment() {
		return Errorf(NotAllowed, `has ".." in its path`)
	}
	return nil
}

// segmentsOf splits the path before it unescapes it, so that %2F does not separate segments.
func segmentsOf(u *url.URL) []string {
	path := strings.TrimSuffix(strings.TrimPrefix(u.EscapedPath(), "/"), "/")
	if path == "" {
		return nil
	}
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		segments[i], _ = url.PathUnescape(segment) // EscapedPath is always well escaped.
	}
	return segments
}

// hasParentSegment reports whether a server might resolve the path to somewhere above its first segments.
func (a address) hasParentSegment() bool { return parentSegment.MatchString(a.url.Path) }

func (a address) key() string { return strings.TrimPrefix(a.url.Path, "/") }

// root is the allow-list prefix for the whole server or bucket.
func (o origin) root() string {
	host := o.host
	switch {
	case o.container != "":
		host = o.container + "@" + host
	case o.port != "":
		host = strings.TrimSuffix(net.JoinHostPort(host, o.port), ":"+defaultPorts[o.scheme])
	}
	return o.scheme + "://" + host + "/"
}

// sharesHeadersWith reports whether headers for o may follow a redirect to next. They may if next is the same server,
// or the same host upgraded from http to https.
func (o origin) sharesHeadersWith(next origin) bool {
	fromHTTP := o == origin{scheme: schemeHTTP, host: next.host, port: "80"}
	toHTTPS := next.scheme == schemeHTTPS && next.port == "443"
	return o == next || fromHTTP && toHTTPS
}
