package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/sluice-operator/sluice/cmd/sluice/audit"
)

type auditFlags struct {
	judge         judgeFlags
	output        outputFlags
	overrides     clientcmd.ConfigOverrides
	kubeconfig    string
	selector      string
	allNamespaces bool
	accessReviews bool
}

func auditCommand() *cobra.Command {
	var f auditFlags
	command := &cobra.Command{
		Use:   "audit",
		Short: "Judge the Flink resources of a live cluster, read-only",
		Long: `Judge the Flink resources of a cluster as if they were created now, and list what stands in the way of a takeover
from the Apache operator. It only gets and lists, and needs nothing installed.

Exit code: 0 for no error, 1 for errors (with --strict, for warnings too), 2 if the resources cannot be read.`,
		Example: "  sluice audit --all-namespaces\n  sluice audit -n etl -l team=orders --policy policies/ -o json",
		Args:    cobra.NoArgs,
		RunE:    f.run,
	}
	f.output.addTo(command)
	f.judge.addTo(command)
	flags := command.Flags()
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "the kubeconfig `file`")
	flags.StringVar(&f.overrides.CurrentContext, "context", "", "the kubeconfig context")
	flags.StringVar(&f.overrides.Context.Cluster, "cluster", "", "the kubeconfig cluster")
	flags.StringVar(&f.overrides.Context.AuthInfo, "user", "", "the kubeconfig user")
	flags.StringVar(&f.overrides.AuthInfo.Impersonate, "as", "", "user to impersonate")
	flags.StringArrayVar(&f.overrides.AuthInfo.ImpersonateGroups, "as-group", nil, "group to impersonate; may be repeated")
	flags.StringVar(&f.overrides.Timeout, "request-timeout", "30s", "how long to wait for each request; 0 for no limit")
	flags.StringVarP(&f.overrides.Context.Namespace, "namespace", "n", "", "the namespace (default that of the context)")
	flags.BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "judge the resources of every namespace")
	flags.StringVarP(&f.selector, "selector", "l", "", "judge only resources with these labels, such as team=orders")
	flags.BoolVar(&f.accessReviews, "access-reviews", false, "ask the API server what service accounts may do; it stores nothing")
	return command
}

func (f *auditFlags) run(command *cobra.Command, _ []string) error {
	log.SetLogger(logr.Discard())
	selector, err := labels.Parse(f.selector)
	if err != nil {
		return fmt.Errorf("--selector: %w", err)
	}
	judge, err := f.judge.load(command)
	if err != nil {
		return err
	}
	config, namespace, err := f.cluster()
	if err != nil {
		return err
	}
	result, err := audit.Run(command.Context(), config, audit.Options{
		Installation: judge.Installation, Policies: judge.Policies, Prober: judge.Prober, Progress: progressOn(command.ErrOrStderr()),
		Namespace: namespace, Selector: selector, AccessReviews: f.accessReviews,
	})
	if err == nil && len(result.Resources) == 0 && !f.allNamespaces {
		result.Notes = append(result.Notes, fmt.Sprintf("Nothing was found in namespace %q. To look in all, add -A.", namespace))
	}
	err = f.output.finish(command, result.Report, err)
	if result.Notes != nil {
		fmt.Fprintln(command.ErrOrStderr(), strings.Join(result.Notes, "\n"))
	}
	return err
}

func (f *auditFlags) cluster() (config *rest.Config, namespace string, err error) {
	files := clientcmd.NewDefaultClientConfigLoadingRules()
	files.ExplicitPath = f.kubeconfig
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(files, &f.overrides)
	if config, err = loader.ClientConfig(); clientcmd.IsEmptyConfig(err) {
		return nil, "", errors.New("no cluster is configured; set KUBECONFIG or give --kubeconfig")
	} else if err != nil {
		return nil, "", err
	}
	config.QPS, config.Burst = 50, 100
	if !f.allNamespaces {
		namespace, _, err = loader.Namespace()
	}
	return config, namespace, err
}
