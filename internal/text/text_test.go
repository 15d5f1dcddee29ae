package text_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sluice-operator/sluice/internal/text"
)

func TestTruncateAndFit(t *testing.T) {
	for _, test := range []struct{ name, in, truncated, fitted string }{
		{"at the limit", "abcdef", "abcdef", "abcdef"},
		{"past the limit", "abcdefg", "abcdef...", "abc..."},
		{"a character at the cut", "abéxéz", "abéx...", "ab..."},
	} {
		assert.Equal(t, test.truncated, text.Truncate(test.in, 6), test.name)
		assert.Equal(t, test.fitted, text.Fit(test.in, 6), test.name)
	}
}

func TestSpacesAndControlCharacters(t *testing.T) {
	const in = " a\r\n\tb\x1bc "
	assert.Equal(t, "a b\x1bc", text.CollapseSpace(in))
	assert.Equal(t, " a   b c ", text.Printable(in))
	assert.Equal(t, "a b c", text.OneLine(in))
}

func TestList(t *testing.T) {
	assert.Empty(t, text.List(nil, "and"))
	assert.Equal(t, "a", text.List([]string{"a"}, "and"))
	assert.Equal(t, "a or b", text.List([]string{"a", "b"}, "or"))
	assert.Equal(t, "a, b and c", text.List([]string{"a", "b", "c"}, "and"))
}

func TestWithin(t *testing.T) {
	assert.True(t, text.Within(0, "Shared", "shared"))
	assert.True(t, text.Within(1, "shard", "shared"))
	assert.False(t, text.Within(1, "shad", "shared"))
	assert.False(t, text.Within(1, strings.Repeat("a", 300), strings.Repeat("a", 400)), "the lengths count past the cut")
}

func TestNearest(t *testing.T) {
	isNear := func(written, name string) bool { return text.Within(2, written, name) }
	names := []string{"shares", "shared", "sharp"}
	assert.Equal(t, "shared", text.Nearest("shard", names, isNear), "the first of the nearest")
	assert.Empty(t, text.Nearest("orders", names, isNear))
}
