package main

import (
	"github.com/spf13/cobra"

	"github.com/driftsim/driftsim/internal/document"
)

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the Scenario's JSON Schema, for editors",
		Long: `Print a JSON Schema with which an editor completes, explains and checks a Scenario.
For yaml-language-server, save it and put this line at the top of the Scenario:

  # yaml-language-server: $schema=driftsim.schema.json

Manifests in the same file pass unchecked. The schema knows names and forms; only
validate can tell whether a Scenario fits its manifests.`,
		Example: "  driftsim schema > driftsim.schema.json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			text, err := document.Schema()
			if err == nil {
				_, err = a.stdout.Write(text)
			}
			return err
		},
	}
}
