package rules

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

var (
	ownerInvalid = define("owner-invalid", Error,
		"The owner annotation is malformed, or names a kind that the chart does not list.")
	ownerMissing = define("owner-missing", Error,
		"The owner annotation names nothing in the namespace. A warning on a dry run.")
	ownerUnreadable = define("owner-unreadable", Error,
		"The requester may not read the object that the owner annotation names.")
	ownerNotSet = define("owner-not-set", Warning,
		"An annotation about ownership has no effect: there is no launcher, or the resource already exists.")
)

const (
	ownerField   = "metadata.annotations[" + v1beta1.AnnotationOwner + "]"
	cascadeField = "metadata.annotations[" + v1beta1.AnnotationCascade + "]"
)

// ParseOwner reads <kind>/<name>, with the kind in any letter case. It is valid if the kind is listed.
func (i Installation) ParseOwner(annotation string) (kind schema.GroupKind, name string, valid bool) {
	written, name, wellFormed := splitOwner(annotation)
	for _, kind := range i.OwnerKinds {
		if strings.EqualFold(written, kind.Kind) || strings.EqualFold(written, kind.String()) {
			return kind, name, wellFormed
		}
	}
	return schema.GroupKind{}, "", false
}

func splitOwner(annotation string) (kind, name string, wellFormed bool) {
	kind, name, _ = strings.Cut(annotation, "/")
	return kind, name, kind != "" && fieldValidator.Var(name, "required,max=253,excludesall=/%,ne=.,ne=..") == nil
}

func checkOwner(v *validation) {
	annotations := v.New.Object.GetAnnotations()
	checkOneOf(v, cascadeField, annotations[v1beta1.AnnotationCascade], "true false")
	owner, asked := annotations[v1beta1.AnnotationOwner]
	if v.Old != nil {
		checkOwnershipEdit(v, owner)
		return
	}
	if !asked {
		return
	}
	if owner != v1beta1.OwnerLauncher {
		checkOwnerName(v, owner)
	}
	switch v.Facts.Owner.State {
	case OwnerAbsent:
		v.report(ownerMissing.ErrorIf(!v.DryRun), ownerField,
			fmt.Sprintf("no %s in namespace %s, and an owner can be set only on create.",
				quote(owner), quote(v.New.Object.GetNamespace())),
			"Create it first, or correct the name. "+applyAgain)
	case OwnerUnreadable:
		v.report(ownerUnreadable, ownerField,
			"you may not get "+quote(owner)+", so it cannot become the owner.",
			"Ask for that right, or name another owner.")
	case OwnerNoLauncher:
		v.report(ownerNotSet, ownerField,
			"the request does not come from a pod in this namespace, so there is no launcher to own the resource.",
			"Apply it from such a pod with its service account's token, or name an owner as <kind>/<name>.")
	case OwnerLookupFailed:
		v.report(ownerNotSet, ownerField,
			"the owner "+quote(owner)+" could not be looked up.",
			"Look at metadata.ownerReferences; if it is not there, create the resource again.")
	default:
	}
}

func checkOwnerName(v *validation, owner string) {
	if kind, _, wellFormed := splitOwner(owner); !wellFormed {
		v.report(ownerInvalid, ownerField,
			quote(owner)+" does not name an owner.",
			"Write <kind>/<name>, such as Job/nightly, or launcher.")
	} else if _, _, listed := v.ParseOwner(owner); !listed && v.OwnerKinds != nil {
		v.report(ownerInvalid, ownerField,
			"the kind "+quote(kind)+" cannot be an owner here.",
			fmt.Sprintf("Use one of %v, or ask an administrator to add it to the chart value ownerKinds.", v.OwnerKinds))
	}
}

func checkOwnershipEdit(v *validation, owner string) {
	if owner != "" && owner != v.Old.Object.GetAnnotations()[v1beta1.AnnotationOwner] {
		v.report(ownerNotSet, ownerField,
			"an owner is set only on create, so this edit does not change it.",
			"Edit metadata.ownerReferences yourself, or create the resource again.")
	}
}
