package text

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxCompared limits the bytes that Distance reads of each string, because the comparison takes quadratic time.
const maxCompared = 200

// Distance counts the characters that must be added, removed or replaced to turn one name into the other. It ignores
// letter case.
func Distance(a, b string) int {
	a = strings.ToLower(Truncate(a, maxCompared))
	b = strings.ToLower(Truncate(b, maxCompared))
	return levenshtein.ComputeDistance(a, b)
}

// Within reports whether the Distance between two names is at most the number of edits.
func Within(edits int, a, b string) bool {
	return max(len(a)-len(b), len(b)-len(a)) <= edits && Distance(a, b) <= edits
}

// Nearest returns the name with the smallest Distance from the written one, among the names that isNear accepts.
// It returns the first of equally near names, and "" if isNear accepts none.
func Nearest(written string, names []string, isNear func(written, name string) bool) string {
	nearest := ""
	for _, name := range names {
		if isNear(written, name) && (nearest == "" || Distance(written, name) < Distance(written, nearest)) {
			nearest = name
		}
	}
	return nearest
}
