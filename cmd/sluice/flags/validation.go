// Package flags holds the flags that several commands take, and reads the files that they name. Validation builds a
// validator from its flags, and Output writes a report as its flags ask.
package flags

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/sluice-operator/sluice/cmd/sluice/input"
	"github.com/sluice-operator/sluice/cmd/sluice/manifest"
	"github.com/sluice-operator/sluice/internal/artifact"
	"github.com/sluice-operator/sluice/webhook/admission"
	"github.com/sluice-operator/sluice/webhook/policy"
)

// The help texts of flags that commands also declare by themselves.
const (
	DefaultsUsage = "Flink configuration for every cluster: a YAML `file`, a flink-conf.yaml, " +
		"or a folder like the chart's defaultConfiguration"
	ArtifactsUsage = "YAML `file` with the chart's artifacts value: the allow-list for jars, and object store endpoints"
	GateOnlyUsage  = "judge for a cluster where the Apache operator runs the resources"
	NamespaceUsage = "namespace of objects that name none"
)

// Validation holds the flags that tell check and audit how Sluice is installed, or would be.
type Validation struct {
	PolicyPaths []string
	Probe       bool

	gateOnly      bool
	defaultsPath  string
	artifactsPath string
	restTLS       string

	// artifacts is the content of --artifacts, once Validator has read it.
	artifacts artifact.Options
}

// AddTo declares the flags on a command.
func (v *Validation) AddTo(command *cobra.Command) {
	set := command.Flags()
	set.BoolVar(&v.gateOnly, "gate-only", false, GateOnlyUsage)
	set.BoolVar(&v.Probe, "probe", false, "look at remote jars and state buckets")
	set.StringArrayVar(&v.PolicyPaths, "policy", nil, "file or folder of FlinkPolicies to judge by; may be repeated")
	set.StringVar(&v.defaultsPath, "defaults", "", DefaultsUsage)
	set.StringVar(&v.artifactsPath, "artifacts", "", ArtifactsUsage+" (default no allow-list)")
	set.StringVar(&v.restTLS, "rest-tls", "",
		"the TLS with which Sluice can reach JobManagers: none, server or mutual (default not known)")
}

// Validator reads the files that the flags name. The caller gives the validator its Source.
func (v *Validation) Validator(stdin io.Reader) (validator admission.Validator, err error) {
	validator.Installation.GateOnly = v.gateOnly
	validator.Installation.Defaults, err = LoadDefaults(v.defaultsPath)
	if err != nil {
		return validator, err
	}
	validator.TLSStores, err = assumedTLSStores(v.restTLS)
	if err != nil {
		return validator, err
	}
	validator.Policies, err = loadPolicies(v.PolicyPaths, stdin)
	if err != nil {
		return validator, err
	}
	v.artifacts, err = LoadArtifacts(v.artifactsPath)
	if err != nil {
		return validator, err
	}
	if v.Probe || v.artifactsPath != "" {
		validator.Prober, err = v.prober()
	}
	return validator, err
}

// AllowEntries returns those of --artifacts, once Validator has read them.
func (v *Validation) AllowEntries() []artifact.AllowEntry { return v.artifacts.Settings.Allow }

func loadPolicies(paths []string, stdin io.Reader) (policy.Set, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	documents, err := manifest.Read(paths, stdin)
	if err != nil {
		return nil, err
	}
	return input.RequirePolicies(documents, paths)
}

func (v *Validation) prober() (admission.Prober, error) {
	options := v.artifacts
	options.AllowUnlisted = v.artifactsPath == ""
	client, err := artifact.NewClient(options)
	if err != nil {
		return nil, err
	}
	if !v.Probe {
		return offlineProber{client}, nil
	}
	return client, nil
}

// offlineProber compares the text of an address with the allow-list, and uses no network.
type offlineProber struct{ client *artifact.Client }

func (p offlineProber) Probe(_ context.Context, request artifact.Request) artifact.Result {
	return p.client.AllowList().Check(request.Namespace, request.URI)
}

func (offlineProber) ProbeBucket(context.Context, string, string) artifact.Result {
	return artifact.Result{}
}
