package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/driftsim/driftsim/internal/dump"
	"github.com/driftsim/driftsim/internal/importer"
	"github.com/driftsim/driftsim/scenarios"
)

func (a *app) importCommand() *cobra.Command {
	var name, now string
	cmd := &cobra.Command{
		Use:   "import [DUMP...]",
		Short: "Turn a live cluster, or a dump of one, into a scenario",
		Long: "Print a scenario that starts from the cluster's real nodes, placement and ages, and drifts\nevery NodePool. " +
			"What is left out or approximated is noted at its top. Secrets and\nenvironment values are not copied.\n\n" +
			"Name the cluster with --kubeconfig or --context, or give a DUMP: a file, or - for standard\ninput, with the YAML or JSON of\n  " + importer.Command,
		Example: "  driftsim import --context prod > cluster.yaml\n  driftsim import dump.yaml > cluster.yaml\n  driftsim run cluster.yaml",
		Args: func(cmd *cobra.Command, inputs []string) error {
			switch {
			case len(inputs) == 0 && !a.cluster.given():
				return usageError(cmd, fmt.Errorf("give --context, or name a file, or - for standard input, with the output of\n  %s", importer.Command))
			case len(inputs) > 0 && a.cluster.given():
				return usageError(cmd, errors.New("a dump and a live cluster would mix two moments; give one of them"))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, inputs []string) (err error) {
			options := importer.Options{Name: name}
			if now != "" {
				if options.Now, err = time.Parse(time.RFC3339, now); err != nil {
					return fmt.Errorf("--now: %q is not a time with its zone; write one such as 2026-01-05T09:00:00Z", now)
				}
			}
			return a.importDump(cmd.Context(), inputs, options)
		},
	}
	cmd.Flags().StringVar(&name, "name", "", "the scenario's `name` (default: that of the file that you save it in)")
	cmd.Flags().StringVar(&now, "now", "", "the `time` that ages count to and the run starts at (default: the last in the dump)")
	a.cluster.addFlags(cmd)
	return cmd
}

func (a *app) readObjects(ctx context.Context, dumps []string) (*dump.Cluster, error) {
	if a.cluster.given() {
		return a.readCluster(ctx, everyKind)
	}
	return dump.Load(ctx, a.stdin, dumps...)
}

func (a *app) importDump(ctx context.Context, inputs []string, options importer.Options) error {
	const namedInNote = 3 // the scenario's comments name all
	cluster, err := a.readObjects(ctx, inputs)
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
