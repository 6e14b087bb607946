package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/driftsim/driftsim/internal/dump"
	"github.com/driftsim/driftsim/internal/importer"
	"github.com/driftsim/driftsim/internal/kinds"
	"github.com/driftsim/driftsim/scenarios"
)

func (a *app) importCommand() *cobra.Command {
	var options importer.Options
	cmd := &cobra.Command{
		Use:   "import [DUMP...]",
		Short: "Turn a live cluster, or a dump of one, into a scenario",
		Long: `Print a scenario that starts from the cluster's real nodes, placement and ages, and drifts
every NodePool. What is left out or approximated is noted at its top. Secrets and
environment values are not copied.

Name the cluster with --kubeconfig or --context, or give a DUMP: a file, or - for standard
input, with the YAML or JSON of
  ` + importer.Command,
		Example: `  driftsim import --context prod > cluster.yaml
  driftsim import dump.yaml > cluster.yaml
  driftsim run cluster.yaml`,
		Args: func(cmd *cobra.Command, inputs []string) error {
			switch {
			case len(inputs) == 0 && !a.cluster.given():
				return usageError(cmd, errors.New("give --context, or name a file, or - for standard input, with the output of\n  "+
					importer.Command))
			case len(inputs) > 0 && a.cluster.given():
				return usageError(cmd, errors.New("a dump and a live cluster would mix two moments; give one of them"))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, inputs []string) error { return a.importDump(cmd.Context(), inputs, options) },
	}
	cmd.Flags().StringVar(&options.Name, "name", "", "the scenario's `name` (default: that of the file that you save it in)")
	const nowHelp = "the `time` that ages count to and the run starts at (default: the last in the dump)"
	cmd.Flags().Func("now", nowHelp, func(text string) error {
		if options.Now.UnmarshalText([]byte(text)) != nil {
			return errors.New("write a time with its zone, such as 2026-01-05T09:00:00Z")
		}
		return nil
	})
	a.cluster.addFlags(cmd)
	return cmd
}

// readObjects reads the wanted kinds of the live cluster, or else all of the dumps.
func (a *app) readObjects(ctx context.Context, dumps []string, wanted func(kinds.Kind) bool) (*dump.Cluster, error) {
	if a.cluster.given() {
		return a.readCluster(ctx, wanted)
	}
	return dump.Load(ctx, a.stdin, dumps...)
}

func (a *app) importDump(ctx context.Context, inputs []string, options importer.Options) error {
	const namedInNote = 3 // the scenario's comments name all
	cluster, err := a.readObjects(ctx, inputs, everyKind)
	if err != nil {
		return err
	}
	imported, err := importer.Import(cluster, options)
	if err != nil {
		return err
	}
	for _, note := range imported.Notes {
		a.tell("note: " + note.Sentence(namedInNote))
	}
	if _, err := a.stdout.Write(imported.Text); err != nil {
		return err
	}
	scenario, err := scenarios.Parse("output", imported.Text)
	if err != nil {
		return fmt.Errorf("the scenario is written, but will not run until these lines are edited:\n%w", err)
	}
	a.tell("Imported " + scenario.Describe() + ".")
	return nil
}
