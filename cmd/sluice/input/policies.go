package input

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/cmd/sluice/manifest"
	"github.com/sluice-operator/sluice/webhook/policy"
)

// RequirePolicies is like Policies, for documents that the user has named as the policies to apply. It is also an
// error if they hold none, or two of one name.
func RequirePolicies(documents []manifest.Document, paths []string) (policy.Set, error) {
	policies, err := Policies(documents)
	if err != nil {
		return nil, err
	}
	if len(policies) == 0 {
		return nil, fmt.Errorf("there is no FlinkPolicy in %s", strings.Join(paths, ", "))
	}
	seen := map[string]bool{}
	for _, p := range policies {
		if seen[p.Name] {
			return nil, fmt.Errorf("two FlinkPolicies are named %q", p.Name)
		}
		seen[p.Name] = true
	}
	return policies, nil
}

// Policies compiles the FlinkPolicies among the documents. The error names every mistake, with its file and line.
func Policies(documents []manifest.Document) (policy.Set, error) {
	var policies policy.Set
	var errs []error
	for _, document := range documents {
		if document.Kind != v1alpha1.KindPolicy {
			continue
		}
		compiled := compilePolicy(document)
		for _, err := range compiled.Errors {
			line := document.Line(err.Field)
			errs = append(errs, fmt.Errorf("%s:%d: FlinkPolicy %q: %w", document.File, line, document.Name, err))
		}
		for _, key := range document.Misreadings().RepeatedKeys {
			if key.LosesBlock {
				errs = append(errs, document.Errorf(key.Path.Field(), "FlinkPolicy %q: %s", document.Name, key.Cause()))
			}
		}
		policies = append(policies, compiled)
	}
	return policies, errors.Join(errs...)
}

// compilePolicy adds to policy.Compile the checks that the API server makes before it stores a policy.
func compilePolicy(document manifest.Document) *policy.Policy {
	var source v1alpha1.FlinkPolicy
	unknown, err := decodeStrictly(document, &source)
	if err != nil {
		fault := v1beta1.NewDecodeFault(err)
		wrongType := field.TypeInvalid(field.NewPath(fault.Field), field.OmitValueType{}, "needs "+fault.Want)
		return &policy.Policy{Name: document.Name, Errors: field.ErrorList{wrongType}}
	}
	var errs field.ErrorList
	for _, path := range unknown {
		errs = append(errs, field.Forbidden(field.NewPath(path), "there is no such field"))
	}
	if want := v1alpha1.GroupVersion.String(); document.APIVersion != want {
		errs = append(errs, field.NotSupported(field.NewPath("apiVersion"), document.APIVersion, []string{want}))
	}
	if validation.IsDNS1123Subdomain(source.Name) != nil {
		errs = append(errs, field.Invalid(field.NewPath("metadata", "name"), source.Name,
			"must be lower-case letters, digits, hyphens and dots"))
	}
	compiled := policy.Compile(&source)
	compiled.Errors = append(errs, compiled.Errors...)
	return compiled
}
