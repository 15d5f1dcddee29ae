package artifact

import (
	"net/url"
	"regexp"
	"strings"
)

var (
	schemePrefix = regexp.MustCompile(`^\s*[A-Za-z][A-Za-z0-9+.-]*:/+`)
	// In container@account, what looks like a user is part of the address.
	azureContainer = regexp.MustCompile(`^(?i:abfss?|wasbs?)://[a-z0-9$-]+@[^@/:]*(/|$)`)
)

// Redact drops the userinfo, query and fragment of an address, whether or not it parses.
func Redact(uri string) string {
	scheme := schemePrefix.FindString(uri)
	rest := uri[len(scheme):]
	end := len(rest)
	if i := strings.IndexAny(rest, "?#"); i >= 0 {
		end = i
	}
	if azureContainer.MatchString(scheme + rest[:end]) {
		return scheme + rest[:end]
	}
	// A password may hold an unescaped /, ? or #. So unless the address is unambiguous, drop all before the last @.
	suspect := rest
	if authority, _, _ := strings.Cut(rest[:end], "/"); scheme != "" && endsUserinfo(authority, uri) {
		suspect = authority
	}
	at := strings.LastIndex(suspect, "@")
	if at > end {
		return scheme
	}
	return scheme + rest[at+1:end]
}

// endsUserinfo reports whether it is certain that no @ after the authority ends a password. If the authority has a
// colon, a later @ may do so even in a valid URL, as in user:123/rest@host and user:a@b?rest@host.
func endsUserinfo(authority, uri string) bool {
	_, err := url.Parse(uri)
	return err == nil && !strings.Contains(authority, ":")
}
