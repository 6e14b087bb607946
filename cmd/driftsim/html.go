package main

import (
	"context"
	"io"
	"path/filepath"
	"runtime/debug"
	"slices"

	"github.com/driftsim/driftsim/report"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

const reportName = "report.html"

func (a *app) origin() report.Origin {
	name := "driftsim"
	if build, ok := debug.ReadBuildInfo(); ok {
		name += " " + build.Main.Version
	}
	return report.Origin{
		Command: "driftsim " + shellWords(a.args), Stdin: slices.Contains(a.inputs, "-"), Live: a.live,
		Versions: name + ", for Karpenter " + sim.KarpenterVersion,
	}
}

func (a *app) runReport(run *result.Run, folder string) output {
	return output{filepath.Join(folder, reportName), func(w io.Writer) error { return report.RunHTML(w, run, a.origin()) }}
}

// sweepReport runs the chosen run again only when its turn comes to be written, so that the results are safe by then.
func (a *app) sweepReport(ctx context.Context, scenario *scenarios.Scenario, sweep *result.Sweep, folder string) output {
	return output{filepath.Join(folder, reportName), func(w io.Writer) (err error) {
		var shown *result.Run
		if cell, seed, found := report.ChosenRun(sweep); found && scenario != nil && ctx.Err() == nil {
			// After Ctrl-C, or in a merge that lacks the input, the page does without.
			if shown, err = sim.Replay(ctx, scenario, sweep, cell, seed); err != nil && ctx.Err() == nil {
				return err
			}
		}
		return report.SweepHTML(w, sweep, shown, a.origin())
	}}
}
