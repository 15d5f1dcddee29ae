package bluegreen

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/internal/render"
	"github.com/sluice-operator/sluice/internal/text"
	"github.com/sluice-operator/sluice/internal/workload"
)

// This file keeps the Service and the Ingress that have the parent's name.

// serving returns the child that has the job's JobManager, or would have. It may be nil.
func (p *planner) serving() *Child {
	transition := p.state.Transition
	if transition != nil && transition.Strategy == v1beta1.StrategyHandover && transition.Step == v1beta1.TransitionStarting {
		return p.other()
	}
	return p.active()
}

// routes returns the writes that make the Service and the Ingress lead to the serving child, and what keeps one of them
// from that.
func (p *planner) routes() (writes []Write, problem *step) {
	child := p.serving()
	if child == nil || child.Deployed() == nil || p.Parent.Undecodable() != nil {
		return nil, nil
	}
	keep := func(wanted Object, stored *metav1.PartialObjectMetadata) {
		digest := text.Digest(wanted)
		switch {
		case stored != nil && !p.owns(stored):
			problem = stalled(v1beta1.ReasonNameTaken, "The job is not affected, but the %s %q belongs to something else. "+
				"Delete it, and Sluice creates its own.", stored.Kind, stored.Name)
		case stored == nil || stored.Annotations[workload.AnnotationDigest] != digest:
			wanted.SetAnnotations(labels.Merge(wanted.GetAnnotations(), labels.Set{workload.AnnotationDigest: digest}))
			wanted.SetOwnerReferences([]metav1.OwnerReference{p.controllerReference()})
			writes = append(writes, Write{Verb: Apply, Object: wanted})
		}
	}
	cluster := child.Deployed().Cluster
	keep(render.StableService(p.Parent.Name, cluster), p.Service)
	if ingress := render.StableIngress(p.Parent.Name, p.Parent.Spec.Ingress, cluster); ingress != nil {
		keep(ingress, p.Ingress)
	} else if p.Ingress != nil && p.owns(p.Ingress) {
		writes = append(writes, Write{Verb: Delete, Stored: p.Ingress})
	}
	if p.RouteFailure != nil {
		problem = progressing(v1beta1.ReasonDeployFailed,
			"The job is not affected, but its Service or Ingress cannot be written: %s", p.RouteFailure.Message)
	}
	return writes, problem
}

func (p *planner) owns(object metav1.Object) bool { return metav1.IsControlledBy(object, p.Parent) }
