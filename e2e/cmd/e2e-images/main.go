// Command e2e-images writes the images of the end-to-end cluster into one archive, as `docker save` would: a Flink
// image for each distribution named, a kubectl image, and the pause image.
package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

var (
	output  = flag.String("o", "", "the archive to write")
	rootfs  = flag.String("rootfs", "", "a tar of Debian, with Java in /opt/java")
	busybox = flag.String("busybox", "", "a static busybox")
	kubectl = flag.String("kubectl", "", "kubectl")
)

func main() {
	flag.Parse()
	debian := layerOf(must(os.ReadFile(*rootfs)))
	pauseConfig := v1.Config{Entrypoint: []string{"/busybox", "sleep", "2147483647"}}
	kubectlConfig := v1.Config{Entrypoint: []string{"/usr/bin/kubectl"}, Env: []string{"PATH=/usr/bin"}}
	images := map[name.Reference]v1.Image{
		name.MustParseReference("sluice.test/pause:e2e"): newImage(pauseConfig, programLayer("busybox", *busybox)),
		name.MustParseReference("sluice.test/kubectl:e2e"): newImage(kubectlConfig,
			debian, programLayer("usr/bin/kubectl", *kubectl)),
	}
	for _, home := range flag.Args() {
		tag := flinkTag(home)
		images[tag] = flinkImage(debian, home)
	}

	utilruntime.Must(os.MkdirAll(filepath.Dir(*output), 0o755))
	// Another run may be reading the old archive.
	partial := fmt.Sprintf("%s.%d", *output, os.Getpid())
	utilruntime.Must(tarball.MultiRefWriteToFile(partial, images))
	utilruntime.Must(os.Rename(partial, *output))
}

func newImage(config v1.Config, layers ...v1.Layer) v1.Image {
	file := &v1.ConfigFile{OS: "linux", Architecture: runtime.GOARCH, Config: config, RootFS: v1.RootFS{Type: "layers"}}
	base := must(mutate.ConfigFile(empty.Image, file))
	return must(mutate.AppendLayers(base, layers...))
}

// must ends the program on an error, since an archive that lacks anything is of no use. It panics, so that
// temporary files are removed and the stack shows which step failed.
func must[T any](value T, err error) T {
	utilruntime.Must(err)
	return value
}
