//go:build flink

package options

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func java(t *testing.T, args ...string) string {
	var stderr strings.Builder
	command := exec.CommandContext(t.Context(), "java", append([]string{"-XX:TieredStopAtLevel=1"}, args...)...)
	command.Dir = "../../../hack/flinkoptions"
	command.Stderr = &stderr
	out, err := command.Output()
	require.NoError(t, err, stderr.String())
	return string(out)
}

func TestAgreesWithTheDistributions(t *testing.T) {
	homes := filepath.SplitList(os.Getenv("SLUICE_FLINK_HOMES"))
	require.NotEmpty(t, homes, "set SLUICE_FLINK_HOMES to a path list of Flink distributions")
	for _, home := range homes {
		jars, _ := filepath.Glob(filepath.Join(home, "lib", "flink-dist-*.jar"))
		require.Len(t, jars, 1, home)
		version := regexp.MustCompile(`\d+\.\d+`).FindString(filepath.Base(jars[0]))
		t.Run(version, func(t *testing.T) {
			committed, err := data.ReadFile("data/" + version + ".txt")
			require.NoError(t, err)
			assert.Equal(t, java(t, "Options.java", home), string(committed), "run make flink-options")

			const neverRead = "historyserver.web.port"
			keys := slices.DeleteFunc(slices.Clone(alwaysRead), func(key string) bool {
				return parse(string(committed))[key] == nil
			})
			fatal := java(t, append([]string{
				"-Dlog4j2.level=OFF", "-cp", filepath.Join(home, "lib", "*"), "Fatal.java", neverRead,
			}, keys...)...)
			assert.Equal(t, keys, strings.Fields(fatal))
		})
	}
}
