// Package text prepares strings for messages: it shortens them, keeps them on one line, lists them in prose, and
// finds the name that a misspelt one was meant to be. It also makes the parts of generated names and IDs (names.go).
package text

import (
	"strings"
	"unicode"
)

// Ellipsis marks the place at which a string was cut.
const Ellipsis = "..."

// Truncate keeps the first limit bytes of a longer string, without splitting a character, and adds an Ellipsis.
func Truncate(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit], "") + Ellipsis
}

// Fit is like Truncate, but the Ellipsis counts towards the limit.
func Fit(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return Truncate(s, limit-len(Ellipsis))
}

// CollapseSpace trims a string, and replaces each run of white space in it with one space.
func CollapseSpace(s string) string { return strings.Join(strings.Fields(s), " ") }

// JavaTrim is Java's String.trim, which drops control characters but no Unicode spaces.
func JavaTrim(s string) string {
	return strings.TrimFunc(s, func(r rune) bool { return r <= ' ' })
}

// Printable replaces each character that cannot be printed, such as a line break, with a space.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, s)
}

// OneLine makes a string Printable, and then collapses its spaces.
func OneLine(s string) string { return CollapseSpace(Printable(s)) }

// Sentence ends a text that may quote Flink or Kubernetes with a full stop, so that another can follow.
func Sentence(s string) string { return strings.TrimSuffix(s, ".") + "." }

// List joins items as a sentence does: "a, b and c" for the conjunction "and".
func List(items []string, conjunction string) string {
	last := len(items) - 1
	if last < 1 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:last], ", ") + " " + conjunction + " " + items[last]
}
