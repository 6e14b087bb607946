package main

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/driftsim/driftsim/report"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
)

// The commands in this file simulate no rollout.

func (a *app) validateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate [INPUT...]",
		Short: "Check the input without simulating the rollout",
		Long: `Read the input, build the starting cluster and the sweep's settings, warn of
configuration traps, and show each pool's drift budget over a week and the assumptions
that a run would make.

` + inputHelp,
		Example: "  driftsim validate scenario.yaml\n  kustomize build overlays/prod | driftsim validate -",
		Args:    a.needsInput,
		RunE:    func(cmd *cobra.Command, inputs []string) error { return a.validate(cmd.Context(), inputs) },
	}
	a.addInputFlags(cmd)
	return cmd
}

func (a *app) validate(ctx context.Context, inputs []string) error {
	scenario, err := a.load(ctx, inputs)
	if err != nil {
		return err
	}
	preview, err := sim.Preview(ctx, scenario)
	if err != nil {
		return err
	}
	a.warn(preview.Warnings)
	return report.PreviewText(a.stdout, preview)
}

func (a *app) examplesCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "examples [NAME]",
		Short:   "List the bundled examples, or print one",
		Example: "  driftsim examples\n  driftsim examples java-slow-start > scenario.yaml\n  driftsim run java-slow-start",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, names []string) error {
			if len(names) == 0 {
				return a.listExamples()
			}
			return a.printExample(names[0])
		},
	}
}

func (a *app) listExamples() error {
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	for _, example := range scenarios.Examples() {
		_, _ = fmt.Fprintf(table, "%s\t%s\n", example.Name, example.Summary) // Flush does the writing
	}
	return table.Flush()
}

func (a *app) printExample(name string) error {
	var names []string
	for _, example := range scenarios.Examples() {
		if example.Name == name {
			_, err := a.stdout.Write(example.Text)
			return err
		}
		names = append(names, example.Name)
	}
	return fmt.Errorf("no example is named %q; use one of %s", name, strings.Join(names, ", "))
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the versions of driftsim, Karpenter and Go",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Fprintf(a.stdout, "driftsim %s\nKarpenter %s\nGo %s\n",
				version(), sim.KarpenterVersion, strings.TrimPrefix(runtime.Version(), "go"))
			return err
		},
	}
}

func version() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		return build.Main.Version
	}
	return "(unknown)"
}
