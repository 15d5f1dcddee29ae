package artifact

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const forbiddenKinds = "a link-local, metadata, multicast or unspecified address, which Sluice never dials"

var (
	namespaceName = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`)
	secretName    = regexp.MustCompile(`^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$`)
)

// AllowList is the allow-list: http and https to public addresses, and its entries.
type AllowList struct {
	// grants are ordered with the most specific first.
	grants []grant
	// open treats every address that could be listed as listed.
	open bool
}

type grant struct {
	AllowEntry
	prefix address
}

// NewAllowList reports every entry that is not valid.
func NewAllowList(entries []AllowEntry) (*AllowList, error) {
	var (
		policy AllowList
		errs   []error
	)
	for i, entry := range entries {
		prefix, err := parseEntry(entry)
		if err != nil {
			errs = append(errs, fmt.Errorf("artifacts.allow[%d]: %q %w", i, Redact(entry.Prefix), err))
		}
		policy.grants = append(policy.grants, grant{entry, prefix})
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	slices.SortStableFunc(policy.grants, func(a, b grant) int {
		return cmp.Or(len(b.prefix.segments)-len(a.prefix.segments), min(len(b.Namespaces), 1)-min(len(a.Namespaces), 1))
	})
	return &policy, nil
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
	case prefix.climbs():
		return prefix, errors.New(`has ".." in its path`)
	case prefix.ip.IsValid() && reachOf(prefix.ip) == forbidden:
		return prefix, errors.New("is " + forbiddenKinds)
	case entry.SecretName != "" && !secretName.MatchString(entry.SecretName):
		return prefix, errors.New("has a secretName that is not the name of a Secret")
	}
	for _, namespace := range entry.Namespaces {
		if !namespaceName.MatchString(namespace) {
			return prefix, fmt.Errorf("is limited to %q, which is not the name of a namespace", namespace)
		}
	}
	return prefix, nil
}

// Check judges an address by its text alone. The outcome is NotAllowed, or else NotTried.
func (p *AllowList) Check(namespace, uri string) Result {
	if schemeOf(uri) == schemeLocal {
		return Result{}
	}
	if _, err := p.admit(namespace, uri); err != nil {
		return resultOf(err)
	}
	return Result{}
}

// target is an address that the policy lets a namespace try.
type target struct {
	address
	namespace string
	// grant is nil if no entry applies, so that only public IP addresses may be dialled.
	grant *grant
}

func (t target) secretName() string {
	if t.grant == nil {
		return ""
	}
	return t.grant.SecretName
}

func (p *AllowList) admit(namespace, uri string) (target, error) {
	a, err := parseAddress(uri)
	if err != nil {
		return target{}, err
	}
	t := target{address: a, namespace: namespace}
	if i := slices.IndexFunc(p.grants, func(g grant) bool { return g.covers(namespace, a) }); i >= 0 {
		t.grant = &p.grants[i]
	} else if p.open {
		root := a
		root.url = &url.URL{Host: a.url.Host}
		t.grant = &grant{AllowEntry{Prefix: a.root()}, root}
	}
	switch {
	case a.ip.IsValid() && reachOf(a.ip) == forbidden:
		return t, fail(NotAllowed, "is "+forbiddenKinds)
	case t.grant != nil:
		return t, nil
	case a.store != "":
		return t, t.unlisted("is a bucket path")
	case a.ip.IsValid() && reachOf(a.ip) == private:
		return t, t.unlisted("is a private address")
	}
	return t, nil
}

func (t target) unlisted(what string) error {
	refusal := fail(NotAllowed, "%s that the allow-list does not admit for this namespace", what)
	refusal.Result.AllowPrefix = t.root()
	return refusal
}

func (g grant) covers(namespace string, a address) bool {
	if g.prefix.origin != a.origin || len(g.Namespaces) > 0 && !slices.Contains(g.Namespaces, namespace) {
		return false
	}
	depth := len(g.prefix.segments)
	return depth == 0 || len(a.segments) >= depth && slices.Equal(a.segments[:depth], g.prefix.segments) && !a.climbs()
}

// audience is the same for namespaces that the policy treats alike, wherever a redirect may lead.
func (p *AllowList) audience(namespace string) string {
	if slices.ContainsFunc(p.grants, func(g grant) bool { return slices.Contains(g.Namespaces, namespace) }) {
		return namespace
	}
	return ""
}
