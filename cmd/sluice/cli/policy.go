package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/sluice-operator/sluice/cmd/sluice/check"
	"github.com/sluice-operator/sluice/cmd/sluice/manifest"
	"github.com/sluice-operator/sluice/webhook/policy"
)

const policyUsage = "file or folder of FlinkPolicies to judge by; may be repeated"

// loadPolicies reads the values of --policy.
func loadPolicies(paths []string, stdin io.Reader) (policy.Set, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	documents, err := manifest.Read(paths, stdin)
	if err != nil {
		return nil, err
	}
	return policiesIn(documents, paths)
}

func policiesIn(documents []manifest.Document, paths []string) (policy.Set, error) {
	policies, err := check.Policies(documents)
	if err != nil {
		return nil, err
	}
	if len(policies) == 0 {
		return nil, fmt.Errorf("there is no FlinkPolicy in %s", strings.Join(paths, ", "))
	}
	seen := map[string]bool{}
	for _, p := range policies {
		if seen[p.Name] {
			return nil, fmt.Errorf("two FlinkPolicies are named %q", p.Name)
		}
		seen[p.Name] = true
	}
	return policies, nil
}
