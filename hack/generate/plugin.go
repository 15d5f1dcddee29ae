package main

import (
	"strings"

	"github.com/sluice-operator/sluice/cmd/kubectl-sluice/plugin"
)

// pluginHelp returns a section for each command of the kubectl plugin, without the flags that they all share.
func pluginHelp(string) string {
	var sections []string
	for _, command := range plugin.Command().Commands() {
		if command.Long == "" {
			continue
		}
		help := command.Long + "\n\nUsage:\n  " + command.UseLine() + "\n"
		if command.HasAvailableLocalFlags() {
			help += "\nFlags:\n" + command.LocalFlags().FlagUsages()
		}
		sections = append(sections, "### "+code(command.CommandPath())+"\n\n```text\n"+help+"```\n")
	}
	return strings.Join(sections, "\n")
}
