package options

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"

	"github.com/sluice-operator/sluice/internal/flink"
)

// longestKey is longer than any key of Flink's.
const longestKey = 128

// openPrefixes are followed by names that users and plugins choose.
var openPrefixes = []string{
	"containerized.", "external-resource.", "metrics.reporter.", "traces.reporter.", "events.reporter.", "flink.hadoop.",
	"security.delegation.token.provider.", "security.kerberos.token.provider.", "table.catalog-store.",
	"sql-gateway.endpoint.", "fs.s3", "fs.azure.", "fs.oss.", "fs.gs.",
}

var separators = strings.NewReplacer(".", "", "-", "", "_", "")

// letters drops letter case and separators from a key, because people get those wrong without noticing.
func letters(key string) string { return separators.Replace(strings.ToLower(key)) }

type candidate struct{ key, letters string }

// candidates are the keys of all releases, by the length of their letters.
var candidates = sync.OnceValue(func() map[int][]candidate {
	keys := map[string]*option{}
	for _, c := range catalogues() {
		maps.Copy(keys, c.options)
	}
	byLength := map[int][]candidate{}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		short := letters(key)
		byLength[len(short)] = append(byLength[len(short)], candidate{key, short})
	}
	return byLength
})

// Nearest returns the release's key of which an unknown key is probably a misspelling, or "".
func (r Release) Nearest(key string) (nearest string) {
	if len(key) > longestKey || flink.HasAnyPrefix(key, openPrefixes...) {
		return ""
	}
	// A short key that is a letter or two from one of Flink's may well be a job's own.
	written := letters(key)
	maxTypos := min(len(written)/8, 2)
	fewest := maxTypos + 1
	for length := len(written) - maxTypos; length <= len(written)+maxTypos; length++ {
		for _, c := range candidates()[length] {
			if c.letters[0] != written[0] && c.letters[length-1] != written[len(written)-1] {
				continue
			}
			if distance := levenshtein.ComputeDistance(written, c.letters); distance < fewest && r.Has(c.key) {
				nearest = c.key
				fewest = distance
			}
		}
	}
	return nearest
}
