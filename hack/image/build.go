package main

import (
	"archive/tar"
	"bytes"
	"debug/buildinfo"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"testing/fstest"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// build makes the image of one binary. It holds no timestamp, so the same binary gives the same digest.
func build(binary, version string) (v1.Image, *v1.Platform, error) {
	platform, err := platformOf(binary)
	if err != nil {
		return nil, nil, err
	}
	program, err := os.ReadFile(binary)
	if err != nil {
		return nil, nil, err
	}
	contents, err := layer(fstest.MapFS{
		"etc":                               {Mode: fs.ModeDir | 0o755},
		"etc/ssl":                           {Mode: fs.ModeDir | 0o755},
		"etc/ssl/certs":                     {Mode: fs.ModeDir | 0o755},
		"etc/ssl/certs/ca-certificates.crt": {Mode: 0o644, Data: publicRoots()},
		"sluice":                            {Mode: 0o755, Data: program},
		"tmp":                               {Mode: fs.ModeDir | fs.ModeSticky | 0o777},
	})
	if err != nil {
		return nil, nil, err
	}
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS:           platform.OS,
		Architecture: platform.Architecture,
		RootFS:       v1.RootFS{Type: "layers"},
		Config: v1.Config{
			Entrypoint: []string{"/sluice"},
			// A number, for the kubelet to check runAsNonRoot against.
			User: "9999:9999",
			Labels: map[string]string{
				"org.opencontainers.image.title":    "sluice",
				"org.opencontainers.image.version":  version,
				"org.opencontainers.image.licenses": "Apache-2.0",
			},
		},
	})
	if err != nil {
		return nil, nil, err
	}
	image, err = mutate.AppendLayers(image, contents)
	return image, platform, err
}

// platformOf refuses a binary that could not start in an image without a C library.
func platformOf(binary string) (*v1.Platform, error) {
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		return nil, err
	}
	settings := map[string]string{}
	for _, setting := range info.Settings {
		settings[setting.Key] = setting.Value
	}
	if settings["GOOS"] != "linux" || settings["CGO_ENABLED"] != "0" {
		return nil, fmt.Errorf("%s must be built with GOOS=linux and CGO_ENABLED=0", binary)
	}
	return &v1.Platform{OS: "linux", Architecture: settings["GOARCH"]}, nil
}

// publicRoots are Mozilla's, pinned in go.mod. The build machine's own may hold private CAs.
func publicRoots() []byte {
	var roots []byte
	for root := range bundle.Roots() {
		// PEM cannot say that a root is distrusted after a date.
		if root.Constraint == nil {
			roots = append(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return roots
}

func layer(files fs.FS) (v1.Layer, error) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	if err := errors.Join(writer.AddFS(files), writer.Close()); err != nil {
		return nil, err
	}
	return tarball.LayerFromOpener(func() (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(archive.Bytes())), nil
	}, tarball.WithCompressedCaching)
}
