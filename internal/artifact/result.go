// Package artifact reaches jars and buckets: one allow-list and one client, for the probe and for the download.
package artifact

// Request names a remote jar and who asks for it.
type Request struct {
	Namespace string
	URI       string
	// Headers go to the URI's own host only.
	Headers map[string]string
	// EntryClass is looked for in the jar, if set.
	EntryClass string
}

// Outcome is what came of trying an address.
type Outcome int

// The outcomes. The zero value means that the address was not tried.
const (
	NotTried Outcome = iota
	// Found: a zip archive, or a bucket, is there.
	Found
	// NotAllowed: the allow-list forbids the address, or one that it redirects or resolves to.
	NotAllowed
	// NotFound: 404, 410 or another final 4xx; no such object or bucket.
	NotFound
	// Denied: 401 or 403.
	Denied
	// Unreachable: the name does not resolve, the connection is refused, TLS fails, or redirects never end.
	Unreachable
	// NotZip: something answered that is no zip archive.
	NotZip
	// Inconclusive: no verdict within the budget, a 5xx, or a 408 or 429.
	Inconclusive
)

// Result is what a probe learnt. No text in it holds credentials, a query or a header.
type Result struct {
	Outcome Outcome
	// Cause continues a sentence that starts with the address: "answered 404".
	Cause string
	// AllowPrefix, with NotAllowed, is the allow-list entry that would admit the address. It is empty if none can.
	AllowPrefix string
	// Jar, with Found, is nil if the archive's directory could not be read within the budget.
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
