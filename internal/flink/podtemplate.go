package flink

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "sigs.k8s.io/json"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// MainContainer is the name of the container that Flink runs in.
const MainContainer = "flink-main-container"

// TemplateFileKeys name a pod template on the disk of Flink's client, which is the Apache operator's disk.
var TemplateFileKeys = []string{
	"kubernetes.pod-template-file", "kubernetes.pod-template-file.default", "kubernetes.pod-template-file.jobmanager",
	"kubernetes.pod-template-file.taskmanager",
}

// Template is one pod template as the manifest holds it.
type Template struct {
	Field string
	Pod   corev1.Pod
	// Fault says why Pod is incomplete.
	Fault *v1beta1.DecodeFault
	// LimitError says why Pod was not decoded at all.
	LimitError *LimitError
	// Unknown are the paths, inside the template, of fields that a Pod does not have.
	Unknown []string

	raw []byte
}

func decodeTemplate(field string, raw *runtime.RawExtension) *Template {
	if raw == nil || len(raw.Raw) == 0 {
		return nil
	}
	template := &Template{Field: field, raw: raw.Raw, LimitError: checkTemplateLimits(field, raw.Raw)}
	if template.LimitError != nil {
		return template
	}
	unknown, err := kjson.UnmarshalStrict(raw.Raw, &template.Pod, kjson.DisallowUnknownFields)
	if err != nil {
		template.Fault = v1beta1.NewDecodeFault(err)
	}
	for _, err := range unknown {
		if field, named := err.(kjson.FieldError); named { //nolint:errorlint // These are never wrapped.
			template.Unknown = append(template.Unknown, field.FieldPath())
		}
	}
	return template
}

// mergeTemplates merges a role's template into the base, as the Apache operator does. Both must decode.
func mergeTemplates(base, role *Template, byName bool) corev1.Pod {
	var under, over any
	_ = kjson.UnmarshalCaseSensitivePreserveInts(base.raw, &under)
	_ = kjson.UnmarshalCaseSensitivePreserveInts(role.raw, &over)
	merged, _ := json.Marshal(mergeJSON(under, over, byName))
	var pod corev1.Pod
	_ = kjson.UnmarshalCaseSensitivePreserveInts(merged, &pod)
	return pod
}

func mergeJSON(under, over any, byName bool) any {
	switch over := over.(type) {
	case nil:
		return under
	case map[string]any:
		if object, isObject := under.(map[string]any); isObject {
			for key, value := range over {
				object[key] = mergeJSON(object[key], value, byName)
			}
			return object
		}
	case []any:
		if list, isList := under.([]any); isList {
			return mergeLists(list, over, byName)
		}
	}
	return over
}

func mergeLists(under, over []any, byName bool) []any {
	unnamed := func(element any) bool { return nameOf(element) == "" }
	matchNames := byName && !slices.ContainsFunc(under, unnamed) && !slices.ContainsFunc(over, unnamed)
	places := map[string]int{}
	for i, element := range under {
		places[nameOf(element)] = i
	}
	for i, element := range over {
		place := i
		matched := i < len(under)
		if matchNames {
			place, matched = places[nameOf(element)]
		}
		if !matched {
			under = append(under, element)
		} else if _, isObject := element.(map[string]any); isObject {
			// Only objects are merged. In a list of scalars, such as args, the base wins where both have an element.
			under[place] = mergeJSON(under[place], element, byName)
		}
	}
	return under
}

func nameOf(element any) string {
	object, _ := element.(map[string]any)
	name, _ := object["name"].(string)
	return name
}
