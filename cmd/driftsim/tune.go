package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

var errGoalMissed = errors.New("no setting meets the goal")

type tuneFlags struct {
	sweepFlags
	goals, pdbSizes, doNotDisrupt []string
	deadline                      string
	maxExtraNodes                 int
}

func (a *app) tuneCommand() *cobra.Command {
	var f tuneFlags
	cmd := &cobra.Command{
		Use:   "tune [INPUT...]",
		Short: "Find the fastest rollout that keeps your pods serving, and print its budgets",
		Long: `Search drift budgets and intervals for the lowest p95 rollout time that keeps each
workload's warm share at or above the goal on at least 95% of seeds. The winner is checked
on fresh seeds and, if its runs are small and short, on Karpenter's real controllers. If
nothing meets the goal, the exit status is 1 and the output says what would help. It is also
1 if the winner fails the Scenario's expect, which does not steer the search.

` + inputHelp,
		Example: `  driftsim tune java-slow-start --min-available 90%
  driftsim tune my-manifests/ --min-available 80% --min-available checkout=90% --deadline 4h
  driftsim tune my-manifests/ --min-available 90% --pdb 1,10% --do-not-disrupt 5m --out out/`,
		Args: a.needsInput,
		RunE: func(cmd *cobra.Command, inputs []string) error { return a.tune(cmd, inputs, f) },
	}
	f.addFlags(cmd, "judge a setting on `N` seeds, and the winner on N more (default and least: 20)",
		"write report.html, results.json, results.csv and the charts into `DIR`")
	a.addInputFlags(cmd)
	addWorkersFlag(cmd, &f.workers)
	flags := cmd.Flags()
	flags.StringArrayVar(&f.goals, "min-available", nil, "the `share` of each workload that must stay warm, as 90%, or of one, as checkout=95%; repeatable")
	flags.StringVar(&f.deadline, "deadline", "", "the longest `duration` that the rollout may take, such as 4h or 2d")
	flags.IntVar(&f.maxExtraNodes, "max-extra-nodes", 0, "allow at most `N` nodes above the starting count (default: any number)")
	flags.StringArrayVar(&f.budgets, "budget", nil, "drift budgets to try, a `list` such as 1,10%,25% (default: from 1 to 100%)")
	flags.StringArrayVar(&f.intervals, "interval", nil, "drift intervals to try, a `list` such as 0s,5m,15m (default: from 0s to 1h)")
	flags.StringArrayVar(&f.pdbSizes, "pdb", nil, "also try each maxUnavailable in a `list` such as 1,10% on the workloads' PDBs")
	flags.StringArrayVar(&f.doNotDisrupt, "do-not-disrupt", nil, "also try each duration in a `list` such as 5m,10m as karpenter.sh/do-not-disrupt on their pods")
	flags.BoolVar(&f.verify, "verify", false, "confirm the winner on the real controllers at any size; --verify=false never does (default: if small and short)")
	return cmd
}

func (f *tuneFlags) options(cmd *cobra.Command) (options sim.TuneOptions, err error) {
	if options.SweepOptions, err = f.sweepFlags.options(cmd); err != nil {
		return options, err
	}
	if options.PDBSizes, err = axisValues("pdb", f.pdbSizes); err != nil {
		return options, err
	}
	if options.DoNotDisrupt, err = axisValues("do-not-disrupt", f.doNotDisrupt); err != nil {
		return options, err
	}
	if cmd.Flags().Changed("deadline") {
		if options.Deadline, err = units.ParseDuration(f.deadline); err != nil || options.Deadline == 0 {
			return options, fmt.Errorf("--deadline %q is not a duration above 0; write one such as 90m, 4h or 2d", f.deadline)
		}
	}
	if cmd.Flags().Changed("max-extra-nodes") {
		if options.MaxExtraNodes = &f.maxExtraNodes; f.maxExtraNodes < 0 {
			return options, fmt.Errorf("--max-extra-nodes is %d; use 0 or more", f.maxExtraNodes)
		}
	}
	options.Workloads, err = readGoals(f.goals)
	options.MinAvailable = options.Workloads[""]
	delete(options.Workloads, "")
	return options, err
}

// A bare number is refused, since in a PDB's minAvailable it would count pods.
var goalForm = regexp.MustCompile(`^(?:([^=\s]+)=)?(\d+(?:\.\d+)?)%$`)

// readGoals returns shares by workload, with that for all under "".
func readGoals(lists []string) (map[string]float64, error) {
	values, err := axisValues("min-available", lists)
	goals := map[string]float64{}
	for _, value := range values {
		parts := goalForm.FindStringSubmatch(value)
		if parts == nil {
			return nil, fmt.Errorf("--min-available %q is not a percentage; write 90%%, or checkout=90%% for one workload", value)
		}
		share, _ := strconv.ParseFloat(parts[2]+"e-2", 64) // a division would not give the nearest float
		if share > 1 {
			return nil, fmt.Errorf("--min-available %s is above 100%%", value)
		}
		if _, repeated := goals[parts[1]]; repeated {
			return nil, fmt.Errorf("--min-available %s gives two goals for %s; keep one", strings.Join(values, ","), cmp.Or(parts[1], "all workloads"))
		}
		goals[parts[1]] = share
	}
	return goals, err
}

func (a *app) tune(cmd *cobra.Command, inputs []string, f tuneFlags) error {
	options, err := f.options(cmd)
	if err != nil {
		return usageError(cmd, err)
	}
	scenario, err := a.prepareSweep(cmd.Context(), inputs, f.sweepFlags)
	if err != nil {
		return err
	}
	bar := a.newProgress()
	options.OnProgress = bar.update
	tuned, err := sim.Tune(cmd.Context(), scenario, options)
	bar.clear()
	if err != nil {
		return err
	}
	// Ctrl-C during the confirmation leaves the answer whole, but the command cut short.
	return cmp.Or(a.finishTune(cmd, scenario, tuned, f.simulation), cmd.Context().Err())
}

func (a *app) finishTune(cmd *cobra.Command, scenario *scenarios.Scenario, tuned *result.Sweep, s simulation) error {
	files, err := a.sweepFiles(cmd.Context(), scenario, tuned, s.out)
	if err != nil {
		return err
	}
	a.warn(tuned.Warnings)
	err = a.publish(s, func(format format, w io.Writer) error {
		if s.format == "text" && w == a.stdout {
			return report.TuneText(w, tuned)
		}
		return format.sweep(w, tuned)
	}, files)
	if v := tuned.Verification; v != nil && !v.Agree {
		args := []string{"verify", "--seed", fmt.Sprint(v.Fast.Runs[0].Seed)}
		a.tell("warning: the real controllers did not confirm the rollout time. To see both engines side by side:")
		a.tell("  driftsim " + shellWords(a.withInput(args, tuned.Recommendation.Set)))
	}
	if err == nil && tuned.Recommendation == nil {
		return errGoalMissed
	}
	return cmp.Or(err, verdict(tuned.Checks()))
}
