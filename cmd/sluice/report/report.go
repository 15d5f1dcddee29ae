// Package report writes the findings of sluice check and sluice audit. A command fills in a Report and calls its
// Write method. Each format has a file of its own, and a line in the table in format.go.
package report

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"

	"github.com/sluice-operator/sluice/cmd/sluice/manifest"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// ErrFailed ends a command with exit code 1 and no further message, because its report already says what is wrong.
var ErrFailed = errors.New("refused")

// The severities of a finding.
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

// Resource is a Flink resource that was validated.
type Resource struct {
	Kind, Namespace, Name string
	File                  string
	Findings              []Finding
}

// NewResource returns an object and its findings as a report holds them. It leaves the files and lines empty.
func NewResource(kind string, object metav1.Object, findings []rules.Finding) Resource {
	resource := Resource{Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName()}
	for _, finding := range findings {
		resource.Findings = append(resource.Findings, Finding{
			Rule:      finding.Rule,
			Severity:  string(finding.Severity),
			Kind:      kind,
			Namespace: resource.Namespace,
			Name:      resource.Name,
			Field:     finding.Field,
			Message:   finding.Message,
			Fix:       finding.Fix,
		})
	}
	return resource
}

// workers limits the resources that are validated at one time, and so the probes that are under way.
const workers = 8

// Collect validates several items at a time, and returns the results in the order of the items. It shows its progress
// on the terminal, which may be nil.
func Collect[T any](terminal io.Writer, items []T, validate func(T) Resource) []Resource {
	resources := make([]Resource, len(items))
	countOne := progress(terminal, len(items))
	workqueue.ParallelizeUntil(context.Background(), workers, len(items), func(i int) {
		resources[i] = validate(items[i])
		countOne()
	})
	return resources
}

// Report is the outcome of one run of a command.
type Report struct {
	Resources []Resource
	// Removed are resources that only an earlier revision has. They have findings, but do not count as checked.
	Removed []Resource
	// InputErrors say what could not be validated, so that a program that reads the report does not take a partial
	// run for a good one. Their File and Line may be empty.
	InputErrors []manifest.Error
	// Rules describes the built-in rules that findings may name.
	Rules   []rules.Rule
	Version string
	// Strict makes warnings fail the run too, except those that only say what a change will do.
	Strict bool
	// Colour is for text on a terminal.
	Colour bool
}

// Write writes the findings in the order given.
func (r Report) Write(w io.Writer, format Format) error {
	if err := format.validate(); err != nil {
		return err
	}
	return writers[format](w, r)
}

// Findings returns the findings of all resources, in order.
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
	return f.Severity == Error || r.Strict && !isForecast(f.Rule)
}

// subject names the resource and the field. It adds the namespace if no file tells two resources of one name apart.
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
