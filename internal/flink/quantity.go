package flink

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Quantities are limited because Kubernetes' parser computes every digit, which takes minutes for 1e-999999999.
const maxQuantityLength = 64

var longExponent = regexp.MustCompile(`[eE][-+]?\d{4}`)

var (
	errQuantity = errors.New("a Kubernetes quantity such as 500m or 10Gi")
	// ErrQuantityPastLimit says what was expected, as the errors of all the parsers do.
	ErrQuantityPastLimit = fmt.Errorf("a quantity within the limit of %d characters and an exponent of 3 digits",
		maxQuantityLength)
)

// QuantityPastLimit reports whether the text is too costly for Kubernetes' parser.
func QuantityPastLimit(text string) bool {
	return len(text) > maxQuantityLength || longExponent.MatchString(text)
}

// ParseQuantity reads a Kubernetes quantity.
func ParseQuantity(text string) (resource.Quantity, error) {
	if QuantityPastLimit(text) {
		return resource.Quantity{}, ErrQuantityPastLimit
	}
	quantity, err := resource.ParseQuantity(strings.TrimSpace(text))
	if err != nil {
		return resource.Quantity{}, errQuantity
	}
	return quantity, nil
}
