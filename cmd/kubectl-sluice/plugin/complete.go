package plugin

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
)

// completionTimeout keeps a cluster that does not answer from blocking the shell.
const completionTimeout = 5 * time.Second

// completeName offers each name bare, unless several kinds have it.
func (p *plugin) completeName(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 || p.connect(command) != nil {
		return completions(nil, typed)
	}
	ctx, cancel := context.WithTimeout(command.Context(), completionTimeout)
	defer cancel()
	objects, _, _ := p.listAll(ctx, p.namespace)
	count := map[string]int{}
	for _, object := range objects {
		count[object.GetName()]++
	}
	var names []string
	for _, object := range objects {
		if count[object.GetName()] > 1 || strings.Contains(typed, "/") {
			names = append(names, reference(object))
		} else {
			names = append(names, object.GetName())
		}
	}
	return completions(names, typed)
}

func (p *plugin) completeNamespace(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	var namespaces corev1.NamespaceList
	if p.connect(command) == nil {
		_ = p.core.Get().Resource("namespaces").Timeout(completionTimeout).Do(command.Context()).Into(&namespaces)
	}
	var names []string
	for _, namespace := range namespaces.Items {
		names = append(names, namespace.Name)
	}
	return completions(names, typed)
}

func (p *plugin) completeContext(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	config, _ := p.kubeconfig.RawConfig()
	return completions(slices.Collect(maps.Keys(config.Contexts)), typed)
}

func completions(all []string, typed string) ([]string, cobra.ShellCompDirective) {
	slices.Sort(all)
	isOther := func(word string) bool { return !strings.HasPrefix(word, typed) }
	return slices.DeleteFunc(all, isOther), cobra.ShellCompDirectiveNoFileComp
}
