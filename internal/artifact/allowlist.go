package artifact

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

const forbiddenKinds = "a link-local, metadata, multicast or unspecified address, which Sluice never dials"

var secretName = regexp.MustCompile(`^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$`)

// AllowList decides which addresses Sluice may fetch: public ones over http and https, and those under its entries.
type AllowList struct {
	// entries are ordered with the most specific first.
	entries []parsedEntry
	// allowUnlisted admits every address that an entry could admit.
	allowUnlisted bool
}

type parsedEntry struct {
	AllowEntry
	prefix address
}

// NewAllowList parses the entries. Its error names every one that is not valid.
func NewAllowList(entries []AllowEntry) (*AllowList, error) {
	var (
		list AllowList
		errs []error
	)
	for i, entry := range entries {
		prefix, err := parseEntry(entry)
		if err != nil {
			errs = append(errs, fmt.Errorf("artifacts.allow[%d]: %q %w", i, Redact(entry.Prefix), err))
		}
		list.entries = append(list.entries, parsedEntry{entry, prefix})
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	slices.SortStableFunc(list.entries, func(a, b parsedEntry) int {
		longerPrefixFirst := len(b.prefix.segments) - len(a.prefix.segments)
		namespacedFirst := min(len(b.Namespaces), 1) - min(len(a.Namespaces), 1)
		return cmp.Or(longerPrefixFirst, namespacedFirst)
	})
	return &list, nil
}

func parseEntry(entry AllowEntry) (address, error) {
	if strings.Contains(entry.Prefix, "*") {
		return address{}, errors.New("has a wildcard, but an entry is a plain URL prefix")
	}
	prefix, err := parseAddress(entry.Prefix)
	switch {
	case err != nil:
		return prefix, err
	case prefix.url.User != nil && prefix.store != Azure:
		return prefix, errors.New("holds credentials: put them in a Secret and set secretName")
	case strings.ContainsAny(entry.Prefix, "?#"):
		return prefix, errors.New("has a query or a fragment")
	case prefix.hasParentSegment():
		return prefix, errors.New(`has ".." in its path`)
	case prefix.ip.IsValid() && classifyIP(prefix.ip) == forbidden:
		return prefix, errors.New("is " + forbiddenKinds)
	case entry.SecretName != "" && !secretName.MatchString(entry.SecretName):
		return prefix, errors.New("has a secretName that is not the name of a Secret")
	}
	for _, namespace := range entry.Namespaces {
		if validation.IsDNS1123Label(namespace) != nil {
			return prefix, fmt.Errorf("is limited to %q, which is not the name of a namespace", namespace)
		}
	}
	return prefix, nil
}

// Check looks only at the text of an address. The outcome is NotAllowed, or else NotTried.
func (l *AllowList) Check(namespace, uri string) Result {
	if schemeOf(uri) == schemeLocal {
		return Result{}
	}
	if _, err := l.admit(namespace, uri); err != nil {
		return resultOf(err)
	}
	return Result{}
}

// target is an address that the allow-list lets a namespace try.
type target struct {
	address
	namespace string
	// entry is nil if none applies. Then only public IP addresses may be dialled.
	entry *parsedEntry
}

func (t target) secretName() string {
	if t.entry == nil {
		return ""
	}
	return t.entry.SecretName
}

func (l *AllowList) admit(namespace, uri string) (target, error) {
	a, err := parseAddress(uri)
	if err != nil {
		return target{}, err
	}
	t := target{address: a, namespace: namespace}
	if i := slices.IndexFunc(l.entries, func(e parsedEntry) bool { return e.covers(namespace, a) }); i >= 0 {
		t.entry = &l.entries[i]
	} else if l.allowUnlisted {
		root := a
		root.url = &url.URL{Host: a.url.Host}
		t.entry = &parsedEntry{AllowEntry{Prefix: a.root()}, root}
	}
	switch {
	case a.ip.IsValid() && classifyIP(a.ip) == forbidden:
		return t, Errorf(NotAllowed, "is "+forbiddenKinds)
	case t.entry != nil:
		return t, nil
	case a.store != "":
		return t, t.notListedError("is a bucket path")
	case a.ip.IsValid() && classifyIP(a.ip) == private:
		return t, t.notListedError("is a private address")
	}
	return t, nil
}

func (t target) notListedError(what string) error {
	refusal := Errorf(NotAllowed, "%s that the allow-list does not admit for this namespace", what)
	refusal.Result.AllowPrefix = t.root()
	return refusal
}

func (e parsedEntry) covers(namespace string, a address) bool {
	if e.prefix.origin != a.origin || len(e.Namespaces) > 0 && !slices.Contains(e.Namespaces, namespace) {
		return false
	}
	depth := len(e.prefix.segments)
	underPrefix := len(a.segments) >= depth && slices.Equal(a.segments[:depth], e.prefix.segments)
	return depth == 0 || underPrefix && !a.hasParentSegment()
}

// cacheScope returns the same value for namespaces that the allow-list treats alike, wherever a redirect leads. Such
// namespaces can share the result of a probe.
func (l *AllowList) cacheScope(namespace string) string {
	if slices.ContainsFunc(l.entries, func(e parsedEntry) bool { return slices.Contains(e.Namespaces, namespace) }) {
		return namespace
	}
	return ""
}
