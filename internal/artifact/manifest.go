package artifact

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"compress/flate"
	"context"
	"io"
	"strings"
)

const (
	manifestName = "META-INF/MANIFEST.MF"
	// maxMainSection bounds what is read of a manifest. A signed jar's has megabytes more, after the main section.
	maxMainSection = 256 << 10
)

var errManifest = Errorf(Inconclusive, "has a manifest that Sluice cannot read")

func readMainClass(ctx context.Context, jar *prefetched, entry zipEntry) (string, error) {
	header, err := jar.bytes(ctx, entry.offset, localHeaderBytes)
	if err != nil {
		return "", err
	}
	if !bytes.HasPrefix(header, []byte(localHeaderSignature)) {
		return "", errDamaged
	}
	start := entry.offset + localHeaderBytes + u16(header[26:]) + u16(header[28:])
	section, err := jar.section(ctx, start, min(entry.compressedSize, maxMainSection))
	if err != nil {
		return "", err
	}
	defer section.Close()
	switch uint16(entry.method) {
	case zip.Store:
		return mainClassOf(section)
	case zip.Deflate:
		return mainClassOf(flate.NewReader(section))
	}
	return "", errManifest
}

// mainClassOf reads a manifest's main section as Java does, and prefers program-class as Flink does.
func mainClassOf(manifest io.Reader) (string, error) {
	limited := &io.LimitedReader{R: manifest, N: maxMainSection}
	lines := bufio.NewScanner(limited)
	lines.Buffer(nil, maxMainSection)
	lines.Split(manifestLines)
	var section strings.Builder
	ended := false
	for !ended && lines.Scan() {
		line, continues := strings.CutPrefix(lines.Text(), " ")
		if !continues {
			section.WriteByte('\n')
		}
		section.WriteString(line)
		ended = lines.Text() == ""
	}
	if !ended && (lines.Err() != nil || limited.N == 0) {
		return "", errManifest
	}
	var programClass, mainClass string
	for line := range strings.Lines(section.String()) {
		name, value, _ := strings.Cut(line, ":")
		switch strings.ToLower(name) {
		case "program-class":
			programClass = strings.TrimSpace(value)
		case "main-class":
			mainClass = strings.TrimSpace(value)
		}
	}
	return strings.Clone(cmp.Or(programClass, mainClass)), nil
}

// manifestLines splits at CR LF, LF or CR. Like Java, it drops a last line that has no line break.
func manifestLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := bytes.IndexAny(data, "\r\n")
	switch {
	case end < 0, data[end] == '\r' && end+1 == len(data) && !atEOF:
		return 0, nil, nil
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end], nil
	}
	return end + 1, data[:end], nil
}
