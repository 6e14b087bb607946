package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

// sizeFlags are those with which tune answers a question of size.
type sizeFlags struct {
	minimize string
	axes     varied
}

// rolloutFlags are tune's for planning a rollout, each with what does its job in a sizing.
var rolloutFlags = map[string]string{
	"min-available":   "expect a minWarmShare",
	"deadline":        "expect a rolloutSeconds",
	"max-extra-nodes": "expect a peakNodes",
	"pdb":             "use --vary 'pdb/NAME:spec.maxUnavailable=[1, 10%]'",
	"do-not-disrupt":  "vary the annotation with --vary",
	"freeze":          "plan the freeze first, and size with those budgets",
}

func (s *sizeFlags) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.minimize, "minimize", "",
		"find the setting that passes every expect with the least of a `measure`, such as costUSD; it needs no rollout")
	cmd.Flags().Func("vary", "settings for --minimize, as `path=values`: a range such as 6..40 or 6..40:2, or a list; "+
		"repeatable (default: the Scenario's sweep)", s.axes.add)
}

// asked reports whether the command line puts a question of size, or why it puts none that can be answered.
func (s *sizeFlags) asked(cmd *cobra.Command) (asked bool, err error) {
	if !cmd.Flags().Changed("minimize") {
		if s.axes.paths != nil {
			err = errors.New("--vary needs a measure to choose by, as in --minimize costUSD; sweep compares settings without one")
		}
		return false, err
	}
	for _, name := range slices.Sorted(maps.Keys(rolloutFlags)) {
		if cmd.Flags().Changed(name) {
			return true, fmt.Errorf("--%s is for planning a rollout, and --minimize goes by the Scenario's expect alone; %s",
				name, rolloutFlags[name])
		}
	}
	return true, nil
}

func (a *app) size(ctx context.Context, inputs []string, f sweepFlags, s sizeFlags) error {
	a.settings = slices.Concat(a.settings, s.axes.settings)
	return a.search(ctx, inputs, f, func(scenario *scenarios.Scenario, shared sim.SweepOptions) (*result.Sweep, error) {
		options := sim.SizeOptions{SweepOptions: shared, Minimize: strings.TrimSpace(s.minimize), Vary: s.axes.paths}
		return sim.Size(ctx, scenario, options)
	})
}
