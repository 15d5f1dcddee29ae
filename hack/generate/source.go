package main

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// The lists in this file come from Go source files, since a running program cannot see their descriptions.

// constant is a string constant, and its doc comment as a sentence that does not begin with the constant's name.
type constant struct {
	name, value, description string
}

// constantGroups calls yield with the doc comment and the constants of each const declaration in the file.
func constantGroups(path string, yield func(heading string, constants []constant)) {
	for _, declaration := range parse(path).Decls {
		group, ok := declaration.(*ast.GenDecl)
		if !ok || group.Tok != token.CONST {
			continue
		}
		var constants []constant
		for _, spec := range group.Specs {
			spec := spec.(*ast.ValueSpec)
			name := spec.Names[0].Name
			text := strings.TrimPrefix(strings.TrimPrefix(spec.Doc.Text(), name+" "), "means that ")
			constants = append(constants, constant{name, stringsIn(spec)[0], strings.ToUpper(text[:1]) + text[1:]})
		}
		yield(group.Doc.Text(), constants)
	}
}

// reasonTables has a section for each group of reasons. The end of a reason's comment may give a "Remedy:".
func reasonTables(string) (sections string) {
	constantGroups("api/v1beta1/reasons.go", func(heading string, reasons []constant) {
		sections += "\n## " + strings.TrimSuffix(heading, ".\n") + "\n\n" + header("Reason", "Meaning", "What to do")
		for _, reason := range reasons {
			meaning, remedy, _ := strings.Cut(reason.description, "Remedy:")
			sections += row(code(reason.value), meaning, remedy)
		}
	})
	return sections[1:]
}

var labelOrAnnotation = regexp.MustCompile("^(Label|Annotation)")

func annotationTable(string) string {
	table := header("Name", "Type", "Description")
	for _, path := range []string{"api/v1beta1/metadata.go", "api/v1alpha1/metadata.go"} {
		constantGroups(path, func(_ string, constants []constant) {
			for _, c := range constants {
				table += row(code(c.value), cmp.Or(labelOrAnnotation.FindString(c.name), "Value"), c.description)
			}
		})
	}
	return table
}

// metricTypes has the type of the metric that each function of the Prometheus client declares.
var metricTypes = map[string]string{
	"NewCounterVec": "counter", "NewGaugeVec": "gauge", "NewHistogramVec": "histogram", "NewDesc": "gauge",
}

// metricTable finds the calls that declare metrics. The strings in such a call are its name, its help and its labels.
func metricTable(string) string {
	table := header("Metric", "Type", "Labels", "Description")
	for _, pattern := range []string{"internal/metrics/*.go", "reconcile/*.go", "reconcile/*/*.go"} {
		for _, path := range must(filepath.Glob(pattern)) {
			for node := range ast.Preorder(parse(path)) {
				if metricType := declaredMetricType(node); metricType != "" {
					texts := stringsIn(node)
					if strings.HasSuffix(texts[0], "_total") {
						metricType = "counter" // NewDesc does not say.
					}
					table += row(code(texts[0]), metricType, code(strings.Join(texts[2:], "`, `")), texts[1])
				}
			}
		}
	}
	return table
}

func declaredMetricType(node ast.Node) string {
	if call, ok := node.(*ast.CallExpr); ok {
		if function, ok := call.Fun.(*ast.SelectorExpr); ok {
			return metricTypes[function.Sel.Name]
		}
	}
	return ""
}

func parse(path string) *ast.File {
	return must(parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments))
}

// stringsIn returns the constant strings inside a node, in order. Literals that are joined by + count as one.
func stringsIn(node ast.Node) (texts []string) {
	ast.Inspect(node, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.BinaryExpr:
			texts = append(texts, strings.Join(append(stringsIn(node.X), stringsIn(node.Y)...), ""))
			return false
		case *ast.BasicLit:
			texts = append(texts, must(strconv.Unquote(node.Value)))
		}
		return true
	})
	return texts
}
