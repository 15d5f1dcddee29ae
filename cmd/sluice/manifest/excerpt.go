package manifest

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

const maxExcerpt = 200

var (
	keyLine = regexp.MustCompile(`^([ -]*)([\w$][\w$./-]*|"[\w$./-]+"|'[\w$./-]+'):(?:\s+(.*))?$`)
	// plainValue is one word, without the parts of an address that hold credentials.
	plainValue = regexp.MustCompile(`^(["']?[\w./:+-]+(?:@sha256:\w+)?["']?,?)(?:\s+#.*)?$`)
	// freeForm are the parts of a resource in which any key may hold a secret.
	freeForm = regexp.MustCompile(`flinkConfiguration|logConfiguration|annotations|\.args|\.env|\.command`)
	// publicKeys never hold a secret outside those parts.
	publicKeys = strings.Fields(`name namespace kind image imagePullPolicy flinkVersion mode serviceAccount
		replicas cpu memory ephemeralStorage parallelism upgradeMode state deploymentName entryClass jarURI
		claimName mountPath restartNonce`)
)

// Excerpt returns the line on which a field is written, without its comment, and with its value masked unless that
// cannot be a secret. It is empty for a line that does not start with a key, such as one of minified JSON.
func (d Document) Excerpt(field string) string {
	lines := d.source.lines()
	index := d.Line(field) - d.source.firstLine
	if index >= len(lines) {
		return ""
	}
	match := keyLine.FindSubmatch(bytes.TrimRight(lines[index], blanks))
	if match == nil {
		return ""
	}
	key := string(match[2])
	value := match[3]
	excerpt := string(match[1]) + key + ":"
	plain := plainValue.FindSubmatch(value)
	switch {
	case len(value) == 0 || value[0] == '#' || string(value) == "{":
	case plain != nil && !freeForm.MatchString(field) && slices.Contains(publicKeys, strings.Trim(key, `"'`)):
		excerpt += " " + string(plain[1])
	default:
		excerpt += " ***"
	}
	if len(excerpt) > maxExcerpt {
		return ""
	}
	return excerpt
}
