package report

import (
	"bufio"
	"fmt"
	"io"
	"path/filepath"
	"strings"
)

// These replacers need no entry for line breaks, because escape has already removed them.
var (
	githubMessage  = strings.NewReplacer("%", "%25")
	githubProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

// writeGitHub writes the workflow commands that GitHub Actions shows as annotations.
func writeGitHub(w io.Writer, r Report) error {
	out := bufio.NewWriter(w)
	annotate := func(severity, title, file string, line int, message string) {
		properties := "title=" + githubProperty.Replace(escape(title))
		if file != "" {
			properties += ",file=" + githubProperty.Replace(escape(filepath.ToSlash(filepath.Clean(file))))
		}
		if line > 0 {
			properties += fmt.Sprint(",line=", line)
		}
		fmt.Fprintf(out, "::%s %s::%s\n", severity, properties, githubMessage.Replace(escape(message)))
	}
	for _, err := range r.InputErrors {
		annotate(Error, unreadableTitle, err.File, err.Line, err.Cause)
	}
	for _, f := range r.Findings() {
		annotate(f.Severity, f.Rule, f.File, f.Line, f.sentence())
	}
	fmt.Fprintln(out, r.summary())
	return out.Flush()
}
