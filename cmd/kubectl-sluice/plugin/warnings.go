package plugin

import (
	"regexp"
	"strings"

	"k8s.io/client-go/rest"
)

// effectWarning is admission's warning of the rule edit-restarts. The group says what happens to the job's state.
var effectWarning = regexp.MustCompile(`^\S+: (.+?)( Nothing more is needed if that is meant\.)? \[edit-restarts\]$`)

// warnings prints those of the API server, and keeps the one that tells the effect of an edit.
type warnings struct {
	printer rest.WarningHandler
	effect  string
}

// HandleWarningHeader implements rest.WarningHandler.
func (w *warnings) HandleWarningHeader(code int, agent, warning string) {
	if match := effectWarning.FindStringSubmatch(warning); match != nil {
		w.effect = strings.ToUpper(match[1][:1]) + match[1][1:]
		return
	}
	w.printer.HandleWarningHeader(code, agent, warning)
}
