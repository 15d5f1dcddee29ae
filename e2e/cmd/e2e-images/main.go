// Command e2e-images writes the images of the end-to-end cluster into one archive, as `docker save` would: a Flink
// image for each distribution named, a kubectl image, and the pause image.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

var (
	output  = flag.String("o", "", "the archive to write")
	rootfs  = flag.String("rootfs", "", "a tar of Debian, with Java in /opt/java")
	busybox = flag.String("busybox", "", "a static busybox")
	kubectl = flag.String("kubectl", "", "kubectl")
)

// recipe describes one image.
type recipe struct {
	tag    string
	config v1.Config
	layers []layerFunc
}

func main() {
	flag.Parse()
	if err := run(flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(flinkHomes []string) error {
	debian := tarLayer(*rootfs)
	recipes := []recipe{
		{
			tag:    "sluice.test/pause:e2e",
			config: v1.Config{Entrypoint: []string{"/busybox", "sleep", "2147483647"}},
			layers: []layerFunc{programLayer("busybox", *busybox)},
		},
		{
			tag:    "sluice.test/kubectl:e2e",
			config: v1.Config{Entrypoint: []string{"/usr/bin/kubectl"}, Env: []string{"PATH=/usr/bin"}},
			layers: []layerFunc{debian, programLayer("usr/bin/kubectl", *kubectl)},
		},
	}
	for _, home := range flinkHomes {
		flink, err := flinkRecipe(debian, home)
		if err != nil {
			return err
		}
		recipes = append(recipes, flink)
	}

	images := map[name.Tag]v1.Image{}
	for _, r := range recipes {
		tag, err := name.NewTag(r.tag)
		if err != nil {
			return err
		}
		if images[tag], err = r.build(); err != nil {
			return fmt.Errorf("%s: %w", r.tag, err)
		}
	}
	if err := os.MkdirAll(filepath.Dir(*output), 0o755); err != nil {
		return err
	}
	// Another run may be reading the old archive.
	partial := fmt.Sprintf("%s.%d", *output, os.Getpid())
	if err := tarball.MultiWriteToFile(partial, images); err != nil {
		return err
	}
	return os.Rename(partial, *output)
}

func (r recipe) build() (v1.Image, error) {
	image, err := mutate.ConfigFile(empty.Image,
		&v1.ConfigFile{OS: "linux", Architecture: runtime.GOARCH, Config: r.config, RootFS: v1.RootFS{Type: "layers"}})
	if err != nil {
		return nil, err
	}
	for _, build := range r.layers {
		layer, err := build()
		if err != nil {
			return nil, err
		}
		if image, err = mutate.AppendLayers(image, layer); err != nil {
			return nil, err
		}
	}
	return image, nil
}
