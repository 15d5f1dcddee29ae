package v1beta1

import (
	"encoding/json"
	"reflect"
)

// Quantity is an amount of a resource, kept as it was written. Kubernetes' own type would read 2048m, which is
// 2 GiB to Flink, as 2.048 bytes, and would respell it.
// +kubebuilder:validation:XIntOrString
// +kubebuilder:validation:Type=""
type Quantity struct {
	text   string `json:"-"`
	number bool   `json:"-"`
}

// NewQuantity returns the quantity written as the given string.
func NewQuantity(text string) Quantity { return Quantity{text: text} }

// String returns the quantity as it was written.
func (q Quantity) String() string { return q.text }

// MarshalJSON writes a number as a number and a string as a string.
func (q Quantity) MarshalJSON() ([]byte, error) {
	if q.number {
		return []byte(q.text), nil
	}
	return json.Marshal(q.text)
}

// UnmarshalJSON reads a number or a string.
func (q *Quantity) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &q.text) == nil {
		q.number = false
		return nil
	}
	var number json.Number
	if json.Unmarshal(data, &number) != nil {
		return &json.UnmarshalTypeError{Value: "value", Type: reflect.TypeFor[string]()}
	}
	q.text = number.String()
	q.number = true
	return nil
}
