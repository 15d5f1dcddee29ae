package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// fieldManager does not begin with "kubectl", since Flux removes the fields of such managers even if Git lacks them.
const fieldManager = "sluice-kubectl-plugin"

// fields is a part of a merge patch.
type fields map[string]any

// edit is a change of the spec that Sluice then carries out.
type edit struct {
	// effect says what will happen to the job and its state. With admissionKnows, admission says the rest.
	effect         string
	admissionKnows bool
	// field is the one that a GitOps tool may set back.
	field       string
	spec        fields
	annotations fields
	// suspends and restores say which command has made the edit.
	suspends, restores bool
	// holds reports whether a later spec still has the change.
	holds func(*v1beta1.CommonSpec) bool
	// confirm may call the edit off. It may be nil.
	confirm func() error
}

// editCommand makes a command apply the edit that plan returns, and wait for the result.
func (p *plugin) editCommand(command *cobra.Command, plan func(context.Context, *target) (*edit, error)) *cobra.Command {
	wait := command.Flags().Bool("wait", true, "wait until the resource is Ready or Stalled")
	dryRun := command.Flags().Bool("dry-run", false, "say what would happen, and only check the edit")
	p.addOutputFlag(command)
	p.addTimeoutFlag(command)
	return p.onTarget(command, func(ctx context.Context, t *target) error {
		if err := t.requireEditable(); err != nil {
			return err
		}
		e, err := plan(ctx, t)
		if err != nil {
			return err
		}
		if err := p.sayEffect(ctx, t, e); err != nil {
			return err
		}
		if tool := gitOpsTool(t.named); tool != "" {
			p.say("Warning: %s manages %s, and will undo this if the manifest in Git sets %s. Change it there too.",
				tool, t, e.field)
		}
		if *dryRun {
			p.say("Nothing was changed (dry run).")
			return p.awaitEdit(ctx, t, e, t.named.GetGeneration(), false)
		}
		if e.confirm != nil {
			if err := e.confirm(); err != nil {
				return err
			}
		}
		generation, err := p.patch(ctx, t, e, false)
		if err != nil {
			return err
		}
		return p.awaitEdit(ctx, t, e, generation, *wait)
	})
}

// sayEffect also checks the edit in a dry run, so that no one confirms an edit that is then refused.
func (p *plugin) sayEffect(ctx context.Context, t *target, e *edit) error {
	if _, err := p.patch(ctx, t, e, true); err != nil {
		return err
	}
	if e.admissionKnows {
		p.say("%s", cmp.Or(p.warnings.effect, "Admission does not say what happens to the state."))
	}
	if e.effect != "" {
		p.say("%s", e.effect)
	}
	return nil
}

func (t *target) requireEditable() error {
	switch owner := v1beta1.ParentOf(t.named); {
	case summarize(t.runner).Reason == reasonOtherOperator:
		return fmt.Errorf("%s is run by another operator, so edit it with kubectl", t)
	case owner != nil:
		return fmt.Errorf("%s is a colour of a blue/green deployment, which would undo an edit. Name %s instead", t, owner.Name)
	case t.named.GetDeletionTimestamp() != nil:
		return fmt.Errorf("%s is being deleted", t)
	case t.named.GetAnnotations()[v1beta1.AnnotationPaused] == "true":
		return fmt.Errorf("%s is paused, so Sluice would not act. Remove the annotation %s first", t, v1beta1.AnnotationPaused)
	default:
		return nil
	}
}

// patch returns the generation that has the edit.
func (p *plugin) patch(ctx context.Context, t *target, e *edit, dryRun bool) (int64, error) {
	spec := e.spec
	if kindOf(t.named) == v1beta1.KindBlueGreen {
		spec = fields{"template": fields{"spec": spec}}
	}
	// With the UID, the patch fails on another resource of the same name.
	metadata := fields{"uid": t.named.GetUID()}
	if e.annotations != nil {
		metadata["annotations"] = e.annotations
	}
	body, err := json.Marshal(fields{"metadata": metadata, "spec": spec})
	if err != nil {
		return 0, err
	}
	request := p.on(p.flink.Patch(types.MergePatchType), resourceOf(kindOf(t.named))).Name(t.named.GetName()).
		Param("fieldManager", fieldManager).
		Body(body)
	if dryRun {
		request.Param("dryRun", metav1.DryRunAll)
	}
	patched := v1beta1.New(kindOf(t.named))
	err = request.Do(ctx).Into(patched)
	return patched.GetGeneration(), err
}

