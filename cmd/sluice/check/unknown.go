package check

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "sigs.k8s.io/json"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// shape is a resource as strict decoding needs it: the API's own types decode leniently.
type shape[Spec any] struct {
	metav1.TypeMeta
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     Spec              `json:"spec"`
	Status   json.RawMessage   `json:"status"`
}

var shapes = map[string]reflect.Type{
	v1beta1.KindDeployment: reflect.TypeFor[shape[v1beta1.FlinkDeploymentSpec]](),
	v1beta1.KindSessionJob: reflect.TypeFor[shape[v1beta1.FlinkSessionJobSpec]](),
	v1beta1.KindSnapshot:   reflect.TypeFor[shape[v1beta1.FlinkStateSnapshotSpec]](),
}

func (r resource) unknownFields() (fields []string) {
	object := reflect.New(shapes[r.document.Kind]).Interface()
	unknown, _ := kjson.UnmarshalStrict(r.document.JSON, object, kjson.DisallowUnknownFields) // The rules report a wrong type.
	for _, err := range unknown {
		if field, named := errors.AsType[kjson.FieldError](err); named {
			fields = append(fields, field.FieldPath())
		}
	}
	return fields
}

var index = regexp.MustCompile(`\[\d+\]`)

// suggestField returns a fix for an unknown field: a sibling that it is a slip for, or where a field of its name lies.
func suggestField(kind, path string) (fix string, found bool) {
	known := map[string][]string{}
	addFields(known, "", shapes[kind])
	path = index.ReplaceAllString(path, "")
	cut := strings.LastIndex(path, ".") + 1
	parent, name := path[:cut], path[cut:]

	fewest := min(len(name)/3, 2) + 1
	for _, sibling := range known[parent] {
		if max(len(name)-len(sibling), len(sibling)-len(name)) > 2 {
			continue
		}
		if distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(sibling)); distance < fewest {
			fix, fewest = fmt.Sprintf("Did you mean %q?", sibling), distance
		}
	}
	if fix != "" {
		return fix, true
	}
	var places []string
	for _, other := range slices.Sorted(maps.Keys(known)) {
		if (strings.HasPrefix(other, parent) || strings.HasPrefix(parent, other)) && slices.Contains(known[other], name) {
			places = append(places, other+name)
		}
	}
	return "Check its indentation: did you mean " + strings.Join(places, " or ") + "?", len(places) > 0 && len(places) <= 2
}

// addFields lists the names of the fields below each prefix, such as "spec.job.".
func addFields(known map[string][]string, prefix string, of reflect.Type) {
	for of.Kind() == reflect.Pointer || of.Kind() == reflect.Slice {
		of = of.Elem()
	}
	if of.Kind() != reflect.Struct {
		return
	}
	for field := range of.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case field.Anonymous && name == "":
			addFields(known, prefix, field.Type)
		case name != "" && name != "-":
			known[prefix] = append(known[prefix], name)
			addFields(known, prefix+name+".", field.Type)
		}
	}
}
