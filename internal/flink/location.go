package flink

import (
	"net/url"
	"path"
	"strings"
)

// Location is an address as Flink's Path splits it: nothing is escaped, and a query is part of the path.
type Location struct {
	// Scheme is in lower case, and empty for a bare path.
	Scheme    string
	Authority string
	Path      string
}

// ParseLocation splits an address.
func ParseLocation(address string) Location {
	location := Location{Path: strings.TrimSpace(address)}
	if scheme, rest, found := strings.Cut(location.Path, ":"); found && !strings.Contains(scheme, "/") {
		location.Scheme = strings.ToLower(scheme)
		location.Path = rest
	}
	if rest, found := strings.CutPrefix(location.Path, "//"); found {
		location.Authority, _, _ = strings.Cut(rest, "/")
		location.Path = rest[len(location.Authority):]
	}
	return location
}

// Directory returns the directory that an address names. An address without a scheme uses fs.default-scheme.
func (c Config) Directory(address string) Location {
	location := ParseLocation(address)
	if location.Scheme == "" {
		fallback := ParseLocation(c.Text(KeyDefaultScheme))
		location.Scheme = fallback.Scheme
		if location.Authority == "" {
			location.Authority = fallback.Authority
		}
	}
	return location
}

// File returns the file that the address of a jar names. Flink reads that address as a URI, with escapes.
func (l Location) File() string {
	if file, err := url.PathUnescape(l.Path); err == nil {
		return file
	}
	return l.Path
}

// OnDisk reports whether the location is a path on the disk of whoever reads it.
func (l Location) OnDisk() bool { return l.Scheme == "" || l.Scheme == "file" }

// InImage reports whether the location is a local:// path inside the Flink pods.
func (l Location) InImage() bool { return l.Scheme == "local" }

// OverHTTP reports whether the location is on a web server.
func (l Location) OverHTTP() bool { return l.Scheme == "http" || l.Scheme == "https" }

var pluginsByScheme = map[string][]string{
	"s3":    {"flink-s3-fs-hadoop", "flink-s3-fs-presto", "flink-s3-fs-native"},
	"s3a":   {"flink-s3-fs-hadoop", "flink-s3-fs-native"},
	"s3p":   {"flink-s3-fs-presto"},
	"gs":    {"flink-gs-fs-hadoop"},
	"abfs":  {"flink-azure-fs-hadoop"},
	"abfss": {"flink-azure-fs-hadoop"},
	"wasb":  {"flink-azure-fs-hadoop"},
	"wasbs": {"flink-azure-fs-hadoop"},
	"oss":   {"flink-oss-fs-hadoop"},
}

// Plugins returns the built-in plugins, any one of which serves the location's scheme.
func (l Location) Plugins() []string { return pluginsByScheme[l.Scheme] }

// SamePath reports whether two addresses may name the same savepoint or directory. It ignores the scheme, because s3,
// s3a and s3p reach the same files.
func SamePath(a, b string) bool {
	normalize := func(address string) string {
		location := ParseLocation(WithoutUserInfo(address))
		return location.Authority + strings.TrimSuffix(path.Clean("/"+location.Path), "/_metadata")
	}
	return a != "" && b != "" && normalize(a) == normalize(b)
}

// IsCheckpointOf reports whether an address lies where Flink writes the checkpoints of that job by default.
func IsCheckpointOf(address, jobID string) bool { return strings.Contains(address, "/"+jobID+"/chk-") }
