package check

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/sluice-operator/sluice/api/v1beta1"
	"github.com/sluice-operator/sluice/cmd/sluice/manifest"
	"github.com/sluice-operator/sluice/webhook/rules"
)

var (
	kinds = []string{v1beta1.KindDeployment, v1beta1.KindSessionJob, v1beta1.KindSnapshot}
	// telltaleFields show that a spec was written for this API, whatever its apiVersion says.
	telltaleFields = []string{"flinkVersion", "flinkConfiguration", "deploymentName", "jobReference"}
)

// decode returns the Flink resource that a document holds, or nil if it is another kind of object. What was meant as
// a Flink resource and cannot be judged is an error.
func decode(document manifest.Document) (v1beta1.Object, error) {
	group, _, _ := strings.Cut(document.APIVersion, "/")
	nearKind := slices.ContainsFunc(kinds, func(kind string) bool { return within(2, document.Kind, kind) })
	meant := strings.EqualFold(group, v1beta1.GroupVersion.Group) || nearKind && !otherProduct(document)
	if !meant || document.Kind == rules.KindBlueGreen {
		return nil, nil
	}
	object := v1beta1.New(document.Kind)
	if object == nil {
		return nil, document.Fault("kind", "%s has no such kind; use %s, %s or %s",
			v1beta1.GroupVersion, v1beta1.KindDeployment, v1beta1.KindSessionJob, v1beta1.KindSnapshot)
	}
	if document.APIVersion != v1beta1.GroupVersion.String() {
		return nil, document.Fault("apiVersion", "the apiVersion of a %s is %s", document.Kind, v1beta1.GroupVersion)
	}
	if err := object.UnmarshalJSON(document.JSON); err != nil {
		fault := v1beta1.NewDecodeFault(err)
		return nil, document.Fault(cmp.Or(fault.Field, "metadata"), "%s", fault.Cause())
	}
	return object, nil
}

// otherProduct tells another API's kind of the same name from a slip in the apiVersion.
func otherProduct(document manifest.Document) bool {
	group, _, grouped := strings.Cut(strings.ToLower(document.APIVersion), "/")
	// A group without a dot is one of Kubernetes' own.
	if !grouped || !strings.Contains(group, ".") || within(3, group, v1beta1.GroupVersion.Group) {
		return false
	}
	for _, part := range []string{"flink", "apache", "sluice", ".k8s.io"} {
		if strings.Contains(group, part) {
			return false
		}
	}
	var object struct{ Spec map[string]json.RawMessage }
	_ = json.Unmarshal(document.JSON, &object) // A spec that is no mapping has no fields.
	return !slices.ContainsFunc(telltaleFields, func(field string) bool { return object.Spec[field] != nil })
}

// within reports whether two names differ by at most so many letters, whatever their case.
func within(slips int, written, meant string) bool {
	return len(written) <= len(meant)+slips &&
		levenshtein.ComputeDistance(strings.ToLower(written), strings.ToLower(meant)) <= slips
}
