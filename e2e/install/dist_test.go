// Package install tests Sluice as it reaches a user: packaged, installed, upgraded and removed.
package install

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/e2e/harness"
)

const module = "github.com/sluice-operator/sluice"

var makeDist = sync.OnceValue(func() harness.Result {
	return harness.Run(exec.Command("make", "-C", harness.Root(), "dist", "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH))
})

// leaveCheckout moves the test to a folder that has testdata and nothing else of the checkout.
func leaveCheckout(t *testing.T) {
	t.Helper()
	outside := t.TempDir()
	require.NoError(t, os.CopyFS(outside, os.DirFS(filepath.Join(harness.Root(), "e2e", "install", "testdata"))))
	t.Chdir(outside)
}

// download copies the file of `make dist` that matches the pattern to the working directory.
func download(t *testing.T, pattern string) string {
	t.Helper()
	require.NoError(t, makeDist().Err)
	checksums, err := os.ReadFile(filepath.Join(harness.Root(), "dist", "checksums.txt"))
	require.NoError(t, err)
	for line := range strings.Lines(string(checksums)) {
		sum, name, _ := strings.Cut(strings.TrimSpace(line), "  ")
		if matches, _ := filepath.Match(pattern, name); matches {
			data, err := os.ReadFile(filepath.Join(harness.Root(), "dist", name))
			require.NoError(t, err)
			require.Equal(t, sum, fmt.Sprintf("%x", sha256.Sum256(data)), name)
			require.NoError(t, os.WriteFile(name, data, 0o755))
			return "./" + name
		}
	}
	require.FailNow(t, "dist/checksums.txt lists no "+pattern)
	return ""
}

func requireChecks(t *testing.T, sluice string) {
	t.Helper()
	require.NoError(t, harness.Run(exec.Command(sluice, "check", "good.yaml")).Err)
	bad := exec.Command(sluice, "check", "bad.yaml")
	result := harness.Run(bad)
	require.Equal(t, 1, bad.ProcessState.ExitCode(), result.Err)
	require.Contains(t, result.Stdout, "storageDir")
}

func TestTheReleasedBinaryChecks(t *testing.T) {
	leaveCheckout(t)
	requireChecks(t, download(t, "sluice-"+runtime.GOOS+"-"+runtime.GOARCH))
}

func TestTheKrewManifestLeadsToAPluginThatRuns(t *testing.T) {
	leaveCheckout(t)
	archive := download(t, "kubectl-sluice-"+runtime.GOOS+"-"+runtime.GOARCH+".tar.gz")
	content, err := os.ReadFile(archive)
	require.NoError(t, err)
	manifest, err := os.ReadFile(download(t, "sluice.yaml"))
	require.NoError(t, err)
	require.Regexp(t, fmt.Sprintf(`uri: "%s"\s+sha256: "%x"`, filepath.Base(archive), sha256.Sum256(content)), string(manifest))

	require.NoError(t, harness.Run(exec.Command("tar", "-xzf", archive)).Err)
	require.Contains(t, harness.Run(exec.Command("./kubectl-sluice", "--help")).Stdout, "restore-points")
}

// Go fetches the last commit, so this does not see changes that are not committed.
func TestGoInstallGivesABinaryThatChecks(t *testing.T) {
	leaveCheckout(t)
	output := func(args ...string) string {
		result := harness.Run(exec.Command(args[0], args[1:]...))
		require.NoError(t, result.Err)
		return strings.TrimSpace(result.Stdout)
	}
	// Go looks for a commit on the branches, and a CI checkout may have none.
	repository := filepath.Join(t.TempDir(), "sluice.git")
	output("git", "init", "--bare", "--initial-branch=main", repository)
	output("git", "-C", repository, "fetch", "--update-shallow", harness.Root(), "HEAD:main")
	commit := output("git", "-C", repository, "rev-parse", "main")

	bin := t.TempDir()
	fileURL := func(path string) string { return (&url.URL{Scheme: "file", Path: path}).String() }
	install := exec.Command("go", "install", module+"/cmd/sluice@"+commit)
	install.Env = append(os.Environ(),
		"GOBIN="+bin,
		// The module comes from git, and its dependencies from what is already downloaded.
		"GOPRIVATE="+module, "GONOPROXY="+module, "GOSUMDB=off",
		"GOPROXY="+fileURL(filepath.Join(output("go", "env", "GOMODCACHE"), "cache", "download")),
		"GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url."+fileURL(repository)+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module,
	)
	require.NoError(t, harness.Run(install).Err)
	requireChecks(t, filepath.Join(bin, "sluice"))
}
