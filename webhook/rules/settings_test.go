package rules

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/internal/flink"
)

// matches returns the groups of each match in a file of the repository.
func matches(t *testing.T, file, pattern string) [][]string {
	text, err := os.ReadFile(filepath.Join("../..", file))
	require.NoError(t, err)
	return regexp.MustCompile(pattern).FindAllStringSubmatch(string(text), -1)
}

func TestTheSettingsPageAgreesWithAdmission(t *testing.T) {
	listed := map[string][]string{}
	for _, row := range matches(t, "docs/settings.md", "(?m)^\\| `(.+?)` \\| (yes|no) \\|") {
		listed[row[2]] = append(listed[row[2]], flink.OperatorPrefix+row[1])
	}
	assert.ElementsMatch(t, actedOn, listed["yes"])
	assert.Subset(t, listed["no"], statusTracked)
}

func TestTheSettingsPageHasEveryLabelAndAnnotation(t *testing.T) {
	var defined, listed []string
	for _, name := range matches(t, "api/v1beta1/metadata.go", `"(sluice\.dev/.+)"`) {
		defined = append(defined, name[1])
	}
	for _, row := range matches(t, "docs/settings.md", "(?m)^\\| `(sluice\\.dev/.+?)` \\|") {
		listed = append(listed, row[1])
	}
	require.NotEmpty(t, defined)
	assert.ElementsMatch(t, defined, listed)
}

func TestActedOnIsWhatTheReconcilerReads(t *testing.T) {
	keys := map[string]string{}
	for _, constant := range matches(t, "internal/flink/keys.go", `(Key\w+) += OperatorPrefix \+ "(.+)"`) {
		keys[constant[1]] = flink.OperatorPrefix + constant[2]
	}
	read := []string{flink.KeyMergeByName, flink.KeyDownloadHeaders, flink.KeyHeaderHosts} // By way of the effective view.
	require.NoError(t, fs.WalkDir(os.DirFS("../.."), "reconcile", func(file string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(file, ".go") && !strings.HasSuffix(file, "_test.go") {
			for _, use := range matches(t, file, `flink\.(Key\w+)`) {
				if key := keys[use[1]]; key != "" && !slices.Contains(read, key) {
					read = append(read, key)
				}
			}
		}
		return err
	}))
	assert.ElementsMatch(t, read, actedOn)
	for _, key := range actedOn {
		assert.Contains(t, valueShapes, key, "a malformed value would silently count as the default")
	}
}
