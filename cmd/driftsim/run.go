package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/driftsim/driftsim/report"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

type runFlags struct {
	sim.SweepOptions
	destination
	events string
}

func (a *app) runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run [INPUT...]",
		Short: "Simulate one scenario and explain the result",
		Long: "Simulate a rollout, a fault or a load: how long it takes, why, and what it does to\n" +
			"services, nodes and cost.\n\n" + inputHelp,
		Example: `  driftsim run java-slow-start
  driftsim run zone-outage
  driftsim run my-manifests/ --budget 10% --interval 15m
  driftsim run --context prod startup-times.yaml
  driftsim run scenario.yaml --engine karpenter
  driftsim run scenario.yaml --seeds 20 --format json
  driftsim run scenario.yaml --set cloud.latency.register=90s --events events.csv`,
		Args: a.needsInput,
		RunE: func(cmd *cobra.Command, inputs []string) error { return a.run(cmd, inputs, f) },
	}
	addSeedFlags(cmd, &f.Seed, &f.Seeds, "repeat on `N` seeds and report the spread")
	addEngineFlag(cmd, &f.Engine)
	f.addFlags(cmd, "report.html, results.json and results.csv")
	a.addInputFlags(cmd)
	a.addPacingFlags(cmd)
	addViewFlags(cmd, &a.view)
	cmd.Flags().Func("events", "write the event log to `FILE` as CSV (one seed only)", nonEmpty(&f.events))
	return cmd
}

func (a *app) run(cmd *cobra.Command, inputs []string, f runFlags) error {
	if f.events != "" && f.Seeds > 0 {
		return usageError(cmd, errors.New("--events logs one seed; drop --seeds and pick the seed with --seed"))
	}
	ctx := cmd.Context()
	scenario, err := a.load(ctx, inputs)
	if err != nil {
		return err
	}
	a.view, err = chooseView(a.view, f.format, scenario)
	if err != nil {
		return usageError(cmd, err)
	}
	if err := prepareFolder(f.out); err != nil {
		return err
	}
	if f.Seeds == 0 {
		return a.runOnce(ctx, scenario, f)
	}
	f.OnProgress = a.progress.start()
	repeats, err := sim.Repeat(ctx, scenario, f.SweepOptions)
	a.progress.clear()
	if err != nil {
		return err
	}
	files := sweepFormats.files(f.out, repeats)
	if f.out != "" {
		files = append(files, a.sweepReport(ctx, scenario, repeats, f.out))
	}
	return cmp.Or(a.finishSweep(repeats, f.format, files), ctx.Err())
}

func (a *app) runOnce(ctx context.Context, scenario *scenarios.Scenario, f runFlags) error {
	options := sim.Options{Engine: f.Engine, Seed: f.Seed, Timeline: f.out != "", Guesses: true}
	var events []result.Event
	var files []output
	if f.events != "" {
		if err := checkWritable(f.events); err != nil {
			return err
		}
		options.OnEvent = func(e result.Event) { events = append(events, e) }
		files = append(files, output{f.events, func(w io.Writer) error { return report.EventsCSV(w, events) }})
	}
	options.OnProgress = a.progress.start()
	run, err := sim.Run(ctx, scenario, options)
	a.progress.clear()
	if err != nil {
		return err
	}
	if f.out != "" {
		page := func(w io.Writer) error { return report.RunHTML(w, run, a.origin()) }
		files = append(files, output{filepath.Join(f.out, reportName), page})
	}
	a.warn(run.Warnings)
	err = a.publish(append(runFormats.files(f.out, run), files...), a.runWriter(f.format, run))
	return cmp.Or(err, verdict(run.Checks))
}
