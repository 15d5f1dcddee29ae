package webhook_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	caseHeader = regexp.MustCompile(`(?m)^# (expect|mentions): (.+)$`)
	remoteHost = regexp.MustCompile(`https?://[^/\s]+`)
)

// TestSharedCases applies manifests that state their expected result in comments. Every web address in them is pointed
// at the jar server, and no bucket is on the allow-list, so nothing that they name is contacted.
func TestSharedCases(t *testing.T) {
	root := os.Getenv("SLUICE_SHARED")
	if root == "" {
		t.Skip("SKIPPED: SLUICE_SHARED does not name a folder with cases/")
	}
	files := must(filepath.Glob(filepath.Join(root, "cases", "*.yaml")))
	require.NotEmpty(t, files)
	w := newTenant(t)
	for _, file := range files {
		w.run(filepath.Base(file), func(w tenant) {
			text := remoteHost.ReplaceAllString(string(must(os.ReadFile(file))), w.jars.URL)
			result, said := w.createAll(text)
			for _, header := range caseHeader.FindAllStringSubmatch(text, -1) {
				switch {
				case header[1] == "mentions":
					assert.Contains(w, strings.ToLower(said), strings.ToLower(header[2]))
				case filepath.Base(file) == "session-job-target-not-in-input.yaml":
					assert.Equal(w, "refuse", result, "unlike `sluice check`, admission knows that the cluster is absent")
				default:
					assert.Equal(w, header[2], result, said)
				}
			}
		})
	}
}

// createAll creates the claims of a file first, as Helm would.
func (w tenant) createAll(file string) (result, said string) {
	result = "accept"
	for _, object := range objectsIn(file, w.namespace) {
		got := w.create(object)
		said += got.text()
		if got.err != nil {
			return "refuse", said
		}
		if len(got.warnings) > 0 {
			result = "warn"
		}
	}
	return result, said
}
