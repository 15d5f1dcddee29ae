// Package manifest reads Kubernetes objects from files as kubectl does, and
// finds the line on which a field is written.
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

// Read returns the Kubernetes objects in files, folders and, for the path "-",
// stdin. It reads all it can: the objects are good even when the error, which
// joins one error for each fault, is not nil. No error quotes a file's content.
func Read(paths []string, stdin io.Reader) ([]Document, error) {
	r := reader{seen: map[string]bool{}}
	for _, path := range paths {
		if path == "-" {
			r.stream(stdinName, stdin)
		} else if info, err := os.Stat(path); err == nil && info.IsDir() {
			r.folder(path)
		} else {
			r.file(path)
		}
	}
	return r.documents, errors.Join(r.faults...)
}

type reader struct {
	documents []Document
	faults    []error
	// seen holds the files by their paths, and the folders by where their links lead.
	seen map[string]bool
	// aliased is what aliases have added to the documents so far.
	aliased int
}

// folder follows symbolic links, and reads a folder that several lead to once.
func (r *reader) folder(path string) {
	target, err := realPath(path)
	if err != nil {
		r.unreadable(path, err)
		return
	}
	if r.seen[target] {
		return
	}
	r.seen[target] = true
	entries, err := os.ReadDir(path)
	if err != nil {
		r.unreadable(path, err)
	}
	for _, entry := range entries {
		r.entry(filepath.Join(path, entry.Name()))
	}
}

func realPath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

func (r *reader) entry(path string) {
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		if !strings.HasPrefix(filepath.Base(path), ".") {
			r.folder(path)
		}
	case !slices.Contains(extensions, strings.ToLower(filepath.Ext(path))):
	case err != nil:
		r.unreadable(path, err)
	case !info.Mode().IsRegular():
		r.unreadable(path, errors.New("not a regular file")) // Opening a pipe would wait for a writer.
	default:
		r.file(path)
	}
}

func (r *reader) file(path string) {
	if r.seen[filepath.Clean(path)] {
		return
	}
	r.seen[filepath.Clean(path)] = true
	file, err := os.Open(path)
	if err != nil {
		r.unreadable(path, err)
		return
	}
	defer file.Close()
	r.stream(path, file)
}

func (r *reader) stream(name string, in io.Reader) {
	text, err := io.ReadAll(io.LimitReader(in, maxFileSize+1))
	if len(text) > maxFileSize {
		err = fmt.Errorf("larger than the limit of %d MiB for a file", maxFileSize/mebibyte)
	}
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), text)
	}
	if err != nil {
		r.unreadable(name, err)
		return
	}
	// YAML also ends a line at a bare carriage return, which would hide the markers between documents.
	r.split(name, bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n")))
}

func (r *reader) unreadable(name string, err error) {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	r.faults = append(r.faults, fmt.Errorf("%s: %w", name, err))
}

func (r *reader) fail(file string, line int, cause string) {
	r.faults = append(r.faults, &Fault{file, line, cause})
}

// Fault is a place in a file that cannot be read.
type Fault struct {
	File  string
	Line  int
	Cause string
}

func (f *Fault) Error() string { return fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Cause) }

// Fault returns one at a field of the object.
func (d Document) Fault(field, format string, args ...any) error {
	return &Fault{d.File, d.Line(field), fmt.Sprintf(format, args...)}
}
