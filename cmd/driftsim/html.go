package main

import (
	"context"
	"io"
	"path/filepath"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/driftsim/driftsim/report"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

func (a *app) origin() report.Origin {
	return report.Origin{
		Command: "driftsim " + shellescape.QuoteCommand(a.quotableArgs()), Stdin: slices.Contains(a.inputs, "-"), Live: a.live,
		Versions: "driftsim " + version(),
	}
}

// sweepReport runs the chosen run again only when its turn comes to be written, so that the results are safe by then.
// After Ctrl-C, or in a merge that lacks the input, the page does without that run.
func (a *app) sweepReport(ctx context.Context, scenario *scenarios.Scenario, sweep *result.Sweep, folder string) output {
	return output{filepath.Join(folder, reportName), func(w io.Writer) (err error) {
		var shown *result.Run
		if cell, seed, found := report.ChosenRun(sweep); found && scenario != nil && ctx.Err() == nil {
			shown, err = sim.Replay(ctx, scenario, sweep, cell, seed, a.progress.start())
			a.progress.clear()
		}
		if err != nil && ctx.Err() == nil {
			return err
		}
		return report.SweepHTML(w, sweep, shown, a.origin())
	}}
}
