package check

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	kjson "sigs.k8s.io/json"

	"github.com/sluice-operator/sluice/api/v1alpha1"
	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/cmd/sluice/manifest"
	"github.com/sluice-operator/sluice/webhook/admission"
	"github.com/sluice-operator/sluice/webhook/policy"
)

// Policies compiles the FlinkPolicies among the documents. The error names every fault, with its file and line.
func Policies(documents []manifest.Document) (policies policy.Set, err error) {
	var faults []error
	for _, document := range documents {
		if document.Kind != v1alpha1.KindPolicy {
			continue
		}
		compiled := compilePolicy(document)
		for _, fault := range compiled.Faults {
			faults = append(faults, fmt.Errorf("%s:%d: FlinkPolicy %q: %w", document.File, document.Line(fault.Field), document.Name, fault))
		}
		for _, repeat := range document.Misreadings().Repeats {
			if repeat.Block {
				faults = append(faults, document.Fault(repeat.Path.Field(), "FlinkPolicy %q: %s", document.Name, lostMessage(repeat)))
			}
		}
		policies = append(policies, compiled)
	}
	return policies, errors.Join(faults...)
}

func compilePolicy(document manifest.Document) *policy.Policy {
	var source v1alpha1.FlinkPolicy
	var faults field.ErrorList
	unknown, err := kjson.UnmarshalStrict(document.JSON, &source, kjson.DisallowUnknownFields)
	if err != nil {
		fault := v1beta1.NewDecodeFault(err)
		faults = append(faults, field.TypeInvalid(field.NewPath(fault.Field), field.OmitValueType{}, "needs "+fault.Want))
		return &policy.Policy{Name: document.Name, Faults: faults}
	}
	for _, err := range unknown {
		if named, has := errors.AsType[kjson.FieldError](err); has {
			faults = append(faults, field.Forbidden(field.NewPath(named.FieldPath()), "there is no such field"))
		}
	}
	if want := v1alpha1.GroupVersion.String(); document.APIVersion != want {
		faults = append(faults, field.NotSupported(field.NewPath("apiVersion"), document.APIVersion, []string{want}))
	}
	if validation.IsDNS1123Subdomain(source.Name) != nil {
		faults = append(faults, field.Invalid(field.NewPath("metadata", "name"), source.Name, "must be lower-case letters, digits, hyphens and dots"))
	}
	compiled := policy.Compile(&source)
	compiled.Faults = slices.Concat(faults, compiled.Faults)
	return compiled
}

// addPolicyFacts records the labels of namespaces, and each cluster as it would be stored, since its session jobs
// inherit the defaults that it gets. A FlinkPolicy in the input is checked and not applied: whoever writes the
// manifests does not choose the policies.
func addPolicyFacts(ctx context.Context, files *admission.FileSet, documents []manifest.Document, resources []resource, options Options) error {
	for _, document := range documents {
		var namespace corev1.Namespace
		if document.APIVersion == "v1" && document.Kind == "Namespace" && json.Unmarshal(document.JSON, &namespace) == nil {
			files.AddNamespace(document.File, &namespace)
		}
	}
	for _, resource := range resources {
		if file := resource.document.File; len(options.Policies) > 0 && resource.document.Kind == v1beta1.KindDeployment {
			validator := admission.Validator{Installation: options.Installation, Source: files.SourceFor(file), Policies: options.Policies}
			files.AddResource(file, v1beta1.KindDeployment, validator.Default(ctx, admission.Request{New: resource.object}, false))
		}
	}
	_, err := Policies(documents)
	return err
}
