// Package selftest is the command `sluice selftest`, which proves that the API server calls both webhooks.
package selftest

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/kube"
)

// Command returns `sluice selftest`.
func Command() *cobra.Command {
	var namespace string
	command := &cobra.Command{
		Use:   "selftest",
		Short: "Prove with two dry runs that a cluster's admission goes through Sluice",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return run(command, namespace) },
	}
	command.Flags().StringVar(&namespace, "namespace", "default", "a namespace that Sluice serves")
	return command
}

func run(command *cobra.Command, namespace string) error {
	cluster, err := config.GetConfig()
	if err != nil {
		return err
	}
	api, err := client.New(cluster, client.Options{Scheme: kube.NewScheme()})
	if err != nil {
		return err
	}
	dryRun := func(memory string) (*v1beta1.FlinkDeployment, error) {
		role := &v1beta1.RoleSpec{Resource: &v1beta1.Resource{Memory: memory}}
		deployment := &v1beta1.FlinkDeployment{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: "sluice-selftest-"},
			// For a stock image, the rules would demand the plugins that the administrator's default directories need.
			Spec: v1beta1.FlinkDeploymentSpec{
				Image:          "selftest.invalid/flink",
				FlinkVersion:   "v2_1",
				ServiceAccount: new("flink"),
				JobManager:     role,
				TaskManager:    role,
			},
		}
		return deployment, api.Create(command.Context(), deployment, client.DryRunAll)
	}
	_, err = dryRun("1m")
	switch {
	case err == nil:
		return errors.New("a cluster with 1m of memory was admitted: the validating webhook is not called")
	case !strings.Contains(err.Error(), "[memory-"):
		return fmt.Errorf("a bad cluster was not refused by Sluice's rules: %w", err)
	}
	admitted, err := dryRun("4g")
	if err != nil {
		return fmt.Errorf("a good cluster was not admitted: %w", err)
	}
	if admitted.Spec.Mode == "" {
		return errors.New("a good cluster got no defaults: the mutating webhook is not called")
	}
	fmt.Fprintln(command.OutOrStdout(), "A bad cluster was refused, and a good one was admitted and given its defaults.")
	return nil
}
