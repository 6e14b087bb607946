package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

type mergeFlags struct {
	simulation
	inputs  []string
	workers int
}

func (a *app) mergeCommand() *cobra.Command {
	f := mergeFlags{simulation: simulation{engine: sim.Engines()[0]}}
	cmd := &cobra.Command{
		Use:   "merge SHARD...",
		Short: "Join the shards of a sweep into its result",
		Long: `Join what each "sweep --shard i/n" wrote into the result of the whole sweep, with the same
bytes and exit status as if it had run in one piece. A SHARD is a JSON file, a folder
that --out wrote, or - for standard input.

The confirmation on the real controllers, and the run that report.html follows, need the
sweep's input. It is read from the paths that the shards were given, or from --input.`,
		Example: `  driftsim sweep java-slow-start --shard 0/2 --out shards/0
  driftsim sweep java-slow-start --shard 1/2 --out shards/1
  driftsim merge shards/* --out out/
  driftsim merge from-the-cluster/*.json --input my-manifests/ --format csv`,
		RunE: func(cmd *cobra.Command, paths []string) error { return a.merge(cmd, paths, f) },
	}
	cmd.Flags().StringArrayVar(&f.inputs, "input", nil, "where an `INPUT` of the sweep is now; repeatable (default: where the shards read it)")
	cmd.Flags().StringArray("var", nil, "each --var of the sweep, as `NAME=VALUE`, since shards hold none; repeatable")
	cmd.Flags().VarP(word{&a.namespace}, "namespace", "n", "the `NAME` of the namespace of manifests that name none (default: the shards')")
	a.cluster.addFlags(cmd)
	cmd.Flags().StringVar(&f.format, "format", "text", "`format` of standard output: "+formatHelp)
	cmd.Flags().StringVar(&f.out, "out", "", "write report.html, results.json, results.csv and the charts into `DIR`")
	addWorkersFlag(cmd, &f.workers)
	return cmd
}

func (a *app) merge(cmd *cobra.Command, paths []string, f mergeFlags) error {
	if len(paths) == 0 {
		return usageError(cmd, errors.New("no shards: give the files or folders that `driftsim sweep --shard` wrote"))
	}
	if err := errors.Join(f.check(cmd), checkWorkers(f.workers)); err != nil {
		return usageError(cmd, err)
	}
	shards, err := a.readShards(paths)
	if err != nil {
		return err
	}
	if err := prepareFolder(f.out); err != nil {
		return err
	}
	recorded, bar := shards[0].Shard, a.newProgress()
	a.settings, a.compared = recorded.Settings, sim.Engines()[1:]
	a.namespace = cmp.Or(a.namespace, recorded.Namespace)
	options := sim.MergeOptions{Workers: f.workers, OnProgress: bar.update}
	if options.Scenario, err = a.sweptInput(cmd.Context(), f.inputs, recorded.Inputs); err != nil {
		return err
	}
	sweep, err := sim.Merge(cmd.Context(), shards, options)
	if errors.Is(err, sim.ErrOtherInput) {
		if a.live {
			return fmt.Errorf("context %s: %w; a live cluster changes, so give --input the file from `driftsim import` that they read", a.cluster.context, err)
		}
		if f.inputs != nil {
			return fmt.Errorf("--input %s: %w; give the same documents and --var, or merge without it", shellWords(f.inputs), err)
		}
		a.tell("warning: " + shellWords(recorded.Inputs) + " is not used: it has changed since the shards were run, or a --var differs.")
		options.Scenario = nil
		sweep, err = sim.Merge(cmd.Context(), shards, options)
	}
	if bar.clear(); err != nil {
		return err
	}
	if options.Scenario == nil && (f.out != "" || sweep.Unconfirmed == sim.UnconfirmedWithoutInput) {
		a.tell("warning: the sweep's input is not at hand, so nothing is confirmed on the real controllers and report.html follows no run. Give it with --input, and any --var.")
	}
	files, err := a.sweepFiles(cmd.Context(), options.Scenario, sweep, f.out)
	if err != nil {
		return err
	}
	return cmp.Or(a.finishSweep(sweep, f.simulation, files), cmd.Context().Err())
}

// readShards returns a whole set, in order.
func (a *app) readShards(paths []string) (shards []*result.Saved, err error) {
	for _, path := range paths {
		shard, err := a.readResult(path)
		if err != nil {
			return nil, err
		}
		shards = append(shards, shard)
	}
	if err := sim.CheckShards(shards); err != nil {
		return nil, err
	}
	slices.SortFunc(shards, func(a, b *result.Saved) int { return cmp.Compare(a.Shard.Index, b.Shard.Index) })
	return shards, nil
}

// sweptInput reads the input where the user says, or else where the shards did. It is nil if it is not there.
func (a *app) sweptInput(ctx context.Context, given, recorded []string) (*scenarios.Scenario, error) {
	if given != nil || a.cluster.given() {
		return a.read(ctx, given)
	}
	if slices.ContainsFunc(recorded, isStream) {
		a.args, _ = keepVars(a.args, nil) // the page quotes them, and only reading tells which are no secret
		return nil, nil
	}
	scenario, _ := a.read(ctx, recorded) // the paths of another machine
	return scenario, nil
}

// isStream tells an input that cannot be read a second time.
func isStream(input string) bool {
	info, err := os.Stat(input)
	return input == "-" || err == nil && !info.IsDir() && !info.Mode().IsRegular()
}
