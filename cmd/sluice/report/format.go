package report

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// Format is a way to write a report. A *Format is a pflag.Value.
type Format string

// The formats.
const (
	Text   Format = "text"
	JSON   Format = "json"
	SARIF  Format = "sarif"
	JUnit  Format = "junit"
	GitHub Format = "github"
)

var writers = map[Format]func(io.Writer, Report) error{
	Text:   writeText,
	JSON:   writeJSON,
	SARIF:  writeSARIF,
	JUnit:  writeJUnit,
	GitHub: writeGitHub,
}

// Formats returns the names of the formats.
func Formats() (names []string) {
	for _, format := range slices.Sorted(maps.Keys(writers)) {
		names = append(names, string(format))
	}
	return names
}

func (f Format) String() string { return string(f) }

// Type names the flag's value in help texts.
func (Format) Type() string { return "format" }

// Set accepts the name of a format.
func (f *Format) Set(name string) error {
	if err := Format(name).validate(); err != nil {
		return err
	}
	*f = Format(name)
	return nil
}

func (f Format) validate() error {
	if writers[f] != nil {
		return nil
	}
	return fmt.Errorf("unknown format %q: use one of %s", f, strings.Join(Formats(), ", "))
}
