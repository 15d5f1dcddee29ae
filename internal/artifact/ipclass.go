package artifact

import (
	"net/netip"
	"slices"
)

// ipClass says whether Sluice may dial an IP address. A greater class is more restricted.
type ipClass int

const (
	public ipClass = iota
	// private addresses need an entry in the allow-list.
	private
	// forbidden addresses are never dialled, and no entry can allow them.
	forbidden
)

var (
	forbiddenRanges = prefixes(
		"0.0.0.0/8", "255.255.255.255/32",
		"100.100.100.200/32",     // Alibaba Cloud metadata
		"168.63.129.16/32",       // Azure WireServer
		"192.0.0.192/32",         // Oracle Cloud metadata
		"fd00:ec2::/32",          // AWS metadata and pod identity
		"fd20:ce::254/128",       // Google Cloud metadata
		"fd00:c1::a9fe:a9fe/128", // Oracle Cloud metadata
	)
	// privateRanges adds to RFC 1918 and loopback the ranges that are not routed on the internet, and that clusters use
	// for pods and Services.
	privateRanges = prefixes(
		"100.64.0.0/10", "192.0.0.0/24", "192.0.2.0/24", "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24", "240.0.0.0/4",
		"34.118.224.0/20", // GKE's default range for Services
		"2001::/23", "2001:db8::/32",
	)
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
	// These IPv6 addresses also end in an IPv4 address, but lead to it only in some networks.
	localIPv4Carriers = prefixes("64:ff9b:1::/48", "::/96", "::ffff:0:0:0/96")
	sixToFour         = netip.MustParsePrefix("2002::/16")
)

func classifyIP(ip netip.Addr) ipClass {
	ip = ip.Unmap().WithZone("")
	b := ip.As16()
	switch {
	case ip.IsLoopback():
		return private
	case ip.IsUnspecified(), ip.IsLinkLocalUnicast(), ip.IsMulticast(), inRanges(forbiddenRanges, ip):
		return forbidden
	case nat64.Contains(ip):
		return classifyIP(netip.AddrFrom4([4]byte(b[12:])))
	case inRanges(localIPv4Carriers, ip):
		return max(private, classifyIP(netip.AddrFrom4([4]byte(b[12:]))))
	case sixToFour.Contains(ip):
		return classifyIP(netip.AddrFrom4([4]byte(b[2:6])))
	case ip.IsPrivate(), inRanges(privateRanges, ip), ip.Is6() && !globalIPv6.Contains(ip):
		return private
	}
	return public
}

func inRanges(ranges []netip.Prefix, ip netip.Addr) bool {
	return slices.ContainsFunc(ranges, func(p netip.Prefix) bool { return p.Contains(ip) })
}

func prefixes(texts ...string) []netip.Prefix {
	parsed := make([]netip.Prefix, len(texts))
	for i, text := range texts {
		parsed[i] = netip.MustParsePrefix(text)
	}
	return parsed
}
