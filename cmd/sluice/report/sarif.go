package report

import (
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice-operator/sluice/webhook/rules"
)

const sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		Results     []sarifResult     `json:"results"`
	}
	sarifDriver struct {
		Name    string      `json:"name"`
		Version string      `json:"version,omitempty"`
		Rules   []sarifRule `json:"rules,omitempty"`
	}
	sarifRule struct {
		ID      string    `json:"id"`
		Short   sarifText `json:"shortDescription,omitzero"`
		Full    sarifText `json:"fullDescription,omitzero"`
		Help    sarifText `json:"help,omitzero"`
		Default struct {
			Level rules.Severity `json:"level"`
		} `json:"defaultConfiguration"`
	}
	sarifInvocation struct {
		Successful    bool        `json:"executionSuccessful"`
		Notifications []sarifNote `json:"toolExecutionNotifications,omitempty"`
	}
	sarifNote struct {
		Level     string          `json:"level"`
		Message   sarifText       `json:"message"`
		Locations []sarifLocation `json:"locations,omitempty"`
	}
	sarifResult struct {
		RuleID    string `json:"ruleId"`
		RuleIndex int    `json:"ruleIndex"`
		sarifNote
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifLocation struct {
		Physical sarifPhysical  `json:"physicalLocation,omitzero"`
		Logical  []sarifLogical `json:"logicalLocations,omitempty"`
	}
	sarifPhysical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region,omitzero"`
	}
	sarifLogical struct {
		Name string `json:"fullyQualifiedName"`
		Kind string `json:"kind"`
	}
)

// sarifEscaper escapes brackets and braces, which make links and placeholders in a SARIF message.
var sarifEscaper = strings.NewReplacer("](", `\](`, "{", "{{", "}", "}}")

func newSARIFText(text string) sarifText { return sarifText{sarifEscaper.Replace(text)} }

func writeSARIF(w io.Writer, r Report) error {
	run := sarifRun{Results: []sarifResult{}}
	known := slices.Clone(r.Rules)
	for _, f := range r.Findings() {
		index := slices.IndexFunc(known, func(rule rules.Rule) bool { return rule.Name == f.Rule })
		if index < 0 {
			index = len(known)
			known = append(known,
				rules.Rule{Name: f.Rule, Severity: rules.Severity(f.Severity), Summary: "A rule of a FlinkPolicy."})
		}
		resource := sarifLogical{Name: f.Kind + "/" + f.Namespace + "/" + f.Name, Kind: "resource"}
		location := sarifLocation{physicalLocation(f.File, f.Line), []sarifLogical{resource}}
		note := sarifNote{f.Severity, newSARIFText(f.sentence()), []sarifLocation{location}}
		run.Results = append(run.Results, sarifResult{f.Rule, index, note})
	}
	run.Tool.Driver = sarifDriver{Name: "sluice", Version: r.Version}
	for _, rule := range known {
		summary := newSARIFText(rule.Summary)
		described := sarifRule{ID: rule.Name, Short: summary, Full: summary, Help: summary}
		described.Default.Level = rule.Severity
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, described)
	}
	invocation := sarifInvocation{Successful: len(r.InputErrors) == 0}
	for _, err := range r.InputErrors {
		note := sarifNote{Level: Error, Message: newSARIFText(err.Cause)}
		if err.File != "" {
			note.Locations = []sarifLocation{{Physical: physicalLocation(err.File, err.Line)}}
		}
		invocation.Notifications = append(invocation.Notifications, note)
	}
	run.Invocations = []sarifInvocation{invocation}
	return encodeJSON(w, sarifLog{sarifSchema, "2.1.0", []sarifRun{run}})
}

func physicalLocation(file string, line int) (location sarifPhysical) {
	if file == "" {
		return location
	}
	address := url.URL{Path: filepath.ToSlash(filepath.Clean(file))}
	if filepath.IsAbs(file) {
		address.Scheme = "file"
		address.Path = "/" + strings.TrimPrefix(address.Path, "/")
	}
	location.Artifact.URI = address.String()
	location.Region.StartLine = line
	return location
}
