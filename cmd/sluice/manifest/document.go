package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	kjson "sigs.k8s.io/json"
)

// Document is one Kubernetes object.
type Document struct {
	// File is the path by which the object was found, or "<stdin>".
	File                              string
	APIVersion, Kind, Namespace, Name string
	// JSON is the object as kubectl would send it.
	JSON []byte

	source *source
	// item is the path from the top of the source to an item of a list.
	item string
}

// header is loosely typed because a file may hold anything under these keys.
type header struct {
	APIVersion any `json:"apiVersion"`
	Kind       any `json:"kind"`
	Metadata   *struct {
		Namespace any `json:"namespace"`
		Name      any `json:"name"`
	} `json:"metadata"`
	Items []json.RawMessage `json:"items"`
}

// maxNesting is how many arrays and lists may lie around an object.
const maxNesting = 4

// object keeps a document if it is a Kubernetes object, or its items if it is a list or an array.
func (r *reader) object(doc Document) {
	if bytes.HasPrefix(doc.JSON, []byte("[")) {
		r.array(doc)
		return
	}
	var head header
	// A value of the wrong type is skipped, and the other fields are still read.
	_ = kjson.UnmarshalCaseSensitivePreserveInts(doc.JSON, &head)
	doc.APIVersion, doc.Kind = asString(head.APIVersion), asString(head.Kind)
	if head.Metadata != nil {
		doc.Namespace, doc.Name = asString(head.Metadata.Namespace), asString(head.Metadata.Name)
	}

	namedList := strings.HasSuffix(strings.ToLower(doc.Kind), "list")
	switch {
	case head.Items != nil && (namedList || doc.Kind == "" && mentionsFlink(doc.JSON)):
		r.list(doc, head.Items)
	case doc.APIVersion == "" || doc.Kind == "" || namedList:
		r.incomplete(doc, head)
	case len(doc.JSON) > maxObjectSize:
		r.fail(doc.File, doc.Line(""), fmt.Sprintf("larger as JSON than the limit of %d MiB for an object", maxObjectSize/mebibyte))
	default:
		r.documents = append(r.documents, doc)
	}
}

// mentionsFlink keeps the files of other tools from being taken for faulty manifests.
func mentionsFlink(text []byte) bool { return bytes.Contains(bytes.ToLower(text), []byte("flink")) }

func (r *reader) array(doc Document) {
	if !mentionsFlink(doc.JSON) {
		return
	}
	if strings.Count(doc.item, "[") >= maxNesting {
		r.fail(doc.File, doc.Line(""), fmt.Sprintf("arrays are nested past the limit of %d levels", maxNesting))
		return
	}
	var elements []json.RawMessage
	_ = json.Unmarshal(doc.JSON, &elements) // It is an array.
	for i, element := range elements {
		r.object(Document{File: doc.File, JSON: element, source: doc.source, item: fmt.Sprintf("%s[%d].", doc.item, i)})
	}
}

func (r *reader) list(doc Document, items []json.RawMessage) {
	if strings.Contains(doc.item, "items") {
		r.fail(doc.File, doc.Line(""), "a list cannot be an item of a list")
		return
	}
	if line := repeatedKey(doc.node(), "items"); line > 0 {
		r.fail(doc.File, doc.source.line(line), `"items" is written twice, and kubectl would drop the first`)
	}
	for i, item := range items {
		r.object(Document{File: doc.File, JSON: typed(item, doc), source: doc.source, item: fmt.Sprintf("%sitems[%d].", doc.item, i)})
	}
}

// incomplete fails a document that is neither an object nor a list, if it was meant as one.
func (r *reader) incomplete(doc Document, head header) {
	var fields map[string]json.RawMessage
	if mentionsFlink(doc.JSON) {
		_ = json.Unmarshal(doc.JSON, &fields) // What is no mapping has no fields.
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		letters := strings.Map(onlyLetters, key)
		for _, meant := range []string{"apiVersion", "kind", "items"} {
			if key != meant && strings.EqualFold(letters, meant) {
				r.fail(doc.File, doc.Line(key), fmt.Sprintf("this key must be spelt %q, in exactly these letters", meant))
				return
			}
		}
	}
	hasOneOfTwo := (doc.APIVersion == "") != (doc.Kind == "")
	namesFlink := mentionsFlink([]byte(doc.APIVersion + doc.Kind))
	switch {
	case doc.Kind != "" && bytes.HasPrefix(fields["items"], []byte("{")):
		r.fail(doc.File, doc.Line("items"), `"items" must be a list: start each item with "- "`)
	case hasOneOfTwo && (head.Metadata != nil || namesFlink && fields["spec"] != nil):
		r.fail(doc.File, doc.Line(""), "an object needs both apiVersion and kind")
	case doc.APIVersion != "" && doc.Kind != "":
		r.documents = append(r.documents, doc) // A kind may end in "list" and be none.
	}
}

func onlyLetters(r rune) rune {
	if unicode.IsLetter(r) {
		return r
	}
	return -1
}

// typed gives an item of a list such as PodList the type that the list implies.
func typed(item []byte, list Document) []byte {
	kind := strings.TrimSuffix(list.Kind, "List")
	var fields map[string]any
	if kind == "" || kind == list.Kind || kjson.UnmarshalCaseSensitivePreserveInts(item, &fields) != nil ||
		fields == nil || fields["apiVersion"] != nil || fields["kind"] != nil {
		return item
	}
	fields["apiVersion"], fields["kind"] = list.APIVersion, kind
	item, _ = json.Marshal(fields) // what came from JSON goes back to it
	return item
}

func asString(value any) string {
	text, _ := value.(string)
	return text
}
