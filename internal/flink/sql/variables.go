package sql

import (
	"regexp"
	"slices"
	"strings"
)

// A variable may stand only in the value of an option in a WITH clause. Flink copies the literals of a query and its
// hints into the names of operators, and settings into the job's configuration, and logs and serves both.

const variableStart = "${env:"

// variable also matches a malformed one, and the escape with two dollar signs.
var variable = regexp.MustCompile(`\$?\$\{env:(?:([A-Za-z_]\w*)\})?`)

// Part is either text, or the name of an environment variable whose value goes inside a string literal.
type Part struct {
	Text     string `json:"text,omitempty"`
	Variable string `json:"variable,omitempty"`
}

// Variables returns the sorted names of the environment variables that the script reads.
func (s *Script) Variables() (names []string) {
	for _, substitution := range s.Substitutions {
		names = append(names, substitution.Value)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// parts divides the text from the first token to the last at its variables, and records its options.
func (s *Script) parts(text string, statement tokens) (parts []Part) {
	from := statement[0].start
	inOptions := false
	for i, t := range statement {
		if t.is("(") || t.is(")") {
			inOptions = t.is("(") && i > 0 && statement[i-1:].beginWith("WITH", "SET")
		}
		if !t.isString() {
			continue
		}
		isOption := inOptions && statement[i-1].is("=") && statement[i-2].isString()
		matches := variable.FindAllStringSubmatchIndex(t.text, -1)
		if isOption && matches == nil {
			s.Options = append(s.Options, Setting{Line: t.line, Key: statement[i-2].value(), Value: t.value()})
		}
		for _, match := range matches {
			start, end, nameStart, nameEnd := match[0], match[1], match[2], match[3]
			before := Part{Text: text[from : t.start+start]}
			switch {
			case strings.HasPrefix(t.text[start:], "$$"):
				parts = append(parts, before)
				from = t.start + start + len("$")
			case nameStart < 0:
				s.addFault(t.line, "a variable is malformed", "Write it like ${env:DB_PASSWORD}, or as $${env: for the text itself.")
			case !isOption:
				s.addMisplacedVariable(t.line)
			default:
				parts = append(parts, before, Part{Variable: t.text[nameStart:nameEnd]})
				from = t.start + end
				s.Substitutions = append(s.Substitutions, Setting{t.line, statement[i-2].value(), t.text[nameStart:nameEnd]})
			}
		}
	}
	return append(parts, Part{Text: text[from:statement[len(statement)-1].end()]})
}

func (s *Script) addMisplacedVariable(line int) {
	s.addFault(line, "a variable stands where Flink could log its value",
		"Use it only inside the quoted value of an option, as in WITH ('password' = '${env:DB_PASSWORD}').")
}
