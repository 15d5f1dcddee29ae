// Package sql divides a script into statements as Flink's SQL client does, and finds what admission needs to know of
// them. It does not know their grammar: the toolbox's SqlRunner.java gives each to Flink's own parser.
//
// Begin with Parse. The package does no I/O.
package sql

import (
	"slices"
	"strings"
)

// Script is a parsed script. Its JSON is what SqlRunner.java reads.
type Script struct {
	Statements []Statement `json:"statements"`
	// RuntimeMode is the last value that the script sets for execution.runtime-mode.
	RuntimeMode string `json:"runtimeMode,omitempty"`

	// Settings are those of the SET statements.
	Settings []Setting `json:"-"`
	// Options are those of the WITH clauses that hold no variable.
	Options []Setting `json:"-"`
	// Substitutions has each variable in an option, with the variable's name as the value.
	Substitutions []Setting `json:"-"`
	// Faults are the reasons why the script cannot run.
	Faults []Fault `json:"-"`
	// Risks are faults only if a catalog outlives the job.
	Risks []Fault `json:"-"`

	hasCatalog, lacksSemicolon bool
}

// Statement is one statement, or a whole statement set.
type Statement struct {
	Line   int    `json:"line"`
	Column int    `json:"column"`
	Effect Effect `json:"effect"`
	// Parts give its text when they are joined.
	Parts []Part `json:"parts"`
}

// Effect says what running a statement changes, and so whether a preflight may run it.
type Effect string

// The values of Effect.
const (
	// OnSession means that nothing outside the process changes.
	OnSession Effect = "session"
	// OnCatalog means that a catalog changes, which may be in memory.
	OnCatalog Effect = "catalog"
	StartsJob Effect = "job"
	// Unknown is that of a procedure, for example.
	Unknown Effect = "unknown"
)

// Setting is a key with its value.
type Setting struct {
	Line       int
	Key, Value string
}

// Fault never quotes the script, which may hold a password.
type Fault struct {
	// Line is 0 for a fault of the whole script.
	Line       int
	Cause, Fix string
}

const keyRuntimeMode = "execution.runtime-mode"

// maxFaults bounds what a text that is no SQL at all can cause.
const maxFaults = 10

// Parse never fails: the script records its faults.
func Parse(text string) *Script {
	s := &Script{}
	all, whole := s.tokenize(text)
	if !whole {
		return s
	}
	pieces := splitAtSemicolons(all)
	for _, piece := range pieces {
		s.checkSemicolons(piece)
	}
	if s.lacksSemicolon {
		return s
	}
	for len(pieces) > 0 {
		length := 1
		if opensSet(pieces[0]) {
			length = 1 + slices.IndexFunc(pieces, func(piece tokens) bool { return piece.beginWith("END") })
		}
		if length == 0 {
			s.addFault(pieces[0][0].line, "a statement set has no END", "End each INSERT with a semicolon, and the set with END.")
			return s
		}
		s.add(text, pieces[:length])
		pieces = pieces[length:]
	}
	s.checkJobs()
	return s
}

func splitAtSemicolons(all tokens) (pieces []tokens) {
	for len(all) > 0 {
		length := slices.IndexFunc(all, func(t token) bool { return t.is(";") })
		if length < 0 {
			return append(pieces, all)
		}
		if length > 0 {
			pieces = append(pieces, all[:length])
		}
		all = all[length+1:]
	}
	return pieces
}

// checkSemicolons finds a statement that begins inside another. Some statements take one other as their operand.
func (s *Script) checkSemicolons(piece tokens) {
	takesOne := piece.beginWith("EXPLAIN", "EXECUTE", "COMPILE", "SHOW", "STATEMENT SET")
	for i := 1; i < len(piece); i++ {
		switch {
		case !piece[i:].beginWith("CREATE TABLE", "CREATE TEMPORARY", "CREATE VIEW", "INSERT INTO", "INSERT OVERWRITE"):
		case takesOne:
			takesOne = false
		default:
			s.lacksSemicolon = true
			s.addFault(piece[i].line, "a statement begins before the last one has ended", "Put a semicolon after that one.")
		}
	}
}

// clientSet opens a statement set in a form that only Flink's clients know.
const clientSet = "BEGIN STATEMENT SET"

func opensSet(piece tokens) bool {
	return piece.beginWith(clientSet) || piece.hold("STATEMENT SET BEGIN")
}

