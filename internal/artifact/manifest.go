package artifact

import (
	"archive/zip"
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

var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// mainClassOf reads a manifest's main section as Java does, and prefers program-class as Flink does.
func mainClassOf(manifest io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(manifest, maxMainSection))
	// The main section ends at the first empty line, which may be the very first line.
	section, _, ended := strings.Cut("\n"+lineBreaks.Replace(string(data)), "\n\n")
	if !ended {
		if err != nil || len(data) == maxMainSection {
			return "", errManifest
		}
		// Java drops a last line that has no line break.
		section = section[:strings.LastIndexByte(section, '\n')]
	}
	// A line that starts with a space continues the one before it.
	section = strings.ReplaceAll(section, "\n ", "")
	var programClass, mainClass string
	for line := range strings.Lines(section) {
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
