package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/spf13/cobra"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

type mergeFlags struct {
	sim.MergeOptions
	destination
	inputs []string
}

func (a *app) mergeCommand() *cobra.Command {
	var f mergeFlags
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
	flags := cmd.Flags()
	flags.StringArrayVar(&f.inputs, "input", nil,
		"where an `INPUT` of the sweep is now; repeatable (default: where the shards read it)")
	flags.StringArrayVar(&a.vars, "var", nil, "each --var of the sweep, as `NAME=VALUE`, since shards hold none; repeatable")
	flags.FuncP("namespace", "n", "the `NAME` of the namespace of manifests that name none (default: the shards')",
		nonEmpty(&a.namespace))
	a.cluster.addFlags(cmd)
	f.addFlags(cmd, sweepOutputs)
	addWorkersFlag(cmd, &f.Workers)
	return cmd
}

func (a *app) merge(cmd *cobra.Command, paths []string, f mergeFlags) error {
	if len(paths) == 0 {
		return usageError(cmd, errors.New("no shards: give the files or folders that `driftsim sweep --shard` wrote"))
	}
	ctx := cmd.Context()
	shards, err := a.readShards(paths)
	if err != nil {
		return err
	}
	if err := prepareFolder(f.out); err != nil {
		return err
	}
	recorded := shards[0].Shard
	a.workers = f.Workers
	a.settings, a.compared = recorded.Settings, sim.Engines()[1:]
	a.namespace = cmp.Or(a.namespace, recorded.Namespace)
	f.OnProgress, f.OnAnswer = a.progress.update, a.answerFirst(f.format)
	f.Scenario, err = a.sweptInput(ctx, f.inputs, recorded.Inputs)
	if err != nil {
		return err
	}
	sweep, err := sim.Merge(ctx, shards, f.MergeOptions)
	switch otherInput := errors.Is(err, sim.ErrOtherInput); {
	case otherInput && a.live:
		return fmt.Errorf("context %s: %w; a live cluster changes, so give --input the file from `driftsim import` that they read",
			a.cluster.context, err)
	case otherInput && f.inputs != nil:
		return fmt.Errorf("--input %s: %w; give the same documents and --var, or merge without it",
			shellescape.QuoteCommand(f.inputs), err)
	case otherInput:
		a.tell("warning: " + shellescape.QuoteCommand(recorded.Inputs) + " is not used: " +
			"it has changed since the shards were run, or a --var differs.")
		f.Scenario = nil
		sweep, err = sim.Merge(ctx, shards, f.MergeOptions)
	}
	a.progress.clear()
	if err != nil {
		return err
	}
	if f.Scenario == nil && (f.out != "" || strings.Contains(sweep.Unconfirmed, result.UnconfirmedWithoutInput)) {
		a.tell("warning: the sweep's input is not at hand, so nothing is confirmed on the real controllers " +
			"and report.html follows no run. Give it with --input, and any --var.")
	}
	files, err := a.sweepFiles(ctx, f.Scenario, sweep, f.out)
	if err != nil {
		return err
	}
	return cmp.Or(a.finishSweep(sweep, f.format, files), ctx.Err())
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
