package flink

import (
	"bytes"
	"encoding/json"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/sluice-operator/sluice/api/v1beta1"
)

// OverrideKeys edits a spec's flinkConfiguration as the Apache operator's autoscaler does: it removes, and then sets,
// entries of exactly these names at the top level. An older name or a nested form of a key stays. It loses to a key that
// is set, but is still in force if the key is only removed.
//
// It leaves a flinkConfiguration that cannot be read as it is, so that its fault is still reported. It replaces the field
// and does not write through it, because a shallow copy of the spec may share it.
func OverrideKeys(spec *v1beta1.CommonSpec, removals []string, overrides map[string]string) {
	if Flatten(spec.FlinkConfiguration, FromCluster).Err != nil {
		return
	}
	var tree map[string]any
	if raw := spec.FlinkConfiguration; raw != nil {
		decoder := json.NewDecoder(bytes.NewReader(raw.Raw))
		// A number keeps its digits, because Flink receives it as text.
		decoder.UseNumber()
		_ = decoder.Decode(&tree) // Flatten has read it, unless it is empty.
	}
	if tree == nil {
		tree = map[string]any{}
	}
	for _, key := range removals {
		delete(tree, key)
	}
	for key, value := range overrides {
		tree[key] = value
	}
	edited, _ := json.Marshal(tree) // It holds only decoded JSON and strings.
	spec.FlinkConfiguration = &runtime.RawExtension{Raw: edited}
}
