package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/driftsim/driftsim/report"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

type sweepFlags struct {
	sim.SweepOptions
	destination
}

const sweepOutputs = "report.html, results.json, results.csv and the charts"

// addFlags adds those that sweep and tune share. The setting that --verify confirms is described as given.
func (f *sweepFlags) addFlags(cmd *cobra.Command, seedsHelp, confirmed string) {
	addSeedFlags(cmd, &f.Seed, &f.Seeds, seedsHelp)
	addEngineFlag(cmd, &f.Engine)
	addWorkersFlag(cmd, &f.Workers)
	f.destination.addFlags(cmd, sweepOutputs)
	help := "confirm " + confirmed + " on the real controllers in full, at any size; " +
		"--verify=false never does (default: if small and short, within a limit of work)"
	cmd.Flags().BoolFunc("verify", help, func(text string) error {
		verify, err := strconv.ParseBool(text)
		f.Verify = &verify
		return err
	})
}

func (a *app) sweepCommand() *cobra.Command {
	var f sweepFlags
	var axes varied
	var charts []string
	cmd := &cobra.Command{
		Use:   "sweep [INPUT...]",
		Short: "Compare budgets, intervals or any other settings, and chart the results",
		Long: `Simulate every combination of settings on the same seeds. The axes come from the flags
and the Scenario's sweep; with none, a rollout gets a default grid of budgets and
intervals. Ctrl-C stops early and keeps the finished runs; with --out, the same command
carries on from them, even after a kill.

On the fast engine, one setting is then confirmed on Karpenter's real controllers if its
runs are small and short, as far as a limit of work allows. Text gives the answer first.
A disagreement is a warning, not a failure.

` + inputHelp,
		Example: `  driftsim sweep java-slow-start --out out/
  driftsim sweep my-manifests/ --budget 1,10%,25% --interval 0s,5m --out out/
  driftsim sweep five-minute-gap --vary 'cloud.latency.register=[30s, 2m]' --chart costUSD
  driftsim sweep scenario.yaml --seeds 20 --format csv > runs.csv
  driftsim sweep scenario.yaml --shard 0/4 --out shards/0`,
		Args: a.needsInput,
		RunE: func(cmd *cobra.Command, inputs []string) error {
			// The axes and charts go into the Scenario's sweep, where they are checked.
			a.settings = append(a.settings, axes.settings...)
			if charts != nil {
				list, _ := json.Marshal(charts) // text always encodes
				a.settings = append(a.settings, "sweep.chart="+string(list))
			}
			return a.sweep(cmd.Context(), inputs, f)
		},
	}
	f.addFlags(cmd, "run each setting on `N` seeds (default: the scenario's sweep.seeds, else 5)", "one setting")
	a.addInputFlags(cmd)
	flags := cmd.Flags()
	flags.Func("budget", "drift budgets, a `list` such as 1,10%,25%", listed(&f.Budgets))
	flags.Func("interval", "drift intervals, a `list` such as 0s,5m,15m", listed(&f.Intervals))
	flags.Func("vary", "add an axis, as `path=values` with any path of --set and a list or a range such as 6..40:2; repeatable",
		axes.add)
	flags.Func("chart", "measures to tabulate and chart, a `list` such as costUSD,minReady:default/web@budget", listed(&charts))
	flags.Func("shard", "run only part `i/n` of the sweep, from 0/n, for merge to join", f.setShard)
	return cmd
}

// prepareSweep does all that can fail before the long wait of a sweep or a tuning.
func (a *app) prepareSweep(ctx context.Context, inputs []string, f sweepFlags) (*scenarios.Scenario, error) {
	a.workers = f.Workers
	if f.Engine == sim.Engines()[0] {
		a.compared = sim.Engines()[1:]
	}
	scenario, err := a.read(ctx, inputs)
	if err != nil {
		return nil, err
	}
	// Where settings vary, only the results can say which of them a warning concerns.
	if len(scenario.Spec().Sweep.Vary) == 0 {
		a.warn(scenario.Warnings())
	}
	if err := prepareFolder(f.out); err != nil {
		return nil, err
	}
	if f.Verify != nil && *f.Verify && f.Shard == nil {
		a.tell(slowNotice)
	}
	return scenario, nil
}

func (a *app) sweep(ctx context.Context, inputs []string, f sweepFlags) error {
	if f.Shard != nil {
		if err := a.checkShard(f); err != nil {
			return err
		}
		// A pod's log mixes the two streams, and must be the JSON alone. The warnings are in it.
		if f.format == "json" {
			defer func(stderr io.Writer) { a.stderr = stderr }(a.stderr)
			a.stderr = io.Discard
			a.progress.showOn(a.stderr)
		}
	}
	scenario, err := a.prepareSweep(ctx, inputs, f)
	if err != nil {
		return err
	}
	if f.out == "" {
		return a.runSweep(ctx, scenario, f)
	}
	kept := a.newCheckpoint(f.out)
	f.Checkpoint = kept
	err = a.runSweep(ctx, scenario, f)
	kept.close(ctx.Err() == nil && (err == nil || errors.Is(err, errCheckFailed)))
	return err
}

func (a *app) runSweep(ctx context.Context, scenario *scenarios.Scenario, f sweepFlags) error {
	f.OnProgress, f.OnAnswer = a.progress.start(), a.answerFirst(f.format)
	sweep, err := sim.Sweep(ctx, scenario, f.SweepOptions)
	a.progress.clear()
	if err != nil {
		return err
	}
	if sweep.Shard != nil {
		return a.finishShard(sweep, f.destination)
	}
	files, err := a.sweepFiles(ctx, scenario, sweep, f.out)
	if err != nil {
		return err
	}
	// Ctrl-C during the confirmation leaves the sweep whole, but the command cut short.
	return cmp.Or(a.finishSweep(sweep, f.format, files), ctx.Err())
}

// sweepFiles are what --out holds. Without a folder there are none.
func (a *app) sweepFiles(ctx context.Context, scenario *scenarios.Scenario, sweep *result.Sweep, folder string) ([]output, error) {
	if folder == "" {
		return nil, nil
	}
	files := sweepFormats.files(folder, sweep)
	charts, err := report.Charts(sweep)
	for _, chart := range charts {
		path := filepath.Join(folder, chart.Name)
		files = append(files, output{path + ".svg", verbatim(chart.SVG)}, output{path + ".png", verbatim(chart.PNG)})
	}
	return append(files, a.sweepReport(ctx, scenario, sweep, folder)), err
}

func (a *app) finishSweep(sweep *result.Sweep, format string, files []output) error {
	a.warn(sweep.Warnings)
	if err := a.publish(files, a.sweepWriter(format, sweep)); err != nil {
		return err
	}
	a.warnOfDisagreement(sweep.Verification)
	if sweep.Interrupted {
		return context.Canceled
	}
	var checks []result.Check
	for _, cell := range sweep.Cells {
		checks = append(checks, cell.Checks...)
	}
	return verdict(checks)
}
