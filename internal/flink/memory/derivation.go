package memory

import (
	"cmp"
	"fmt"

	"github.com/sluice-operator/sluice/internal/text"
)

// misfit says which way a total is wrong.
type misfit int

const (
	notAboutSize misfit = iota
	tooSmall
	tooLarge
)

// derivation is one run of the model. It keeps the first fault, where Flink
// throws; the steps after it run on harmless values. Like Flink, it reads a
// setting only when it needs it, so a bad value that is never used passes.
type derivation struct {
	settings Settings
	// total is the key that the parts are carved from or add up to.
	total  string
	fault  *Fault
	misfit misfit
}

// part is a named piece of memory.
type part struct {
	name string
	size Size
}

// share describes a part that is a fraction of a total, kept within bounds.
type share struct {
	name                        string
	minKey, maxKey, fractionKey string
	min, max                    Size
	fraction                    float64
}

func (d *derivation) fail(key string, how misfit, format string, args ...any) {
	if d.fault == nil {
		d.fault, d.misfit = &Fault{Key: key, Cause: fmt.Sprintf(format, args...)}, how
	}
}

func (d *derivation) has(key string) bool { return has(d.settings, key) }

func (d *derivation) size(key string, fallback Size) Size {
	text, set := d.settings.Get(key)
	if !set {
		return fallback
	}
	size, err := ParseSize(text)
	if err != nil {
		d.fail(key, notAboutSize, "%v", err)
	}
	return size
}

func (d *derivation) fraction(key string, fallback float64) float64 {
	text, set := d.settings.Get(key)
	if !set {
		return fallback
	}
	fraction, valid := parseFraction(text)
	if !valid {
		d.fail(key, notAboutSize, "is not a fraction: a number that is at least 0 and less than 1")
	}
	return fraction
}

// configured replaces the defaults of a share with what the settings say.
func (d *derivation) configured(s share) share {
	s.min, s.max = d.size(s.minKey, s.min), d.size(s.maxKey, s.max)
	s.fraction = d.fraction(s.fractionKey, s.fraction)
	switch {
	case s.min <= s.max:
	case d.has(s.minKey):
		d.fail(s.minKey, notAboutSize, "is above %s (%s)", s.maxKey, s.max)
	default:
		d.fail(s.maxKey, notAboutSize, "is below %s (%s)", s.minKey, s.min)
	}
	return s
}

// within sizes a share of a total that includes it.
func (d *derivation) within(total Size, s share) part {
	s = d.configured(s)
	return part{s.name, min(max(d.times(total, s.fraction), s.min), s.max)}
}

// onTopOf sizes a share of the total that it makes up together with rest.
func (d *derivation) onTopOf(rest Size, s share) part {
	s = d.configured(s)
	return part{s.name, min(max(d.times(rest, s.fraction/(1-s.fraction)), s.min), s.max)}
}

// fill checks that what the other parts leave of a total suits a share.
func (d *derivation) fill(total Size, s share, others ...part) {
	s = d.configured(s)
	switch left := d.remainder(total, s.name, others...); {
	case left < s.min:
		d.fail(d.total, tooSmall, "leaves %s for %s after %s, less than %s (%s)",
			left.rounded(), s.name, list(others), s.minKey, s.min)
	case left > s.max:
		d.fail(d.total, tooLarge, "leaves %s for %s after %s, more than %s (%s)",
			left.rounded(), s.name, list(others), s.maxKey, s.max)
	}
}

// remainder is what the parts leave of a total for the named purpose.
func (d *derivation) remainder(total Size, purpose string, parts ...part) Size {
	used := d.sum(parts...)
	if used > total {
		d.fail(d.total, tooSmall, "leaves no room for %s after %s", purpose, list(parts))
		return 0
	}
	return total - used
}

func (d *derivation) sum(parts ...part) Size {
	var total Size
	for _, p := range parts {
		if p.size > unlimited-total {
			d.overflow()
			return 0
		}
		total += p.size
	}
	return total
}

func (d *derivation) times(size Size, factor float64) Size {
	product, fits := size.times(factor)
	if !fits {
		d.overflow()
	}
	return product
}

func (d *derivation) overflow() {
	d.fail(d.total, notAboutSize, "adds up, with the other memory settings, to more bytes than a 64-bit number holds")
}

// list names the parts that take up room.
func list(parts []part) string {
	var names []string
	for _, p := range parts {
		if p.size > 0 {
			names = append(names, p.size.rounded()+" of "+p.name)
		}
	}
	return cmp.Or(text.List(names, "and"), "the other parts")
}

// exactly checks a total whose parts are all fixed.
func (d *derivation) exactly(total Size, parts ...part) {
	switch used := d.sum(parts...); {
	case total < used:
		d.fail(d.total, tooSmall, "is less than the sum of %s", list(parts))
	case total > used:
		d.fail(d.total, tooLarge, "is more than the sum of %s", list(parts))
	}
}
