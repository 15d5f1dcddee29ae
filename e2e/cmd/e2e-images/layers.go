package main

import (
	"archive/tar"
	"bytes"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sync"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// A layerFunc builds a layer. Layers stay uncompressed: they never leave the machine, and gzip would take a minute.
type layerFunc func() (v1.Layer, error)

func tarLayer(file string) layerFunc {
	return sync.OnceValues(func() (v1.Layer, error) {
		data, err := os.ReadFile(file)
		return static.NewLayer(data, types.DockerUncompressedLayer), err
	})
}

func programLayer(name, file string) layerFunc {
	return newLayer(func(w *tar.Writer) error {
		data, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		return addProgram(w, name, data)
	})
}

func newLayer(fill func(*tar.Writer) error) layerFunc {
	return func() (v1.Layer, error) {
		var data bytes.Buffer
		w := tar.NewWriter(&data)
		if err := fill(w); err != nil {
			return nil, err
		}
		err := w.Close()
		return static.NewLayer(data.Bytes(), types.DockerUncompressedLayer), err
	}
}

func addProgram(w *tar.Writer, name string, data []byte) error {
	return addEntry(w, &tar.Header{Name: name, Mode: 0o755}, data)
}

// addTree adds the folder dir under the name root, without times, so that the same files give the same layer.
func addTree(w *tar.Writer, root, dir string, owner int) error {
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		header := &tar.Header{Name: path.Join(root, name), Mode: int64(info.Mode().Perm()), Uid: owner, Gid: owner}
		if entry.IsDir() {
			header.Typeflag = tar.TypeDir
			header.Mode = 0o755
			return addEntry(w, header, nil)
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		return addEntry(w, header, data)
	})
}

func addEntry(w *tar.Writer, header *tar.Header, data []byte) error {
	header.Size = int64(len(data))
	if err := w.WriteHeader(header); err != nil {
		return err
	}
	_, err := w.Write(data)
	return err
}
