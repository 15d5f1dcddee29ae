package v1beta1

import (
	"encoding/json"
	"fmt"
)

// RecordedSpec is the content of lastReconciledSpec and lastStableSpec, in the Apache operator's shape.
// +kubebuilder:object:generate=false
type RecordedSpec[Spec FlinkDeploymentSpec | FlinkSessionJobSpec] struct {
	Spec     Spec           `json:"spec"`
	Metadata RecordMetadata `json:"resource_metadata"`
}

// RecordMetadata is what the Apache operator stores beside a recorded spec.
// +kubebuilder:object:generate=false
type RecordMetadata struct {
	APIVersion string `json:"apiVersion"`
	// FirstDeployment is true from the first attempt until the first upgrade or cancellation.
	FirstDeployment bool `json:"firstDeployment"`
}

// ParseRecordedSpec reads a recorded spec, also in the older form without a wrapper. It returns nil for no record.
func ParseRecordedSpec[Spec FlinkDeploymentSpec | FlinkSessionJobSpec](text string) (*RecordedSpec[Spec], error) {
	if text == "" {
		return nil, nil
	}
	var record RecordedSpec[Spec]
	err := json.Unmarshal([]byte(text), &record)
	if err == nil && record.Metadata.APIVersion == "" {
		err = json.Unmarshal([]byte(text), &record.Spec)
	}
	if err != nil {
		fault := NewDecodeFault(err)
		return nil, fmt.Errorf("the recorded spec does not decode at %q", fault.Field)
	}
	return &record, nil
}
