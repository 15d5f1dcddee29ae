package policy

import (
	"encoding/json"
	"slices"
	"strconv"
	"sync"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/interpreter"
	kjson "sigs.k8s.io/json"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/flink"
	"github.com/sluice-operator/sluice/internal/flink/launch"
	"github.com/sluice-operator/sluice/webhook/rules"
)

// scene is what the rules see of one version of a resource, and what they have spent on it.
type scene struct {
	*clusterView
	subject   rules.Subject
	variables variables
	budget    *budget
	// turns counts the turns of loops in the expression that is running.
	turns uint64
	// guessed reports that a rule has read something that depends on a cluster that is not known.
	guessed bool
	// doubt is set once a rule has read something that the manifests do not tell.
	doubt *doubt

	// role is the process whose configuration the rule that is running sees.
	role flink.RoleName
}

// variables are worked out when a rule first reads them.
type variables map[string]func() any

func (v variables) ResolveName(name string) (any, bool) {
	if get, found := v[name]; found {
		return get(), true
	}
	return nil, false
}

func (variables) Parent() interpreter.Activation { return nil }

func newScene(in rules.Input, subject rules.Subject) *scene {
	return newSceneOn(newClusterView(subject.Cluster, in.Facts.Target.Object, in.GateOnly), subject, in.Old, &budget{})
}

// newSceneOn takes a view of the subject's cluster and a budget, which other scenes may share.
func newSceneOn(cluster *clusterView, subject rules.Subject, old *rules.Subject, budget *budget) *scene {
	s := &scene{clusterView: cluster, subject: subject, budget: budget}
	sessionJob := workloadOf(subject.Object) == v1alpha1.SessionJob
	// fromCluster is for a variable that, for a session job, depends on its cluster.
	fromCluster := func(get func() any) func() any {
		return func() any {
			s.guessed = s.guessed || sessionJob && subject.Cluster == nil
			return get()
		}
	}
	effective := func(overrides []launch.Override) settings { return effectiveSettings(subject, s.settings(), overrides) }
	job := sync.OnceValue(func() any { return s.job(effective) })
	if subject.Job == nil || subject.Job.Spec.Parallelism == nil {
		job = fromCluster(job)
	}
	s.variables = variables{
		mayLoop: func() any {
			s.turns++
			return s.turns <= maxTurns
		},
		"object": sync.OnceValue(func() any { return document(subject.Object) }),
		"oldObject": sync.OnceValue(func() any {
			if old == nil {
				return types.NullValue
			}
			return document(old.Object)
		}),
		"cluster": fromCluster(sync.OnceValue(func() any {
			if !sessionJob || subject.Cluster == nil {
				return types.NullValue
			}
			return s.document()
		})),
		"flinkVersion": fromCluster(func() any {
			if version := versionOf(subject); version.Known() {
				return version.String()
			}
			return ""
		}),
		"config": fromCluster(s.perRole(func(overrides []launch.Override) any { return s.config(effective(overrides)) })),
		"ownConfig": s.perRole(func(overrides []launch.Override) any {
			if sessionJob {
				overrides = nil // They are its cluster's.
			}
			_, own := configOf(subject)
			return s.settingsMap(ownSettings(own, overrides))
		}),
		"job": job,
		"pods": fromCluster(func() any {
			value, unread := s.pods()
			s.doubt = gravest(s.doubt, s.viewDoubt(), unread)
			return value
		}),
		"credentials": sync.OnceValue(func() any { return credentialsOf(subject) }),
	}
	return s
}

// roles returns the processes for each of which a rule must hold. Without overrides they have one configuration.
func (s *scene) roles() []flink.RoleName {
	if started := s.started(); slices.Equal(started.JobManager, started.TaskManager) {
		return []flink.RoleName{flink.JobManager}
	}
	return []flink.RoleName{flink.JobManager, flink.TaskManager}
}

// perRole builds a variable once for each role, from the overrides that reach it.
func (s *scene) perRole(build func(overrides []launch.Override) any) func() any {
	jobManager := sync.OnceValue(func() any { return build(s.started().JobManager) })
	taskManager := sync.OnceValue(func() any { return build(s.started().TaskManager) })
	return func() any {
		if s.role == flink.TaskManager {
			return taskManager()
		}
		return jobManager()
	}
}

func (s *scene) scrub(text string) string {
	var args []string
	if s.subject.Job != nil {
		args = jobSpecOf(s.subject).Args
	}
	overridden := flink.Config{}
	for i, override := range s.started().Overrides() {
		overridden[override.Key+"."+strconv.Itoa(i)] = flink.Setting{Value: override.Value} // Each role may have its own.
	}
	effective, own := configOf(s.subject)
	text = flink.Redact(text, effective, args)
	return flink.Redact(flink.Redact(text, own, nil), overridden, nil)
}

func configOf(subject rules.Subject) (effective, own flink.Config) {
	switch {
	case subject.Job != nil:
		return subject.Job.Config, subject.Job.Own.Config
	case subject.Cluster != nil:
		return subject.Cluster.Config, subject.Cluster.Own.Config
	default:
		return nil, nil
	}
}

func versionOf(subject rules.Subject) flink.Version {
	if subject.Cluster == nil {
		return flink.Version{}
	}
	return subject.Cluster.Version
}

func tree(value any) (fields map[string]any) {
	data, _ := json.Marshal(value) // It was decoded from JSON.
	_ = kjson.UnmarshalCaseSensitivePreserveInts(data, &fields)
	return fields
}

// document holds only what an author writes, so that a file and a stored object look the same.
func document(object v1beta1.Object) map[string]any {
	kind := v1beta1.KindSnapshot
	switch object.(type) {
	case *v1beta1.FlinkDeployment:
		kind = v1beta1.KindDeployment
	case *v1beta1.FlinkSessionJob:
		kind = v1beta1.KindSessionJob
	}
	return map[string]any{
		"apiVersion": v1beta1.GroupVersion.String(), "kind": kind, "spec": tree(object)["spec"],
		"metadata": map[string]any{
			"name": object.GetName(), "namespace": object.GetNamespace(), "labels": object.GetLabels(), "annotations": object.GetAnnotations(),
		},
	}
}
