package main

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func staticBinary(t *testing.T) string {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte("package main\nfunc main() {}\n"), 0o600))
	command := exec.CommandContext(t.Context(), "go", "build", "-o", "program", "main.go")
	command.Dir = dir
	command.Env = append(os.Environ(), "GOOS=linux", "CGO_ENABLED=0")
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return filepath.Join(dir, "program")
}

func read(t *testing.T, path string) []byte {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return content
}

func TestSavedImage(t *testing.T) {
	binary := staticBinary(t)
	output := filepath.Join(t.TempDir(), "image.tar")
	tag, err := name.NewTag("localhost/sluice:1.2.3")
	require.NoError(t, err)
	require.NoError(t, save(tag, "1.2.3", binary, output))
	first := read(t, output)
	require.NoError(t, save(tag, "1.2.3", binary, output))
	assert.True(t, bytes.Equal(first, read(t, output)), "the same binary gives the same archive")

	manifest, err := tarball.LoadManifest(func() (io.ReadCloser, error) { return os.Open(output) })
	require.NoError(t, err)
	assert.Equal(t, []string{"localhost/sluice:1.2.3"}, manifest[0].RepoTags)
	image, err := tarball.ImageFromPath(output, &tag)
	require.NoError(t, err)
	require.NoError(t, validate.Image(image))
	config, err := image.ConfigFile()
	require.NoError(t, err)
	assert.Equal(t, "9999:9999", config.Config.User)
	assert.Equal(t, []string{"/sluice"}, config.Config.Entrypoint)

	contents := mutate.Extract(image)
	defer contents.Close()
	files := map[string][]byte{}
	for archive := tar.NewReader(contents); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		require.NoError(t, err)
		if header.Typeflag == tar.TypeReg {
			files[header.Name], err = io.ReadAll(archive)
			require.NoError(t, err)
		}
	}
	assert.Len(t, files, 2)
	assert.True(t, bytes.Equal(read(t, binary), files["sluice"]))
	assert.Greater(t, bytes.Count(files["etc/ssl/certs/ca-certificates.crt"], []byte("BEGIN CERTIFICATE")), 80)
}

func TestPushedImageIsFoundByPlatform(t *testing.T) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	tag, err := name.NewTag(server.Listener.Addr().String() + "/sluice:1.2.3")
	require.NoError(t, err)
	require.NoError(t, push(tag, "1.2.3", []string{staticBinary(t)}))

	image, err := remote.Image(tag, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: runtime.GOARCH}))
	require.NoError(t, err)
	require.NoError(t, validate.Image(image))
}

func TestOnlyGoBinariesArePacked(t *testing.T) {
	_, _, err := build("main.go", "1.2.3")
	require.ErrorContains(t, err, "main.go")
}
