package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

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
	// itemPath leads from the top of the source to this object, if the object is an item of a list.
	itemPath string
}

// header holds the fields that say what a document is.
type header struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   *struct {
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
	} `json:"metadata"`
	Items []json.RawMessage `json:"items"`
}

// maxNesting is how many arrays and lists may lie around an object.
const maxNesting = 4

// addObject keeps a document if it is a Kubernetes object, or its items if it is a list or an array.
func (r *reader) addObject(doc Document) {
	if bytes.HasPrefix(doc.JSON, []byte("[")) {
		r.addArray(doc)
		return
	}
	var head header
	// A value of the wrong type is skipped, and the other fields are still read.
	_ = kjson.UnmarshalCaseSensitivePreserveInts(doc.JSON, &head)
	doc.APIVersion = head.APIVersion
	doc.Kind = head.Kind
	if head.Metadata != nil {
		doc.Namespace = head.Metadata.Namespace
		doc.Name = head.Metadata.Name
	}

	isListKind := strings.HasSuffix(strings.ToLower(doc.Kind), "list")
	switch {
	case head.Items != nil && (isListKind || doc.Kind == "" && mentionsFlink(doc.JSON)):
		r.addList(doc, head.Items)
	case doc.APIVersion == "" || doc.Kind == "" || isListKind:
		r.checkIncomplete(doc, head)
	case len(doc.JSON) > maxObjectSize:
		r.fail(doc.File, doc.Line(""),
			fmt.Sprintf("larger as JSON than the limit of %d MiB for an object", maxObjectSize/mebibyte))
	default:
		r.documents = append(r.documents, doc)
	}
}

// mentionsFlink helps to tell a malformed manifest from a file of another tool, which is passed over in silence.
func mentionsFlink(text []byte) bool { return bytes.Contains(bytes.ToLower(text), []byte("flink")) }

func (r *reader) addArray(doc Document) {
	if !mentionsFlink(doc.JSON) {
		return
	}
	if strings.Count(doc.itemPath, "[") >= maxNesting {
		r.fail(doc.File, doc.Line(""), fmt.Sprintf("arrays are nested past the limit of %d levels", maxNesting))
		return
	}
	var elements []json.RawMessage
	_ = json.Unmarshal(doc.JSON, &elements) // It is an array.
	for i, element := range elements {
		r.addObject(doc.item(fmt.Sprintf("[%d].", i), element))
	}
}

func (r *reader) addList(doc Document, items []json.RawMessage) {
	if strings.Contains(doc.itemPath, "items") {
		r.fail(doc.File, doc.Line(""), "a list cannot be an item of a list")
		return
	}
	if line := repeatedKey(doc.node(), "items"); line > 0 {
		r.fail(doc.File, doc.source.line(line), `"items" is written twice, and kubectl would drop the first`)
	}
	for i, item := range items {
		r.addObject(doc.item(fmt.Sprintf("items[%d].", i), withImpliedType(item, doc)))
	}
}

// item returns the document for an item of this list or array.
func (d Document) item(path string, object []byte) Document {
	return Document{File: d.File, JSON: object, source: d.source, itemPath: d.itemPath + path}
}

var notALetter = regexp.MustCompile(`\PL`)

// checkIncomplete takes a document that is neither an object nor a list, and reports it if it was meant as one.
func (r *reader) checkIncomplete(doc Document, head header) {
	var fields map[string]json.RawMessage
	if mentionsFlink(doc.JSON) {
		_ = json.Unmarshal(doc.JSON, &fields) // A value that is not a mapping has no fields.
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		letters := notALetter.ReplaceAllString(key, "")
		for _, meant := range []string{"apiVersion", "kind", "items"} {
			if key != meant && strings.EqualFold(letters, meant) {
				r.fail(doc.File, doc.Line(key), fmt.Sprintf("this key must be spelt %q, in exactly these letters", meant))
				return
			}
		}
	}
	lacksKindOrVersion := (doc.APIVersion == "") != (doc.Kind == "")
	namesFlink := mentionsFlink([]byte(doc.APIVersion + doc.Kind))
	switch {
	case doc.Kind != "" && bytes.HasPrefix(fields["items"], []byte("{")):
		r.fail(doc.File, doc.Line("items"), `"items" must be a list: start each item with "- "`)
	case lacksKindOrVersion && (head.Metadata != nil || namesFlink && fields["spec"] != nil):
		r.fail(doc.File, doc.Line(""), "an object needs both apiVersion and kind")
	case doc.APIVersion != "" && doc.Kind != "":
		r.documents = append(r.documents, doc) // The name of a kind may end in "list" although it is not a list.
	}
}

// withImpliedType gives an item of a list such as PodList the type that the list implies.
func withImpliedType(item []byte, list Document) []byte {
	kind := strings.TrimSuffix(list.Kind, "List")
	if kind == "" || kind == list.Kind {
		return item
	}
	var fields map[string]any
	err := kjson.UnmarshalCaseSensitivePreserveInts(item, &fields)
	if err != nil || fields == nil || fields["apiVersion"] != nil || fields["kind"] != nil {
		return item
	}
	fields["apiVersion"] = list.APIVersion
	fields["kind"] = kind
	item, _ = json.Marshal(fields) // The fields were decoded from JSON, so they encode.
	return item
}
