package main

import (
	"archive/tar"
	"bytes"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// layerOf makes a layer of a tar archive. It stays uncompressed: it never leaves the machine, and gzip would take a
// minute.
func layerOf(archive []byte) v1.Layer { return static.NewLayer(archive, types.DockerUncompressedLayer) }

func newLayer(fill func(*tar.Writer)) v1.Layer {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	fill(w)
	utilruntime.Must(w.Close())
	return layerOf(archive.Bytes())
}

func programLayer(name, file string) v1.Layer {
	program := must(os.ReadFile(file))
	return newLayer(func(w *tar.Writer) { addProgram(w, name, program) })
}

func addProgram(w *tar.Writer, name string, data []byte) {
	addEntry(w, &tar.Header{Name: name, Mode: 0o755}, data)
}

// addFlinkFiles adds the folder dir as /opt/flink, without times, so that the same files give the same layer.
func addFlinkFiles(w *tar.Writer, dir string) {
	utilruntime.Must(fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		utilruntime.Must(err)
		header := &tar.Header{Name: path.Join("opt/flink", name), Uid: flinkUser, Gid: flinkUser}
		if entry.IsDir() {
			header.Typeflag = tar.TypeDir
			header.Mode = 0o755
			addEntry(w, header, nil)
		} else {
			header.Mode = int64(must(entry.Info()).Mode().Perm())
			addEntry(w, header, must(os.ReadFile(filepath.Join(dir, name))))
		}
		return nil
	}))
}

func addEntry(w *tar.Writer, header *tar.Header, data []byte) {
	header.Size = int64(len(data))
	utilruntime.Must(w.WriteHeader(header))
	must(w.Write(data))
}
