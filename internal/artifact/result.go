// Package artifact fetches jars from web servers and object stores, and checks that buckets exist.
//
// Start at Client. Admission calls Client.Probe, which reads only a jar's zip directory and manifest, and the
// reconciler calls Client.Open to download the jar. Both obey one AllowList, on every redirect and for every IP address
// that they dial. Package cloud talks to the object stores.
package artifact

// Request names a remote jar and who asks for it.
type Request struct {
	Namespace string
	URI       string
	// Headers are sent only to the URI's own host, and not to another one that it redirects to.
	Headers map[string]string
	// EntryClass, if set, is a class that the probe looks for in the jar.
	EntryClass string
}

// Outcome classifies the result of a probe or a download.
type Outcome int

// The outcomes. The zero value means that the address was not tried.
const (
	NotTried Outcome = iota
	// Found means that a zip archive or a bucket is there.
	Found
	// NotAllowed means that the allow-list forbids the address, or one that it redirects or resolves to.
	NotAllowed
	// NotFound means that there is no such object or bucket: a 404, a 410 or another final 4xx.
	NotFound
	// Denied means a 401 or a 403.
	Denied
	// Unreachable means that the name does not resolve, the connection is refused, TLS fails or redirects loop.
	Unreachable
	// NotZip means that the server answered with something that is not a zip archive.
	NotZip
	// Inconclusive means that another try may differ: the probe reached a limit, or got a 5xx, a 408 or a 429.
	Inconclusive
)

var outcomeLabels = map[Outcome]string{
	NotTried:     "not_tried",
	Found:        "found",
	NotAllowed:   "not_allowed",
	NotFound:     "not_found",
	Denied:       "denied",
	Unreachable:  "unreachable",
	NotZip:       "not_zip",
	Inconclusive: "inconclusive",
}

// String returns the outcome as a metric label.
func (o Outcome) String() string { return outcomeLabels[o] }

// Result is what a probe found out. Its texts never hold credentials, a query or a header.
type Result struct {
	Outcome Outcome
	// Cause continues a sentence that starts with the address: "answered 404".
	Cause string
	// AllowPrefix is set with NotAllowed if an allow-list entry with this prefix would admit the address.
	AllowPrefix string
	// Jar is set with Found, unless the archive's directory could not be read within the limits.
	Jar *Jar
}

// Jar is what a jar's directory and manifest say.
type Jar struct {
	// MainClass is the manifest's program-class, or else its Main-Class.
	MainClass string
	// HasEntryClass reports whether Request.EntryClass is in the jar.
	HasEntryClass bool
	// SimilarClass is a class in the jar that a missing Request.EntryClass probably meant.
	SimilarClass string
}
