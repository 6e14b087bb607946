package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/driftsim/driftsim/report"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

type sweepFlags struct {
	simulation
	budgets, intervals []string
	vary, charts       []string
	workers            int
	verify             bool
	shard              string
}

func (a *app) sweepCommand() *cobra.Command {
	var f sweepFlags
	cmd := &cobra.Command{
		Use:   "sweep [INPUT...]",
		Short: "Compare budgets, intervals or any other settings, and chart the results",
		Long: `Simulate every combination of settings on the same seeds. The axes come from the flags
and the Scenario's sweep; with none, a rollout gets a default grid of budgets and
intervals. Ctrl-C stops early and keeps the finished runs; with --out, the same command
carries on from them, even after a kill.

On the fast engine, one setting is then confirmed on Karpenter's real controllers if its
runs are small and short. A disagreement is a warning, not a failure.

` + inputHelp,
		Example: `  driftsim sweep java-slow-start --out out/
  driftsim sweep my-manifests/ --budget 1,10%,25% --interval 0s,5m --out out/
  driftsim sweep five-minute-gap --vary 'cloud.latency.register=[30s, 2m]' --chart costUSD
  driftsim sweep scenario.yaml --seeds 20 --format csv > runs.csv
  driftsim sweep scenario.yaml --shard 0/4 --out shards/0`,
		Args: a.needsInput,
		RunE: func(cmd *cobra.Command, inputs []string) error { return a.sweep(cmd, inputs, f) },
	}
	f.addFlags(cmd, "run each setting on `N` seeds (default: the scenario's sweep.seeds, else 5)",
		"write report.html, results.json, results.csv and the charts into `DIR`")
	a.addInputFlags(cmd)
	cmd.Flags().StringArrayVar(&f.budgets, "budget", nil, "drift budgets, a `list` such as 1,10%,25%")
	cmd.Flags().StringArrayVar(&f.intervals, "interval", nil, "drift intervals, a `list` such as 0s,5m,15m")
	cmd.Flags().StringArrayVar(&f.vary, "vary", nil, "add an axis, as `path=[values]` with any path of --set; repeatable")
	cmd.Flags().StringArrayVar(&f.charts, "chart", nil, "measures to tabulate and chart, a `list` such as costUSD,minReady:default/web@budget")
	addWorkersFlag(cmd, &f.workers)
	cmd.Flags().BoolVar(&f.verify, "verify", false, "confirm one setting on the real controllers at any size; --verify=false never does (default: if small and short)")
	cmd.Flags().StringVar(&f.shard, "shard", "", "run only part `i/n` of the sweep, from 0/n, for merge to join")
	return cmd
}

// axisValues splits the lists of a repeatable flag. It is nil if the flag is absent.
func axisValues(flag string, lists []string) (values []string, err error) {
	for _, list := range lists {
		for value := range strings.SplitSeq(list, ",") {
			if value = strings.TrimSpace(value); value == "" {
				return nil, fmt.Errorf("--%s %q has an empty value", flag, list)
			}
			values = append(values, strings.ReplaceAll(value, " %", "%"))
		}
	}
	return values, nil
}

func (f *sweepFlags) options(cmd *cobra.Command) (options sim.SweepOptions, err error) {
	options = sim.SweepOptions{Engine: f.engine, Seed: f.firstSeed(cmd), Seeds: f.seeds, Workers: f.workers}
	if cmd.Flags().Changed("verify") {
		options.Verify = &f.verify
	}
	if err := checkWorkers(f.workers); err != nil {
		return options, err
	}
	if cmd.Flags().Changed("shard") {
		if options.Shard, err = f.parseShard(); err != nil {
			return options, err
		}
	}
	if options.Budgets, err = axisValues("budget", f.budgets); err != nil {
		return options, err
	}
	if options.Intervals, err = axisValues("interval", f.intervals); err != nil {
		return options, err
	}
	return options, f.check(cmd)
}

