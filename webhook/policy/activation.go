package policy

import (
	"encoding/json"
	"slices"
	"strconv"
	"sync"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/interpreter"
	kjson "sigs.k8s.io/json"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/launch"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// activation holds the CEL variables for one version of a resource. It also notes what the running expression reads,
// since that decides whether its result can be trusted.
type activation struct {
	*clusterView
	subject   rules.Subject
	variables variables
	budget    *budget
	// iterations counts the iterations of all loops in the running expression.
	iterations uint64
	// neededCluster means that the running rule has read something that depends on a cluster that is not known.
	neededCluster bool
	// uncertainty is set once the running rule has read something that the manifests do not tell.
	uncertainty *uncertainty

	// role is the process whose configuration the running rule sees.
	role flink.RoleName
}

// variables is an interpreter.Activation that works out a variable only when a rule reads it.
type variables map[string]func() any

func (v variables) ResolveName(name string) (any, bool) {
	if get, found := v[name]; found {
		return get(), true
	}
	return nil, false
}

func (variables) Parent() interpreter.Activation { return nil }

func newActivation(in rules.Input, subject rules.Subject) *activation {
	cluster := newClusterView(subject.Cluster, in.Facts.Target.Object, in.GateOnly)
	return newActivationOn(cluster, subject, in.Old, &budget{})
}

// newActivationOn takes a view of the subject's cluster and a budget, which other activations may share.
func newActivationOn(cluster *clusterView, subject rules.Subject, old *rules.Subject, budget *budget) *activation {
	a := &activation{clusterView: cluster, subject: subject, budget: budget}

	// fromCluster wraps a variable whose value, for a session job, depends on its cluster.
	fromCluster := func(get func() any) func() any {
		return func() any {
			a.neededCluster = a.neededCluster || subject.IsSessionJob() && subject.Cluster == nil
			return get()
		}
	}
	effective := func(overrides []launch.Override) processConfig {
		return effectiveSettings(subject, a.settings(), overrides)
	}
	job := sync.OnceValue(func() any { return a.job(effective) })
	if subject.Job == nil || subject.Job.Spec.Parallelism == nil {
		job = fromCluster(job)
	}
	a.variables = variables{
		mayLoop: func() any {
			a.iterations++
			return a.iterations <= maxIterations
		},
		"object": sync.OnceValue(func() any { return authoredFields(subject.Object) }),
		"oldObject": sync.OnceValue(func() any {
			if old == nil {
				return types.NullValue
			}
			return authoredFields(old.Object)
		}),
		"cluster": fromCluster(sync.OnceValue(func() any {
			if !subject.IsSessionJob() || subject.Cluster == nil {
				return types.NullValue
			}
			return a.document()
		})),
		"flinkVersion": fromCluster(func() any {
			if version := subject.Version(); version.Known() {
				return version.String()
			}
			return ""
		}),
		"config": fromCluster(a.perRole(func(overrides []launch.Override) any { return a.config(effective(overrides)) })),
		"ownConfig": a.perRole(func(overrides []launch.Override) any {
			if subject.IsSessionJob() {
				overrides = nil // The overrides belong to the job's cluster.
			}
			return a.settingsMap(ownSettings(subject.OwnConfig(), overrides))
		}),
		"job": job,
		"pods": fromCluster(func() any {
			value, unreadable := a.pods()
			a.uncertainty = mostSerious(a.uncertainty, a.viewUncertainty(), unreadable)
			return value
		}),
		"credentials": sync.OnceValue(func() any { return credentialsOf(subject) }),
	}
	return a
}

// roles returns the processes for each of which a rule must hold. If both have the same overrides, one is enough.
func (a *activation) roles() []flink.RoleName {
	if startup := a.startup(); slices.Equal(startup.JobManager, startup.TaskManager) {
		return []flink.RoleName{flink.JobManager}
	}
	return []flink.RoleName{flink.JobManager, flink.TaskManager}
}

// perRole builds a variable once for each role, from the overrides that reach it.
func (a *activation) perRole(build func(overrides []launch.Override) any) func() any {
	jobManager := sync.OnceValue(func() any { return build(a.startup().JobManager) })
	taskManager := sync.OnceValue(func() any { return build(a.startup().TaskManager) })
	return func() any {
		if a.role == flink.TaskManager {
			return taskManager()
		}
		return jobManager()
	}
}

// redact removes the resource's secrets from a message that an expression has built.
func (a *activation) redact(message string) string {
	var args []string
	if a.subject.Job != nil {
		args = jobSpecOf(a.subject).Args
	}
	overridden := flink.Config{}
	for i, override := range a.startup().Overrides() {
		// The index keeps the values of both roles for one key.
		overridden[override.Key+"."+strconv.Itoa(i)] = flink.Setting{Value: override.Value}
	}
	message = flink.Redact(message, a.subject.Config(), args)
	message = flink.Redact(message, a.subject.OwnConfig(), nil)
	return flink.Redact(message, overridden, nil)
}

// toJSONMap returns a value as CEL sees it: as the maps, lists and scalars of its JSON.
func toJSONMap(value any) (fields map[string]any) {
	data, _ := json.Marshal(value) // The value was decoded from JSON, so it encodes.
	_ = kjson.UnmarshalCaseSensitivePreserveInts(data, &fields)
	return fields
}

// authoredFields returns only the fields that an author writes, so that a file and a stored object look the same.
func authoredFields(object v1beta1.Object) map[string]any {
	kind := v1beta1.KindSnapshot
	switch object.(type) {
	case *v1beta1.FlinkDeployment:
		kind = v1beta1.KindDeployment
	case *v1beta1.FlinkSessionJob:
		kind = v1beta1.KindSessionJob
	}
	return map[string]any{
		"apiVersion": v1beta1.GroupVersion.String(),
		"kind":       kind,
		"spec":       toJSONMap(object)["spec"],
		"metadata": map[string]any{
			"name":        object.GetName(),
			"namespace":   object.GetNamespace(),
			"labels":      object.GetLabels(),
			"annotations": object.GetAnnotations(),
		},
	}
}
