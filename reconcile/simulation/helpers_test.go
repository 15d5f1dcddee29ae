package simulation

import (
	"encoding/json"
	"reflect"

	mergepatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func kindOf(object any) string {
	switch object := object.(type) {
	case *metav1.PartialObjectMetadata:
		return object.Kind
	case *metav1.PartialObjectMetadataList:
		return object.Kind
	default:
		return reflect.TypeOf(object).Elem().Name()
	}
}

func deepCopy[T client.Object](object T) T { return object.DeepCopyObject().(T) }

func fieldOf(object client.Object, name string) reflect.Value {
	return reflect.ValueOf(object).Elem().FieldByName(name)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func mergePatched(object client.Object, patch []byte) client.Object {
	merged := reflect.New(reflect.TypeOf(object).Elem()).Interface().(client.Object)
	data := must(mergepatch.MergePatch(must(json.Marshal(object)), patch))
	return must(merged, json.Unmarshal(data, merged))
}
