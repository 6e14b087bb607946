package main

import (
	"path/filepath"
	"regexp"

	"github.com/spf13/cobra"
)

// pluginFile is the name under which kubectl finds the program on the PATH.
const pluginFile = "kubectl-driftsim"

// exampleCommand matches the program's name where it starts a command of an example.
var exampleCommand = regexp.MustCompile(`(?m)(^ *|\| )driftsim `)

// nameAsCalled makes help and usage read `kubectl driftsim` if the program was called as a plugin.
func nameAsCalled(root *cobra.Command, program string) {
	if filepath.Base(program) != pluginFile {
		return
	}
	root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl driftsim"}
	for _, cmd := range append([]*cobra.Command{root}, root.Commands()...) {
		if cmd.Name() != "completion" { // its scripts are for the program's own name
			cmd.Example = exampleCommand.ReplaceAllString(cmd.Example, "${1}kubectl driftsim ")
		}
	}
}
