package main

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/report"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/result"
)

func addViewFlags(cmd *cobra.Command, view *report.View) {
	cmd.Flags().BoolVar(&view.All, "all", false, "show every finding, row and assumption, however large the cluster")
	cmd.Flags().Func("workload", "show only what bears on the workload `NAME`, or namespace/name", nonEmpty(&view.Workload))
	cmd.MarkFlagsMutuallyExclusive("all", "workload")
}

// chooseView checks the flags before a long simulation, and turns the workload's name into its key in a result.
func chooseView(view report.View, format string, scenario *scenarios.Scenario) (report.View, error) {
	if view != (report.View{}) && format != "text" {
		return view, errors.New("--all and --workload shape the text; drop them or --format " + format)
	}
	if view.Workload == "" {
		return view, nil
	}
	var keys, matches []string
	for _, objects := range scenario.Spec().AllObjects() {
		for _, m := range objects.Workloads {
			if m.Kind == "DaemonSet" {
				continue
			}
			key := lo.Ternary(m.Serves(), m.Key(), m.Ref())
			keys = append(keys, key)
			if slices.Contains([]string{m.Name, m.Key(), m.Ref()}, view.Workload) {
				matches = append(matches, key)
			}
		}
	}
	matches = lo.Uniq(matches)
	switch len(matches) {
	case 0:
		return view, fmt.Errorf("--workload: no workload that is measured is called %q; there are %s",
			view.Workload, tree.Enumerate(lo.Uniq(keys), 5))
	case 1:
		return report.View{Workload: matches[0]}, nil
	}
	return view, fmt.Errorf("--workload: several are called %q; write one of %s", view.Workload, tree.Enumerate(matches, 5))
}

// runWriter writes a run in a format, and as text in the view that the flags chose.
func (a *app) runWriter(format string, run *result.Run) func(io.Writer) error {
	if format == "text" {
		return func(w io.Writer) error { return a.view.RunText(w, run) }
	}
	return runFormats.writer(format, run)
}
