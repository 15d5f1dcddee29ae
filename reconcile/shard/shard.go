// Package shard decides which shard works on a resource. It does no I/O. A shard is a set of replicas with a lease of
// its own. An install without shards has only the default one.
//
// The labels of a resource say which shard should have it, and status.shard says which one holds it. A shard works on a
// resource only while both name it. Begin with Decide.
package shard

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
)

// LeaseDuration is how long a leader may act after it has renewed its lease.
const LeaseDuration = 15 * time.Second

// Name names a shard.
type Name string

// Default is the shard that holds each resource until it hands that over. So an install without shards stores nothing.
const Default Name = ""

func (n Name) String() string {
	if n == Default {
		return "default"
	}
	return string(n)
}

// Lease returns the name of the shard's lease, given that of the default shard's.
func (n Name) Lease(defaultLease string) string {
	if n == Default {
		return defaultLease
	}
	return defaultLease + "-shard-" + string(n)
}

// List holds the shards of an install. The zero value has only the default shard, which selects everything.
type List struct {
	named []named
	// limit is nil if the default shard takes all that no other selects.
	limit labels.Selector
}

type named struct {
	name     Name
	selector labels.Selector
}

// Add appends a shard that is written as NAME=SELECTOR.
func (l *List) Add(entry string) error {
	name, text, _ := strings.Cut(entry, "=")
	selector, err := labels.Parse(text)
	switch {
	case len(validation.IsDNS1123Label(name)) > 0:
		return fmt.Errorf("the name %q is not a DNS label", name)
	case name == Default.String() || l.Has(Name(name)):
		return fmt.Errorf("the name %q is taken", name)
	case err != nil:
		return fmt.Errorf("%q is not a label selector such as team=payments: %w", text, err)
	case selector.Empty():
		return errors.New("it is not NAME=SELECTOR, such as a=team=a")
	}
	l.named = append(l.named, named{Name(name), selector})
	return nil
}

// LimitDefault gives the default shard a selector. An empty text selects everything.
func (l *List) LimitDefault(text string) error {
	selector, err := labels.Parse(text)
	if err == nil && !selector.Empty() {
		l.limit = selector
	}
	return err
}

// Has reports whether the install has the shard.
func (l List) Has(name Name) bool {
	return name == Default || slices.ContainsFunc(l.named, func(shard named) bool { return shard.name == name })
}

// HasNamed reports whether there is any shard besides the default one.
func (l List) HasNamed() bool { return l.named != nil }

// IsZero reports whether the default shard is to work on every resource.
func (l List) IsZero() bool { return l.named == nil && l.limit == nil }

// selecting returns the first shard that selects the labels. The default shard comes last.
func (l List) selecting(set labels.Set) (name Name, selected bool) {
	for _, shard := range l.named {
		if shard.selector.Matches(set) {
			return shard.name, true
		}
	}
	return Default, l.limit == nil || l.limit.Matches(set)
}
