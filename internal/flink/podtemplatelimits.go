package flink

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	jsonfields "k8s.io/apimachinery/third_party/forked/golang/json"
)

// The limits of one pod template. A limit on size is not enough, because the three bytes "{}," decode to a Container of
// 400 bytes.
const (
	maxTemplateSize = 1 << 20
	maxContainers   = 1000
	maxEntries      = 20000
)

// LimitError names a part of a pod template that exceeds a limit.
type LimitError struct {
	// Field is the path in a manifest.
	Field string
	// Cause names the limit.
	Cause string
}

func (e *LimitError) Error() string { return e.Field + " " + e.Cause }

// templateScan walks a pod template's JSON along the type of a Pod and counts, without decoding any value.
type templateScan struct {
	decoder             *json.Decoder
	containers, entries int
}

// checkTemplateLimits returns why a template is too costly to decode, or nil.
func checkTemplateLimits(field string, raw []byte) *LimitError {
	if len(raw) > maxTemplateSize {
		return &LimitError{field, fmt.Sprintf("is larger than the limit of %d MiB for a pod template", maxTemplateSize>>20)}
	}
	if !json.Valid(raw) {
		return nil // The decoder reports that before it builds anything.
	}
	scan := templateScan{decoder: json.NewDecoder(bytes.NewReader(raw))}
	scan.decoder.UseNumber()
	return scan.value(field, reflect.TypeFor[corev1.Pod]())
}

// value reads the next value, which would be decoded into the given type. The JSON is valid, so no read fails.
func (s *templateScan) value(field string, into reflect.Type) *LimitError {
	if into.Kind() == reflect.Pointer {
		into = into.Elem()
	}
	if into == reflect.TypeFor[resource.Quantity]() {
		if QuantityPastLimit(strings.Trim(s.text(), `"`)) {
			return &LimitError{field, "is not " + ErrQuantityPastLimit.Error()}
		}
		return nil
	}
	if !slices.Contains([]reflect.Kind{reflect.Struct, reflect.Map, reflect.Slice}, into.Kind()) {
		s.text()
		return nil
	}
	token, _ := s.decoder.Token()
	switch token {
	case json.Delim('{'):
		return s.mapping(field, into)
	case json.Delim('['):
		return s.list(field, into)
	default:
		return nil
	}
}

// text returns the next value as it is written.
func (s *templateScan) text() string {
	var raw json.RawMessage
	_ = s.decoder.Decode(&raw)
	return string(raw)
}

func (s *templateScan) mapping(field string, into reflect.Type) *LimitError {
	for s.decoder.More() {
		token, _ := s.decoder.Token()
		key, _ := token.(string)
		member := memberType(into, key)
		if member == nil {
			s.text() // A Pod has no such field.
			continue
		}
		if into.Kind() == reflect.Map {
			if err := s.count(field, member); err != nil {
				return err
			}
		}
		if err := s.value(field+"."+key, member); err != nil {
			return err
		}
	}
	_, _ = s.decoder.Token() // The closing brace.
	return nil
}

// memberType returns the type that the value of a key is decoded into, or nil.
func memberType(of reflect.Type, key string) reflect.Type {
	if of.Kind() == reflect.Map {
		return of.Elem()
	}
	member, _, _, _ := jsonfields.LookupPatchMetadataForStruct(of, key)
	return member
}

func (s *templateScan) list(field string, into reflect.Type) *LimitError {
	element := reflect.TypeFor[any]()
	if into.Kind() == reflect.Slice {
		element = into.Elem()
	}
	for i := 0; s.decoder.More(); i++ {
		if err := s.count(field, element); err != nil {
			return err
		}
		if err := s.value(fmt.Sprintf("%s[%d]", field, i), element); err != nil {
			return err
		}
	}
	_, _ = s.decoder.Token() // The closing bracket.
	return nil
}

func (s *templateScan) count(field string, entry reflect.Type) *LimitError {
	s.entries++
	if entry == reflect.TypeFor[corev1.Container]() || entry == reflect.TypeFor[corev1.EphemeralContainer]() {
		s.containers++
	}
	switch {
	case s.containers > maxContainers:
		return &LimitError{field, fmt.Sprintf("takes the pod template past the limit of %d containers", maxContainers)}
	case s.entries > maxEntries:
		return &LimitError{
			field, fmt.Sprintf("takes the pod template past the limit of %d entries in its lists and maps", maxEntries),
		}
	default:
		return nil
	}
}

// TemplateLimitError returns the first part of the cluster's pod templates that is past a limit, or nil.
func (c *Cluster) TemplateLimitError() *LimitError {
	for _, role := range c.Roles() {
		for _, template := range role.Templates {
			if template.LimitError != nil {
				return template.LimitError
			}
		}
	}
	return nil
}
