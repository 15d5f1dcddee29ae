package policy

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/api/v1beta1"
)

type exception struct {
	v1alpha1.Exception
	expires time.Time
}

// addException accepts an exception that has expired. Otherwise a policy would become invalid just because time passes.
func (p *Policy) addException(path *field.Path, source v1alpha1.Exception) {
	p.require(path.Child("reason"), source.Reason)
	oneOf(p, path.Child("appliesTo"), resourceTypes, source.AppliesTo...)
	if validation.IsDNS1123Label(source.Namespace) != nil {
		p.addError(field.Invalid(path.Child("namespace"), source.Namespace, "must be the name of one namespace"))
	}
	for i, name := range source.Names {
		if validation.IsDNS1123Subdomain(name) != nil {
			p.addError(field.Invalid(path.Child("names").Index(i), name, "must be the name of one resource"))
		}
	}
	expires, err := time.Parse(time.RFC3339, source.Expires)
	if err != nil {
		expires, err = time.Parse(time.DateOnly, source.Expires)
	}
	if err != nil {
		p.addError(field.Invalid(path.Child("expires"), source.Expires,
			"must be a date such as 2030-01-31, or a time such as 2030-01-31T12:00:00Z"))
	}
	if len(source.Rules) == 0 {
		p.addError(field.Required(path.Child("rules"), ""))
	}
	own := []string{ruleLabelRemoved}
	for _, rule := range p.rules {
		own = append(own, rule.Name)
	}
	for i, name := range source.Rules {
		at := path.Child("rules").Index(i)
		_, known := builtIn(name)
		switch {
		case slices.Contains(protectedRules, name):
			p.addError(field.Forbidden(at, "there are no exceptions to "+name))
		case strings.Contains(name, "/"):
			p.addError(field.Invalid(at, name,
				"write it without the name of a policy: an exception covers the rules of its own"))
		case !known && !slices.Contains(own, name):
			p.addError(field.Invalid(at, name, "neither this policy nor Sluice has a rule of this name"+suggestion(name, own)))
		}
	}
	p.exceptions = append(p.exceptions, exception{source, expires})
}

// excepts reports whether an exception exempts the object from a rule. If one has expired, the note is a sentence that
// says so, with a space before it.
func (p *Policy) excepts(rule string, object v1beta1.Object, now time.Time) (exempt bool, note string) {
	for _, e := range p.exceptions {
		switch {
		case e.Namespace != object.GetNamespace() || !slices.Contains(e.Rules, rule):
		case len(e.Names) > 0 && !slices.Contains(e.Names, object.GetName()):
		case len(e.AppliesTo) > 0 && !applies(e.AppliesTo, object):
		case now.Before(e.expires):
			return true, ""
		default:
			note = fmt.Sprintf(" Its exception expired on %s.", e.Expires)
		}
	}
	return false, note
}
