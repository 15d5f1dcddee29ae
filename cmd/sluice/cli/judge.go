package cli

import (
	"github.com/spf13/cobra"

	"github.com/sluice-operator/sluice/cmd/sluice/check"
	"github.com/sluice-operator/sluice/internal/artifact"
	"github.com/sluice-operator/sluice/webhook/admission"
)

// judgeFlags tell check and audit how Sluice is, or would be, installed.
type judgeFlags struct {
	defaults, artifacts string
	policies            []string
	gateOnly, probe     bool
}

func (f *judgeFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.BoolVar(&f.gateOnly, "gate-only", false, "judge for a cluster where the Apache operator runs the resources")
	flags.BoolVar(&f.probe, "probe", false, "look at remote jars and state buckets")
	flags.StringArrayVar(&f.policies, "policy", nil, policyUsage)
	flags.StringVar(&f.defaults, "defaults", "", defaultsUsage)
	flags.StringVar(&f.artifacts, "artifacts", "", artifactsUsage+" (default no allow-list)")
}

func (f *judgeFlags) load(command *cobra.Command) (options check.Options, err error) {
	options.Installation.GateOnly = f.gateOnly
	if options.Installation.Defaults, err = loadDefaults(f.defaults); err != nil {
		return options, err
	}
	if options.Policies, err = loadPolicies(f.policies, command.InOrStdin()); err != nil {
		return options, err
	}
	options.Prober, err = f.prober()
	return options, err
}

func (f *judgeFlags) prober() (prober admission.Prober, err error) {
	if !f.probe && f.artifacts == "" {
		return prober, nil
	}
	options, err := loadArtifacts(f.artifacts)
	if err != nil {
		return nil, err
	}
	options.AllowUnlisted = f.artifacts == ""
	client, err := artifact.NewClient(options)
	if err != nil {
		return nil, err
	}
	if !f.probe {
		return check.ListOnly{Policy: client.AllowList()}, nil
	}
	return client, nil
}
