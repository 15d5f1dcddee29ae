package plugin

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/text"
	"github.com/sluice-operator/sluice/internal/workload"
)

// kinds are those that a name can stand for.
var kinds = []string{v1beta1.KindDeployment, v1beta1.KindSessionJob, v1beta1.KindBlueGreen}

// shortNames are those of the CRDs.
var shortNames = map[string]string{
	v1beta1.KindDeployment: "flinkdep", v1beta1.KindSessionJob: "sessionjob", v1beta1.KindBlueGreen: "flinkbgdep",
}

// target is what a name stands for.
type target struct {
	// named is the resource that has the name. Edits go to it.
	named v1beta1.Object
	// runner is the same, or the active colour of a blue/green deployment. That is its template if it has no child yet.
	runner v1beta1.Object
	// deployment is the FlinkDeployment that has the pods, or nil if a session job's cannot be read.
	deployment *v1beta1.FlinkDeployment
	// cluster is that FlinkDeployment as it is deployed. If it is nil, noCluster says why.
	cluster   *flink.Cluster
	noCluster error
	// Workload is the runner, resolved.
	*workload.Workload
}

func (t *target) String() string { return reference(t.named) }

func reference(object v1beta1.Object) string {
	return strings.ToLower(kindOf(object)) + "/" + object.GetName()
}

func (p *plugin) findTarget(ctx context.Context, argument string) (*target, error) {
	named, err := p.findNamed(ctx, argument)
	if err != nil {
		return nil, err
	}
	t := &target{named: named, runner: named}
	if parent, isParent := named.(*v1beta1.FlinkBlueGreenDeployment); isParent {
		colour := parent.Status.ActiveColour()
		t.runner, err = p.get(ctx, v1beta1.KindDeployment, colour.ChildName(parent.Name))
		if apierrors.IsNotFound(err) {
			t.runner = workload.NewChild(parent, &parent.Spec.Template, colour)
		} else if err != nil {
			return nil, err
		}
	}

	holder := t.runner
	job, isSessionJob := t.runner.(*v1beta1.FlinkSessionJob)
	if isSessionJob {
		holder, err = p.get(ctx, v1beta1.KindDeployment, workload.SessionClusterName(job))
		if err != nil {
			t.noCluster = fmt.Errorf("the session cluster of %s cannot be read: %w", t, err)
			t.Workload = workload.FromSessionJob(job, nil, flink.Defaults{})
			return t, nil
		}
	}
	t.deployment = holder.(*v1beta1.FlinkDeployment)
	defaults, err := p.defaultsOf(ctx, t.deployment.Name)
	if err != nil {
		return nil, err
	}
	t.Workload = workload.FromDeployment(t.deployment, defaults)
	t.cluster = cmp.Or(t.Deployed(), t.Desired).Cluster
	if isSessionJob {
		t.Workload = workload.FromSessionJob(job, t.cluster, defaults)
	}
	return t, nil
}

// findNamed reads the one resource that NAME or KIND/NAME stands for.
func (p *plugin) findNamed(ctx context.Context, argument string) (v1beta1.Object, error) {
	candidates, name, err := parseReference(argument)
	if err != nil {
		return nil, err
	}
	var found v1beta1.Object
	var references []string
	var refusal error
	for _, kind := range candidates {
		object, err := p.get(ctx, kind, name)
		switch {
		case err == nil:
			found = object
			references = append(references, reference(object))
		case apierrors.IsForbidden(err):
			refusal = cmp.Or(refusal, err) // The user may have rights for some kinds only.
		case !apierrors.IsNotFound(err):
			return nil, err
		}
	}
	switch {
	case len(references) > 1:
		return nil, fmt.Errorf("several resources are named %q. Write %s", name, text.List(references, "or"))
	case found != nil:
		return found, nil
	case refusal != nil:
		return nil, refusal
	default:
		return nil, fmt.Errorf("the namespace %q has no %s named %q", p.namespace, text.List(candidates, "or"), name)
	}
}

func parseReference(argument string) (candidates []string, name string, err error) {
	written, name, hasKind := strings.Cut(argument, "/")
	if !hasKind {
		return kinds, argument, nil
	}
	word := strings.TrimSuffix(strings.ToLower(written), "."+v1beta1.GroupVersion.Group)
	for _, kind := range kinds {
		if slices.Contains([]string{strings.ToLower(kind), resourceOf(kind), shortNames[kind]}, word) {
			return []string{kind}, name, nil
		}
	}
	return nil, "", fmt.Errorf("%q is not %s", written, text.List(kinds, "or"))
}

// defaultsOf stands in for the administrator's defaults, which lie in Sluice's namespace. The ConfigMap of a deployed
// cluster has them all. If the user cannot read that either, the spec alone counts.
func (p *plugin) defaultsOf(ctx context.Context, cluster string) (flink.Defaults, error) {
	if p.defaultsFile != "" {
		content, err := os.ReadFile(p.defaultsFile)
		if err != nil {
			return flink.Defaults{}, err
		}
		name := flink.ConfigFile
		if filepath.Base(p.defaultsFile) == flink.LegacyConfigFile {
			name = flink.LegacyConfigFile
		}
		return flink.ParseDefaults(map[string]string{name: string(content)})
	}
	var configMap corev1.ConfigMap
	err := p.on(p.core.Get(), "configmaps").Name(flink.ConfigMapName(cluster)).Do(ctx).Into(&configMap)
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
		return flink.Defaults{}, err
	}
	// A file that someone has spoilt must not keep the user from looking at the job.
	defaults, _ := flink.ParseDefaults(configMap.Data)
	return defaults, nil
}

// listAll returns the resources of all kinds that the user may list, and an error for each other kind.
func (p *plugin) listAll(ctx context.Context, namespace string) (objects []v1beta1.Object, refusals []error, err error) {
	for _, kind := range kinds {
		list, err := p.flink.Get().Namespace(namespace).Resource(resourceOf(kind)).Do(ctx).Get()
		switch {
		case apierrors.IsForbidden(err):
			refusals = append(refusals, err)
			continue
		case apierrors.IsNotFound(err) && kind == v1beta1.KindBlueGreen:
			continue // Older releases of the Apache operator lack this CRD.
		case err != nil:
			return nil, nil, fmt.Errorf("listing %s: %w", resourceOf(kind), err)
		}
		err = meta.EachListItem(list, func(item runtime.Object) error {
			item.GetObjectKind().SetGroupVersionKind(v1beta1.GroupVersion.WithKind(kind))
			objects = append(objects, item.(v1beta1.Object))
			return nil
		})
		if err != nil {
			return nil, nil, err
		}
	}
	if len(refusals) == len(kinds) {
		return nil, nil, refusals[0]
	}
	return objects, refusals, nil
}

// requireJob fails for a session cluster.
func (t *target) requireJob() error {
	if t.Kind == workload.SessionCluster {
		return fmt.Errorf("%s is a session cluster, and has no job of its own. Name one of its FlinkSessionJobs", t)
	}
	return nil
}
