package rules

import (
	"os"
	"path/filepath"
	"regexp"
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
	assert.ElementsMatch(t, operatorKeys(flink.Supported), listed["yes"])
	assert.Subset(t, listed["no"], operatorKeys(flink.StatusSnapshotsOnly))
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

func operatorKeys(support flink.Support) (keys []string) {
	for _, key := range flink.OperatorKeys {
		if key.Support == support {
			keys = append(keys, key.Key)
		}
	}
	return keys
}

func TestEverySupportedSettingHasAValueCheck(t *testing.T) {
	for _, key := range operatorKeys(flink.Supported) {
		assert.NotNil(t, valueShapes[key], "a malformed %s would silently count as the default", key)
	}
}
