package sql

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const insert = "INSERT INTO a SELECT * FROM b"

// texts shows each variable as <NAME>.
func texts(script *Script) (all []string) {
	for _, statement := range script.Statements {
		var text strings.Builder
		for _, part := range statement.Parts {
			text.WriteString(part.Text)
			if part.Variable != "" {
				text.WriteString("<" + part.Variable + ">")
			}
		}
		all = append(all, text.String())
	}
	return all
}

func TestAScriptIsDividedAsTheClientDividesIt(t *testing.T) {
	const set = "EXECUTE STATEMENT SET BEGIN " + insert + "; INSERT INTO c SELECT CASE WHEN x THEN 1 END FROM b; END"
	for script, want := range map[string][]string{
		"\uFEFF" + insert: {insert},
		";; USE a;;\r\n" + insert + "; -- the end;":       {"USE a", insert},
		"/* a; 'b */ -- c; \"\n" + insert + " /**/ ;":     {insert},
		`USE "a;"; SET 'a' = 'it''s; -- \';` + insert:     {`USE "a;"`, `SET 'a' = 'it''s; -- \'`, insert},
		"INSERT INTO `a;``'` /*+ X(';') */ VALUES (1)":    {"INSERT INTO `a;``'` /*+ X(';') */ VALUES (1)"},
		insert + " /*+ OPTIONS('a' = 'b') */;":            {insert + " /*+ OPTIONS('a' = 'b') */"},
		"// don't; \nUSE a; -- b\rSET c=s3://d;" + insert: {"USE a", "SET c=s3://d", insert},
		"USE a; " + set + ";":                             {"USE a", set},
		"begin statement set;\n  " + insert + ";\nend":    {"EXECUTE STATEMENT SET BEGIN \n  " + insert + ";\nend"},
		"EXPLAIN " + set + ";" + insert:                   {"EXPLAIN " + set, insert},
		"CREATE TABLE a (b AS 1); CREATE VIEW v AS TABLE a; CREATE TABLE c AS TABLE v": {
			"CREATE TABLE a (b AS 1)", "CREATE VIEW v AS TABLE a", "CREATE TABLE c AS TABLE v",
		},
		"CREATE TABLE a WITH ('b' = 'x${env:B}:${env:C}', 'd' = '$${env:D} ${E}'); -- ${env:F}\n" + insert: {
			"CREATE TABLE a WITH ('b' = 'x<B>:<C>', 'd' = '${env:D} ${E}')", insert,
		},
	} {
		parsed := Parse(script)
		assert.Empty(t, parsed.Faults, script)
		assert.Equal(t, want, texts(parsed), script)
	}
}

func TestAScriptThatCannotRunHasAFaultWithItsLine(t *testing.T) {
	for _, row := range []struct {
		script, cause string
		line          int
	}{
		{"", "no job", 0},
		{"-- " + insert, "no job", 0},
		{"EXPLAIN " + insert, "no job", 0},
		{insert + ";\n" + insert, "second job", 2},
		{"CREATE TABLE c AS SELECT 1;\n\nEXECUTE PLAN 'a'", "second job", 3},
		{"\n(SELECT 1)", "goes nowhere", 2},
		{insert + ";\nSET 'a' = 'b'", "follows the job", 2},
		{"\nSET 'a' = 'b;\n" + insert, "never ends", 2},
		{insert + " /*/", "never ends", 1},
		{"USE a;\nBEGIN STATEMENT SET;" + insert, "no END", 2},
		{"BEGIN STATEMENT SET\n" + insert + ";" + insert + ";END", "has ended", 2},
		{"BEGIN STATEMENT SET\nUPSERT INTO a VALUES (1);" + insert + ";END", "semicolon", 1},
		{"CREATE TABLE a (n INT)\n" + insert, "has ended", 2},
		{"EXECUTE STATEMENT SET BEGIN " + insert + "\n" + insert + ";END", "has ended", 2},
		{"SET 'a' = '${env:A}';" + insert, "could log", 1},
		{insert + "\nWHERE ('a' = '${env:A}')", "could log", 2},
		{insert + " /*+ OPTIONS('a' = '${env:A}') */ WHERE x", "could log", 1},
		{"CREATE TABLE a WITH ('a' = ${env:A});" + insert, "could log", 1},
		{"CREATE TABLE a WITH ('a' = U&'${env:A}');" + insert, "could log", 1},
		{"CREATE TABLE a WITH ('a' = '${env:A-B}');" + insert, "malformed", 1},
	} {
		faults := Parse(row.script).Faults
		if assert.Len(t, faults, 1, row.script) {
			assert.Contains(t, faults[0].Cause, row.cause, row.script)
			assert.Equal(t, row.line, faults[0].Line, row.script)
		}
	}
}

func TestSettingsOptionsAndEffects(t *testing.T) {
	script := Parse(`set a.b-c = 1; SET;
		SET /* why */ 'execution.runtime-mode' = 'batch';
		CREATE TABLE a WITH ('user' = 'o''hara', 'password' = '${env:B}${env:A}${env:B}');
		CALL compact(); ` + insert)
	require.Empty(t, script.Faults)
	assert.Equal(t, []Setting{{1, "a.b-c", "1"}, {2, "execution.runtime-mode", "batch"}}, script.Settings)
	assert.Equal(t, "batch", script.RuntimeMode)
	assert.Equal(t, []Setting{{3, "user", "o'hara"}}, script.Options)
	assert.Equal(t, []string{"A", "B"}, script.Variables())
	var effects []Effect
	for _, statement := range script.Statements {
		effects = append(effects, statement.Effect)
	}
	assert.Equal(t, []Effect{OnSession, OnSession, OnSession, OnCatalog, Unknown, StartsJob}, effects)
	assert.Equal(t, 4, script.Statements[5].Line)
	assert.Equal(t, 19, script.Statements[5].Column)
}

func TestResetTakesTheRuntimeModeBack(t *testing.T) {
	for reset, want := range map[string]string{"RESET": "", "RESET 'execution.runtime-mode'": "", "RESET 'a'": "batch"} {
		assert.Equal(t, want, Parse("SET 'execution.runtime-mode' = 'batch';"+reset+";"+insert).RuntimeMode, reset)
	}
}

func TestWhatHarmsALastingCatalogIsARisk(t *testing.T) {
	const catalog = "CREATE CATALOG c WITH ('token' = '${env:A}');\n"
	for statement, risks := range map[string]int{
		"DROP TABLE IF EXISTS a":                            1,
		"CREATE OR REPLACE TABLE a AS TABLE b":              1,
		"CREATE TABLE a WITH ('b' = '${env:B}')":            1,
		"CREATE TEMPORARY TABLE a WITH ('b' = '${env:B}')":  0,
		"CREATE TABLE IF NOT EXISTS a WITH ('b' = 'plain')": 0,
	} {
		assert.Len(t, Parse(catalog+statement).Risks, risks, statement)
		assert.Empty(t, Parse(statement).Risks, statement)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("BEGIN STATEMENT SET; END")
	f.Add("CREATE TABLE a WITH ('b' = '${env:B}'); WITH('c'); " + insert)
	f.Fuzz(func(t *testing.T, text string) {
		if script := Parse(text); len(script.Faults) == 0 {
			assert.Equal(t, StartsJob, script.Statements[len(script.Statements)-1].Effect)
		}
	})
}
