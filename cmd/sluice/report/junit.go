package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"
)

// unreadableTitle stands where the name of a rule or a resource would, for input that could not be validated.
const unreadableTitle = "unreadable input"

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// writeJUnit makes each resource a test case, so that a resource that was fixed shows as a test that passes again.
func writeJUnit(w io.Writer, r Report) error {
	suite := junitSuite{Name: "sluice", Errors: len(r.InputErrors)}
	for _, err := range r.InputErrors {
		place := position(err.File, err.Line)
		suite.Cases = append(suite.Cases, junitCase{
			Class: cmp.Or(err.File, "sluice"),
			Name:  strings.TrimSpace(place + unreadableTitle),
			File:  err.File,
			Error: &junitProblem{Message: err.Cause, Text: place + err.Cause},
		})
	}
	for _, resource := range slices.Concat(r.Resources, r.Removed) {
		test := junitCase{
			Class: cmp.Or(resource.File, resource.Namespace),
			Name:  resource.Kind + " " + resource.Namespace + "/" + resource.Name,
			File:  resource.File,
		}
		for _, f := range resource.Findings {
			line := fmt.Sprintf("%s%s: %s [%s]\n", position(f.File, f.Line), f.Severity, f.sentence(), f.Rule)
			if !r.fails(f) {
				test.Output += line
				continue
			}
			if test.Failure == nil {
				test.Failure = &junitProblem{Message: f.Message}
				suite.Failures++
			}
			test.Failure.Text += line
		}
		suite.Cases = append(suite.Cases, test)
	}
	suite.Tests = len(suite.Cases)
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   junitSuite
	}{Suite: suite}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}

func position(file string, line int) string {
	switch {
	case file == "":
		return ""
	case line == 0:
		return file + ": "
	default:
		return fmt.Sprintf("%s:%d: ", file, line)
	}
}
