package main

import (
	"cmp"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/driftsim/driftsim/report"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

type runFlags struct {
	simulation
	pacing
	events string
}

func (a *app) runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run [INPUT...]",
		Short: "Simulate one scenario and explain the result",
		Long:  "Simulate a rollout, a fault or a load: how long it takes, why, and what it does to\nservices, nodes and cost.\n\n" + inputHelp,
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
	f.simulation.addFlags(cmd, "repeat on `N` seeds and report the spread", "write report.html, results.json and results.csv into `DIR`")
	a.addInputFlags(cmd)
	f.pacing.addFlags(cmd)
	cmd.Flags().StringVar(&f.events, "events", "", "write the event log to `FILE` as CSV (one seed only)")
	return cmd
}

func (f *runFlags) check(cmd *cobra.Command) error {
	if f.events != "" && f.seeds > 0 {
		return errors.New("--events logs one seed; drop --seeds and pick the seed with --seed")
	}
	return errors.Join(f.pacing.check(cmd), f.simulation.check(cmd))
}

func (a *app) run(cmd *cobra.Command, inputs []string, f runFlags) error {
	if err := f.check(cmd); err != nil {
		return usageError(cmd, err)
	}
	a.settings = append(a.settings, f.settings()...)
	scenario, err := a.load(cmd.Context(), inputs)
	if err != nil {
		return err
	}
	if err := prepareFolder(f.out); err != nil {
		return err
	}
	if f.seeds == 0 {
		return a.runOnce(cmd, scenario, f)
	}
	bar := a.newProgress()
	repeats, err := sim.Repeat(cmd.Context(), scenario, sim.SweepOptions{Engine: f.engine, Seed: f.firstSeed(cmd), Seeds: f.seeds, OnProgress: bar.update})
	bar.clear()
	if err != nil {
		return err
	}
	var files []output
	if f.out != "" {
		files = append(files, a.sweepReport(cmd.Context(), scenario, repeats, f.out))
	}
	return cmp.Or(a.finishSweep(repeats, f.simulation, files), cmd.Context().Err())
}

func (a *app) runOnce(cmd *cobra.Command, scenario *scenarios.Scenario, f runFlags) error {
	options := sim.Options{Engine: f.engine, Seed: f.firstSeed(cmd), Timeline: f.out != ""}
	var events []result.Event
	var files []output
	if f.events != "" {
		if err := checkWritable(f.events); err != nil {
			return err
		}
		options.OnEvent = func(e result.Event) { events = append(events, e) }
		files = append(files, output{f.events, func(w io.Writer) error { return report.EventsCSV(w, events) }})
	}
	run, err := sim.Run(cmd.Context(), scenario, options)
	if err != nil {
		return err
	}
	if f.out != "" {
		files = append(files, a.runReport(run, f.out))
	}
	a.warn(run.Warnings)
	if err := a.publish(f.simulation, func(format format, w io.Writer) error { return format.run(w, run) }, files); err != nil {
		return err
	}
	return verdict(run.Checks)
}
