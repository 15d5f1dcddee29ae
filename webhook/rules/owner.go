package rules

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

var (
	ownerInvalid    = define("owner-invalid", Error, "The owner annotation is malformed, or names a kind that the chart does not list.")
	ownerMissing    = define("owner-missing", Error, "The owner annotation names nothing in the namespace. A warning on a dry run.")
	ownerUnreadable = define("owner-unreadable", Error, "The requester may not read the object that the owner annotation names.")
	ownerNotSet     = define("owner-not-set", Warning, "An annotation about ownership has no effect: there is no launcher, or the resource already exists.")
)

const (
	ownerField   = "metadata.annotations[" + v1beta1.AnnotationOwner + "]"
	cascadeField = "metadata.annotations[" + v1beta1.AnnotationCascade + "]"
)

// ParseOwner reads <kind>/<name>, with the kind in any letter case. It is valid if the kind is listed.
func (s Installation) ParseOwner(annotation string) (kind schema.GroupKind, name string, valid bool) {
	written, name, wellFormed := splitOwner(annotation)
	for _, kind := range s.OwnerKinds {
		if strings.EqualFold(written, kind.Kind) || strings.EqualFold(written, kind.String()) {
			return kind, name, wellFormed
		}
	}
	return schema.GroupKind{}, "", false
}

func splitOwner(annotation string) (kind, name string, wellFormed bool) {
	kind, name, _ = strings.Cut(annotation, "/")
	return kind, name, kind != "" && shapes.Var(name, "required,max=253,excludesall=/%,ne=.,ne=..") == nil
}

func checkOwner(r *review) {
	annotations := r.New.Object.GetAnnotations()
	checkOneOf(r, cascadeField, annotations[v1beta1.AnnotationCascade], "true false")
	if r.Old != nil {
		checkOwnershipEdit(r)
		return
	}
	owner, asked := annotations[v1beta1.AnnotationOwner]
	if !asked {
		return
	}
	if owner != v1beta1.OwnerLauncher {
		checkOwnerName(r, owner)
	}
	switch r.Facts.Owner.State {
	case OwnerAbsent:
		r.report(ownerMissing.ErrorIf(!r.DryRun), ownerField,
			fmt.Sprintf("no %s in namespace %s, and an owner can be set only on create.", quote(owner), quote(r.New.Object.GetNamespace())),
			"Create it first, or correct the name. "+applyAgain)
	case OwnerUnreadable:
		r.report(ownerUnreadable, ownerField, "you may not get "+quote(owner)+", so it cannot become the owner.", "Ask for that right, or name another owner.")
	case OwnerNoLauncher:
		r.report(ownerNotSet, ownerField, "the request does not come from a pod in this namespace, so there is no launcher to own the resource.",
			"Apply it from such a pod with its service account's token, or name an owner as <kind>/<name>.")
	case OwnerLookupFailed:
		r.report(ownerNotSet, ownerField, "the owner "+quote(owner)+" could not be looked up.",
			"Look at metadata.ownerReferences; if it is not there, create the resource again.")
	default:
	}
}

func checkOwnerName(r *review, owner string) {
	if kind, _, wellFormed := splitOwner(owner); !wellFormed {
		r.report(ownerInvalid, ownerField, quote(owner)+" does not name an owner.", "Write <kind>/<name>, such as Job/nightly, or launcher.")
	} else if _, _, listed := r.ParseOwner(owner); !listed && r.OwnerKinds != nil {
		r.report(ownerInvalid, ownerField, "the kind "+quote(kind)+" cannot be an owner here.",
			fmt.Sprintf("Use one of %v, or ask an administrator to add it to the chart value ownerKinds.", r.OwnerKinds))
	}
}

func checkOwnershipEdit(r *review) {
	now, before := r.New.Object.GetAnnotations(), r.Old.Object.GetAnnotations()
	if owner := now[v1beta1.AnnotationOwner]; owner != "" && owner != before[v1beta1.AnnotationOwner] {
		r.report(ownerNotSet, ownerField, "an owner is set only on create, so this edit does not change it.",
			"Edit metadata.ownerReferences yourself, or create the resource again.")
	}
}
