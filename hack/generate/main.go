// Command generate writes the editors' schemas, and the lists in the pages of docs/reference. `make generate` runs it
// in the repository's root, after it has written the CRDs.
//
// A page asks for a list with two comment lines, and this command replaces what stands between them:
//
//	<!-- make generate: fields FlinkDeployment -->
//	<!-- end -->
//
// Begin with [lists], which has a function for each name. The rest of a page is written by hand.
package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// lists has the function that writes each list. It gets the word that follows the list's name, if there is one.
var lists = map[string]func(argument string) string{
	"annotations": annotationTable,
	"fields":      fieldTable,
	"help":        commandHelp,
	"metrics":     metricTable,
	"plugin":      pluginHelp,
	"reasons":     reasonTables,
	"rules":       ruleTable,
	"settings":    settingTable,
	"values":      valueTable,
}

var listMarkers = regexp.MustCompile(`(?s)(<!-- make generate: (\w+) ?(\w*) -->\n).*?<!-- end -->`)

func main() {
	for path, text := range generatedFiles() {
		utilruntime.Must(os.WriteFile(path, []byte(text), 0o644))
	}
}

// generatedFiles returns what each file should hold, by its path.
func generatedFiles() map[string]string {
	files := editorSchemas()
	for _, path := range must(filepath.Glob("docs/reference/*.md")) {
		page := string(must(os.ReadFile(path)))
		files[path] = listMarkers.ReplaceAllStringFunc(page, func(list string) string {
			match := listMarkers.FindStringSubmatch(list)
			return match[1] + "\n" + lists[match[2]](match[3]) + "\n<!-- end -->"
		})
	}
	return files
}

// header returns the first two lines of a Markdown table.
func header(columns ...string) string {
	return row(columns...) + strings.Repeat("|---", len(columns)) + "|\n"
}

// row returns one line of a Markdown table. It joins the lines of each cell.
func row(cells ...string) string {
	line := "|"
	for _, cell := range cells {
		line += " " + strings.Join(strings.Fields(strings.ReplaceAll(cell, "|", `\|`)), " ") + " |"
	}
	return line + "\n"
}

// code formats text as code, unless it is empty.
func code(text string) string {
	if text == "" {
		return ""
	}
	return "`" + text + "`"
}

// must ends the program on an error. The input is the repository's own, so there is nothing else to do about one.
func must[T any](value T, err error) T {
	utilruntime.Must(err)
	return value
}
