// Package manifest reads Kubernetes objects from files as kubectl does, and finds the line on which a field is
// written. Begin with Read. It cuts each file into YAML documents or JSON values (parse.go), and takes the objects
// out of those (document.go).
package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const stdinName = "<stdin>"

var extensions = []string{".yaml", ".yml", ".json"}

// Read returns the Kubernetes objects in files, folders and, for the path "-", stdin. It reads all that it can, so the
// objects are good even when the error is not nil. That error joins one for each problem. None of them quotes a
// file's content, which may be secret.
func Read(paths []string, stdin io.Reader) ([]Document, error) {
	r := reader{seen: map[string]bool{}}
	for _, path := range paths {
		if path == "-" {
			r.readStream(stdinName, stdin)
		} else if info, err := os.Stat(path); err == nil && info.IsDir() {
			r.readFolder(path)
		} else {
			r.readFile(path)
		}
	}
	return r.documents, errors.Join(r.errs...)
}

type reader struct {
	documents []Document
	errs      []error
	// seen holds the paths of the files that were read, and the real paths of the folders.
	seen map[string]bool
	// aliasedBytes is what YAML aliases have added to the documents so far.
	aliasedBytes int
}

// readFolder follows symbolic links. If several lead to one folder, it reads that folder once.
func (r *reader) readFolder(path string) {
	target, err := realPath(path)
	if err != nil {
		r.failToRead(path, err)
		return
	}
	if r.seen[target] {
		return
	}
	r.seen[target] = true
	entries, err := os.ReadDir(path)
	if err != nil {
		r.failToRead(path, err)
	}
	for _, entry := range entries {
		r.readFolderEntry(filepath.Join(path, entry.Name()))
	}
}

func realPath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

func (r *reader) readFolderEntry(path string) {
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		if !strings.HasPrefix(filepath.Base(path), ".") {
			r.readFolder(path)
		}
	case !slices.Contains(extensions, strings.ToLower(filepath.Ext(path))):
	case err != nil:
		r.failToRead(path, err)
	case !info.Mode().IsRegular():
		r.failToRead(path, errors.New("not a regular file")) // Opening a pipe would wait for a writer.
	default:
		r.readFile(path)
	}
}

func (r *reader) readFile(path string) {
	if r.seen[filepath.Clean(path)] {
		return
	}
	r.seen[filepath.Clean(path)] = true
	file, err := os.Open(path)
	if err != nil {
		r.failToRead(path, err)
		return
	}
	defer file.Close()
	r.readStream(path, file)
}

func (r *reader) readStream(name string, in io.Reader) {
	text, err := io.ReadAll(io.LimitReader(in, maxFileSize+1))
	if len(text) > maxFileSize {
		err = fmt.Errorf("larger than the limit of %d MiB for a file", maxFileSize/mebibyte)
	}
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), text)
	}
	if err != nil {
		r.failToRead(name, err)
		return
	}
	// YAML also ends a line at a bare carriage return, which would hide the markers between documents.
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	r.split(name, text)
}

func (r *reader) failToRead(name string, err error) {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	r.errs = append(r.errs, fmt.Errorf("%s: %w", name, err))
}

func (r *reader) fail(file string, line int, cause string) {
	r.errs = append(r.errs, &Error{file, line, cause})
}

// Error is a place in a file that cannot be read.
type Error struct {
	File  string
	Line  int
	Cause string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Cause) }

// Errorf returns an Error at the line of one of the object's fields.
func (d Document) Errorf(field, format string, args ...any) error {
	return &Error{d.File, d.Line(field), fmt.Sprintf(format, args...)}
}
