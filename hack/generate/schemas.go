package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/yaml"
)

type schema = apiextensionsv1.JSONSchemaProps

// readCRDs returns the specs of the chart's CRDs, by kind. Each has one version.
func readCRDs() map[string]apiextensionsv1.CustomResourceDefinitionSpec {
	crds := map[string]apiextensionsv1.CustomResourceDefinitionSpec{}
	for _, path := range must(filepath.Glob("charts/sluice/files/crds/*")) {
		var crd apiextensionsv1.CustomResourceDefinition
		utilruntime.Must(yaml.Unmarshal(must(os.ReadFile(path)), &crd))
		crds[crd.Spec.Names.Kind] = crd.Spec
	}
	return crds
}

// editorSchemas returns a JSON Schema for each kind, by its path.
func editorSchemas() map[string]string {
	files := map[string]string{}
	for kind, crd := range readCRDs() {
		version := crd.Versions[0]
		root := *version.Schema.OpenAPIV3Schema
		root.Schema = "http://json-schema.org/draft-07/schema#"
		root.Title = kind
		root.Required = append(root.Required, "apiVersion", "kind")
		root.Properties["apiVersion"] = onlyValue(crd.Group + "/" + version.Name)
		root.Properties["kind"] = onlyValue(kind)
		root.Properties["status"] = schema{Type: "object", Description: "Written by the operator."}
		path := "schemas/" + strings.ToLower(kind) + "_" + version.Name + ".json"
		files[path] = string(must(json.MarshalIndent(forEditors(root), "", "  "))) + "\n"
	}
	return files
}

func onlyValue(value string) schema {
	return schema{Type: "string", Enum: []apiextensionsv1.JSON{{Raw: fmt.Appendf(nil, "%q", value)}}}
}

// forEditors makes a schema refuse the fields that it does not list, which Kubernetes would drop. It also removes
// Kubernetes' own extensions, which editors do not know.
func forEditors(s schema) schema {
	for name, property := range s.Properties {
		s.Properties[name] = forEditors(property)
	}
	if s.Items != nil {
		*s.Items.Schema = forEditors(*s.Items.Schema)
	}
	if more := s.AdditionalProperties; more != nil && more.Schema != nil {
		*more.Schema = forEditors(*more.Schema)
	}
	if s.Properties != nil && s.XPreserveUnknownFields == nil {
		s.AdditionalProperties = &apiextensionsv1.JSONSchemaPropsOrBool{Allows: false}
	}
	s.XPreserveUnknownFields = nil
	s.XValidations = nil
	s.XListType = nil
	s.XListMapKeys = nil
	s.XMapType = nil
	s.XIntOrString = false
	return s
}
