package policy_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/webhook/policy"
)

func FuzzDefaults(f *testing.F) {
	f.Add("state.checkpoints.dir", "s3://state/$(namespace)/$(name)")
	f.Add("kubernetes.operator.job.autoscaler.enabled", "$$(name)) \"<\n")
	f.Add("mine", "$(other)")
	bare := app()
	f.Fuzz(func(t *testing.T, key, template string) {
		if !utf8.ValidString(key + " " + template) { // JSON holds nothing else.
			return
		}
		defaults := []v1alpha1.Default{{FlinkConfiguration: map[string]string{key: template}}}
		policies := policy.Set{policy.Compile(&v1alpha1.FlinkPolicy{Spec: v1alpha1.FlinkPolicySpec{Defaults: defaults}})}
		stored := policies.Default(request{object: bare}.input())
		if len(policies[0].Errors) > 0 {
			require.Same(t, bare, stored, "an invalid policy adds nothing")
		}
		if stored == bare {
			return
		}
		want := strings.ReplaceAll(strings.ReplaceAll(template, "$(namespace)", "etl"), "$(name)", "orders")
		require.NotContains(t, want, "$(")
		var settings map[string]string
		require.NoError(t, json.Unmarshal([]byte(settingsOf(stored)), &settings))
		require.Equal(t, []string{want}, slices.Collect(maps.Values(settings)))
		require.Same(t, stored, policies.Default(request{object: stored}.input()), "a second pass adds nothing")
		require.Equal(t, stored, policy.Set{}.Default(request{object: bare, old: stored}.input()), "an update restores it")
	})
}