// awaitEdit prints the state of the resource, by default once Sluice has carried the edit out.
func (p *plugin) awaitEdit(ctx context.Context, t *target, e *edit, generation int64, wait bool) error {
	var s summary
	err := p.waitFor(ctx, func(ctx context.Context) (string, bool, error) {
		object, err := p.get(ctx, kindOf(t.named), t.named.GetName())
		if err != nil {
			return "", false, err
		}
		s = summarize(object)
		switch {
		case !wait:
			return "", true, nil
		case object.GetUID() != t.named.GetUID():
			return "", false, failed("%s was deleted and created again", t)
		case object.GetGeneration() > generation && !e.holds(specOf(object)):
			return "", false, failed("someone else has changed %s of %s since", e.field, t)
		case e.suspends && s.Reason == v1beta1.ReasonSpecRefused && t.runner == t.named && t.LastReconciled != nil:
			return "Stopping the job, although the rest of its spec is refused.", s.suspended, nil
		case s.Ready || s.Stalled:
			return "", true, nil
		default:
			return s.explanation(), false, nil
		}
	})
	if err != nil {
		return err
	}
	err = p.print(s, func(out io.Writer) {
		row(out, fmt.Sprintf("%s is %s, %s", t, s.readiness(), s.explanation()))
		if s.RestorePoint != "" && !strings.Contains(s.Message, s.RestorePoint) {
			row(out, "It resumes from "+s.RestorePoint)
		}
	})
	switch {
	case err != nil || !wait || !s.Stalled || s.suspended && e.suspends:
		return err
	case s.Reason == v1beta1.ReasonRestorePathUnusable && e.restores:
		return failed("the job is left as it was. Restore it from a path that restore-points lists, " +
			"or remove job.savepointRedeployNonce to call that off")
	default:
		return failed("%s is Stalled. The edit stays in its spec", t)
	}
}

// specOf returns the spec that the user edits, which for a blue/green deployment is its template.
func specOf(object v1beta1.Object) *v1beta1.CommonSpec {
	switch object := object.(type) {
	case *v1beta1.FlinkSessionJob:
		return &object.Spec.CommonSpec
	case *v1beta1.FlinkBlueGreenDeployment:
		return &object.Spec.Template.Spec.CommonSpec
	default:
		return &object.(*v1beta1.FlinkDeployment).Spec.CommonSpec
	}
}

func jobOf(spec *v1beta1.CommonSpec) v1beta1.JobSpec { return ptr.Deref(spec.Job, v1beta1.JobSpec{}) }

func isSuspended(spec *v1beta1.CommonSpec) bool { return jobOf(spec).State == v1beta1.JobSuspended }

// newNonce is the time, so that it also differs from a value that was removed from the spec.
func newNonce(old *int64) int64 {
	nonce := time.Now().Unix()
	if old != nil && *old == nonce {
		nonce++
	}
	return nonce
}

// gitOpsTool names the tool that applies the resource from Git, or returns "".
func gitOpsTool(object metav1.Object) string {
	labels, annotations := object.GetLabels(), object.GetAnnotations()
	managers := map[string]bool{}
	for _, entry := range object.GetManagedFields() {
		managers[entry.Manager] = true
	}
	switch {
	case annotations["argocd.argoproj.io/tracking-id"] != "", labels["argocd.argoproj.io/instance"] != "",
		managers["argocd-controller"], managers["argocd-application-controller"]:
		return "Argo CD"
	case annotations["kustomize.toolkit.fluxcd.io/reconcile"] == "disabled":
		return ""
	case labels["kustomize.toolkit.fluxcd.io/name"] != "", labels["helm.toolkit.fluxcd.io/name"] != "":
		return "Flux"
	default:
		return ""
	}
}
