// Package report writes the findings of sluice check and sluice audit.
package report

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// The severities.
const (
	Error   = "error"
	Warning = "warning"
)

// Finding is one thing wrong with one resource.
type Finding struct {
	Rule string `json:"rule"`
	// Severity is Error or Warning.
	Severity  string `json:"severity"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Field     string `json:"field"`
	Message   string `json:"message"`
	Fix       string `json:"fix"`
	// File is empty for a resource in a cluster.
	File string `json:"file"`
	Line int    `json:"line"`
	// Excerpt is the source line without its secrets, or "".
	Excerpt string `json:"-"`
}

// Resource is a Flink resource that was judged.
type Resource struct {
	Kind, Namespace, Name string
	File                  string
	Findings              []Finding
}

// Rule describes a rule that findings may name.
type Rule struct{ Name, Severity, Summary string }

// Fault is input that could not be judged. File and Line may be unknown.
type Fault struct {
	File  string
	Line  int
	Cause string
}

// Report is the outcome of one run.
type Report struct {
	Resources []Resource
	// Removed are resources of an earlier revision. They have findings, and do not count as checked.
	Removed []Resource
	// Faults keep a format that a machine reads from showing a partial run as a good one.
	Faults  []Fault
	Rules   []Rule
	Version string
	// Fails says which findings fail the run. If it is nil, errors do.
	Fails func(Finding) bool
	// Colour is for text on a terminal.
	Colour bool
}

// Findings returns those of all resources, in order.
func (r Report) Findings() []Finding {
	findings := []Finding{}
	for _, resource := range slices.Concat(r.Resources, r.Removed) {
		findings = append(findings, resource.Findings...)
	}
	return findings
}

// Failed reports whether a finding fails the run.
func (r Report) Failed() bool { return slices.ContainsFunc(r.Findings(), r.fails) }

func (r Report) fails(f Finding) bool {
	return f.Severity == Error || r.Fails != nil && r.Fails(f)
}

// subject names the resource and the field. Without a file, only the namespace tells two resources apart.
func (f Finding) subject() string {
	name := f.Name
	if f.File == "" {
		name = f.Namespace + "/" + name
	}
	return strings.TrimSuffix(fmt.Sprintf("%s %q: %s", f.Kind, name, f.Field), ": ")
}

func (f Finding) sentence() string {
	return strings.TrimSpace(f.subject() + ": " + f.Message + " " + f.Fix)
}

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
	Text: writeText, JSON: writeJSON, SARIF: writeSARIF, JUnit: writeJUnit, GitHub: writeGitHub,
}

// Formats returns the names of the formats.
func Formats() (names []string) {
	for _, format := range slices.Sorted(maps.Keys(writers)) {
		names = append(names, string(format))
	}
	return names
}

// Write writes the findings in the order given.
func (r Report) Write(w io.Writer, format Format) error {
	if err := format.validate(); err != nil {
		return err
	}
	return writers[format](w, r)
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