// add takes the one piece of a statement, or all those of a statement set.
func (s *Script) add(text string, pieces []tokens) {
	head := pieces[0]
	statement := Statement{Line: head[0].line, Column: head[0].column, Effect: effectOf(head)}
	switch {
	case head.beginWith(clientSet) && len(head) > len(strings.Fields(clientSet)):
		s.addFault(statement.Line, clientSet+" lacks its semicolon", "Add it.")
	case head.beginWith(clientSet):
		opening := "EXECUTE STATEMENT SET BEGIN " + strings.Repeat("\n", pieces[1][0].line-head[0].line)
		if pieces[1][0].line > head[0].line {
			opening += strings.Repeat(" ", pieces[1][0].column-1)
		}
		statement.Parts = []Part{{Text: opening}}
		pieces = pieces[1:]
	case head.beginWith("SET"):
		s.addSetting(head[1:])
	case head.beginWith("RESET") && (len(head) == 1 || head[1:].joined() == keyRuntimeMode):
		s.RuntimeMode = ""
	case head.beginWith("SELECT", "WITH", "VALUES", "TABLE", "("):
		s.addFault(statement.Line, "a query's result goes nowhere", "Write it into a table with INSERT INTO.")
	}
	statement.Parts = append(statement.Parts, s.parts(text, slices.Concat(pieces...))...)
	s.Statements = append(s.Statements, statement)
	s.checkCatalogUse(head, statement)
}

func effectOf(head tokens) Effect {
	definesTable := head.beginWith("CREATE TABLE", "CREATE TEMPORARY TABLE", "CREATE OR REPLACE TABLE", "REPLACE TABLE")
	switch {
	case definesTable && head.hold("AS"), head.beginWith(
		"INSERT", "UPSERT", "EXECUTE", "STATEMENT SET", clientSet, "COMPILE AND EXECUTE", "UPDATE", "DELETE", "ANALYZE",
		"SELECT", "WITH", "VALUES", "TABLE", "("):
		return StartsJob
	case head.beginWith(
		"SET", "RESET", "USE", "ADD JAR", "LOAD MODULE", "UNLOAD MODULE", "CREATE TEMPORARY", "DROP TEMPORARY",
		"CREATE CATALOG", "SHOW", "DESCRIBE", "DESC", "EXPLAIN"):
		return OnSession
	case head.beginWith("CREATE", "ALTER", "DROP"):
		return OnCatalog
	default:
		return Unknown
	}
}

// addSetting reads 'key' = 'value', and the older form without quotes.
func (s *Script) addSetting(assignment tokens) {
	equals := slices.IndexFunc(assignment, func(t token) bool { return t.is("=") })
	if equals < 0 {
		return
	}
	setting := Setting{Line: assignment[0].line, Key: assignment[:equals].joined(), Value: assignment[equals+1:].joined()}
	s.Settings = append(s.Settings, setting)
	if setting.Key == keyRuntimeMode {
		s.RuntimeMode = setting.Value
	}
}

// checkCatalogUse finds what harms a catalog that outlives the job. The script does not say whether its catalog does.
func (s *Script) checkCatalogUse(head tokens, statement Statement) {
	s.hasCatalog = s.hasCatalog || head.beginWith("CREATE CATALOG", "USE CATALOG")
	hasVariable := slices.ContainsFunc(statement.Parts, func(part Part) bool { return part.Variable != "" })
	risk := Fault{Line: statement.Line}
	switch {
	case !s.hasCatalog:
	case head.beginWith("REPLACE TABLE", "CREATE OR REPLACE TABLE", "TRUNCATE", "DROP TABLE", "DROP DATABASE"):
		risk.Cause = "a table is dropped or emptied, which happens again at each upgrade and failover"
		risk.Fix = "If the catalog holds data, use CREATE TABLE IF NOT EXISTS and INSERT INTO."
	case hasVariable && head.beginWith("CREATE TABLE", "CREATE DATABASE", "CREATE MODEL", "ALTER"):
		risk.Cause = "the catalog may store the value of a variable in clear text, and never take a new one"
		risk.Fix = "Use CREATE TEMPORARY TABLE."
	}
	if risk.Cause != "" && len(s.Risks) < maxFaults {
		s.Risks = append(s.Risks, risk)
	}
}

// checkJobs wants the job last, because a statement that failed after it would fail a start whose job already runs.
func (s *Script) checkJobs() {
	job := slices.IndexFunc(s.Statements, func(statement Statement) bool { return statement.Effect == StartsJob })
	if job < 0 {
		s.addFault(0, "the script starts no job", "End it with an INSERT or a statement set.")
		return
	}
	for _, later := range s.Statements[job+1:] {
		if later.Effect == StartsJob {
			s.addFault(later.Line, "a second job starts, and a resource runs one",
				"Put the INSERTs between EXECUTE STATEMENT SET BEGIN and END, or give each a resource of its own.")
			return
		}
	}
	if job < len(s.Statements)-1 {
		s.addFault(s.Statements[job+1].Line, "a statement follows the job, on which it can have no effect",
			"Move it before the job, or remove it.")
	}
}

func (s *Script) addFault(line int, cause, fix string) {
	if len(s.Faults) < maxFaults {
		s.Faults = append(s.Faults, Fault{Line: line, Cause: cause, Fix: fix})
	}
}
