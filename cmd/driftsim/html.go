package main

import (
	"context"
	"io"
	"path/filepath"
	"slices"
	"strconv"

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

// sweepReport makes the runs that it shows again only when its turn comes to be written, so that the results are safe
// by then. After Ctrl-C, or in a merge that lacks the input, the page does without their courses.
func (a *app) sweepReport(ctx context.Context, scenario *scenarios.Scenario, sweep *result.Sweep, folder string) output {
	return output{filepath.Join(folder, reportName), func(w io.Writer) error {
		origin := a.origin()
		if scenario == nil {
			return report.SweepHTML(w, sweep, nil, origin)
		}
		origin.CommandFor = func(run result.Rerun) string { return a.commandFor(sweep.Engine, run) }
		options := sim.ReplayOptions{Engine: sweep.Engine, Workers: a.workers, OnProgress: a.progress.start()}
		replayed, err := sim.Replay(ctx, scenario, report.ShownRuns(sweep), options)
		a.progress.clear()
		if err != nil && ctx.Err() == nil {
			return err
		}
		return report.SweepHTML(w, sweep, replayed, origin)
	}}
}

// commandFor is the line that writes a report of one run of a sweep.
func (a *app) commandFor(engine string, run result.Rerun) string {
	args := []string{"run", "--seed", strconv.FormatInt(run.Seed, 10), "--out", "one-run"}
	if engine != sim.Engines()[0] {
		args = append(args, "--engine", engine)
	}
	return "driftsim " + shellescape.QuoteCommand(a.withInput(args, run.Set))
}
