package report

import (
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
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
			Level string `json:"level"`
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

// In a SARIF message, brackets make links and braces make placeholders.
var sarifLiteral = strings.NewReplacer("](", `\](`, "{", "{{", "}", "}}")

func writeSARIF(w io.Writer, r Report) error {
	run := sarifRun{Results: []sarifResult{}}
	known := slices.Clone(r.Rules)
	for _, f := range r.Findings() {
		index := slices.IndexFunc(known, func(rule Rule) bool { return rule.Name == f.Rule })
		if index < 0 {
			index, known = len(known), append(known, Rule{Name: f.Rule, Severity: f.Severity, Summary: "A rule of a FlinkPolicy."})
		}
		location := sarifLocation{physical(f.File, f.Line), []sarifLogical{{f.Kind + "/" + f.Namespace + "/" + f.Name, "resource"}}}
		run.Results = append(run.Results,
			sarifResult{f.Rule, index, sarifNote{f.Severity, sarifText{sarifLiteral.Replace(f.sentence())}, []sarifLocation{location}}})
	}
	run.Tool.Driver = sarifDriver{Name: "sluice", Version: r.Version}
	for _, rule := range known {
		summary := sarifText{sarifLiteral.Replace(rule.Summary)}
		described := sarifRule{ID: rule.Name, Short: summary, Full: summary, Help: summary}
		described.Default.Level = rule.Severity
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, described)
	}
	invocation := sarifInvocation{Successful: len(r.Faults) == 0}
	for _, fault := range r.Faults {
		note := sarifNote{Level: Error, Message: sarifText{sarifLiteral.Replace(fault.Cause)}}
		if fault.File != "" {
			note.Locations = []sarifLocation{{Physical: physical(fault.File, fault.Line)}}
		}
		invocation.Notifications = append(invocation.Notifications, note)
	}
	run.Invocations = []sarifInvocation{invocation}
	return encode(w, sarifLog{sarifSchema, "2.1.0", []sarifRun{run}})
}

func physical(file string, line int) (location sarifPhysical) {
	if file == "" {
		return location
	}
	address := url.URL{Path: filepath.ToSlash(filepath.Clean(file))}
	if filepath.IsAbs(file) {
		address.Scheme, address.Path = "file", "/"+strings.TrimPrefix(address.Path, "/")
	}
	location.Artifact.URI, location.Region.StartLine = address.String(), line
	return location
}