// settings writes --vary and --chart into the Scenario's sweep, where they are checked.
func (f *sweepFlags) settings() (settings []string, err error) {
	for _, axis := range f.vary {
		path, values, _ := strings.Cut(axis, "=")
		if path, values = strings.TrimSpace(path), strings.TrimSpace(values); path == "" || strings.IndexAny(values, "[{") != 0 {
			return nil, fmt.Errorf("--vary %q is not a path with a list in brackets; write one such as 'karpenter.pacing=[window, cooldown]'", axis)
		}
		settings = append(settings, "sweep.vary['"+strings.ReplaceAll(path, "'", `"`)+"']="+values)
	}
	charts, err := axisValues("chart", f.charts)
	if charts != nil {
		list, _ := json.Marshal(charts) // text always encodes
		settings = append(settings, "sweep.chart="+string(list))
	}
	return settings, err
}

// prepareSweep does all that can fail before the long wait of a sweep or a tuning.
func (a *app) prepareSweep(ctx context.Context, inputs []string, f sweepFlags) (*scenarios.Scenario, error) {
	if f.engine == sim.Engines()[0] {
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
	if f.verify && f.shard == "" {
		a.tell(slowNotice)
	}
	return scenario, nil
}

func (a *app) sweep(cmd *cobra.Command, inputs []string, f sweepFlags) error {
	options, err := f.options(cmd)
	settings, badAxis := f.settings()
	if err := errors.Join(err, badAxis); err != nil {
		return usageError(cmd, err)
	}
	a.settings = append(a.settings, settings...)
	bar := a.newProgress()
	if options.Shard != nil {
		if err := a.checkShard(f.out, options.Shard); err != nil {
			return err
		}
		// A pod's log mixes the two streams, and must be the JSON alone. The warnings are in it.
		if f.format == "json" {
			defer func(stderr io.Writer) { a.stderr = stderr }(a.stderr)
			a.stderr = io.Discard
		}
	}
	scenario, err := a.prepareSweep(cmd.Context(), inputs, f)
	if err != nil {
		return err
	}
	if options.OnProgress = bar.update; f.out == "" {
		return a.runSweep(cmd.Context(), scenario, options, f, bar)
	}
	kept := a.newCheckpoint(f.out)
	options.Checkpoint = kept
	err = a.runSweep(cmd.Context(), scenario, options, f, bar)
	kept.close(cmd.Context().Err() == nil && (err == nil || errors.Is(err, errCheckFailed)))
	return err
}

func (a *app) runSweep(ctx context.Context, scenario *scenarios.Scenario, options sim.SweepOptions, f sweepFlags, bar *progress) error {
	sweep, err := sim.Sweep(ctx, scenario, options)
	bar.clear()
	if err != nil {
		return err
	}
	if sweep.Shard != nil {
		return a.finishShard(sweep, f.simulation)
	}
	files, err := a.sweepFiles(ctx, scenario, sweep, f.out)
	if err != nil {
		return err
	}
	// Ctrl-C during the confirmation leaves the sweep whole, but the command cut short.
	return cmp.Or(a.finishSweep(sweep, f.simulation, files), ctx.Err())
}

// sweepFiles are what --out holds beside the results, for finishSweep to write. Without a folder there are none.
func (a *app) sweepFiles(ctx context.Context, scenario *scenarios.Scenario, sweep *result.Sweep, folder string) (files []output, err error) {
	if folder == "" {
		return nil, nil
	}
	charts, err := report.Charts(sweep)
	for _, chart := range charts {
		path := filepath.Join(folder, chart.Name)
		files = append(files, output{path + ".svg", verbatim(chart.SVG)}, output{path + ".png", verbatim(chart.PNG)})
	}
	return append(files, a.sweepReport(ctx, scenario, sweep, folder)), err
}

func (a *app) finishSweep(sweep *result.Sweep, s simulation, files []output) error {
	a.warn(sweep.Warnings)
	if err := a.publish(s, func(format format, w io.Writer) error { return format.sweep(w, sweep) }, files); err != nil {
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
