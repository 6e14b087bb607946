package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

func (a *app) tuneCommand() *cobra.Command {
	var f sweepFlags
	var options sim.TuneOptions
	var goals []string
	var sizing sizeFlags
	cmd := &cobra.Command{
		Use:   "tune [INPUT...]",
		Short: "Plan the fastest rollout that keeps your pods serving, with budgets for each NodePool",
		Long: `Find, for each NodePool, the fastest drift budget and interval that keep each workload at
its goal. With no goal given, a workload keeps 90% warm or loses one pod at a time. The plan is
checked on fresh seeds and, if its runs are small and short, on Karpenter's real controllers.
Ctrl-C gives the best plan so far.

If nothing meets the goal, the exit status is 1 and the output says what would help. It is also
1 if the plan fails the Scenario's expect, which does not steer the search.

With --minimize, tune answers a question of size instead: which of the settings of --vary
passes every expect with the least of a measure. If none passes, the exit status is 1.

` + inputHelp,
		Example: `  driftsim tune java-slow-start
  driftsim tune scenario.yaml --minimize costUSD --vary 'hpa/web:spec.minReplicas=6..40'
  driftsim tune my-manifests/ --min-available 80% --min-available checkout=90% --deadline 4h
  driftsim tune my-manifests/ --freeze 'Mon-Fri 09:00-18:00 Europe/Berlin'
  driftsim tune my-manifests/ --min-available 90% --pdb 1,10% --do-not-disrupt 5m --out out/`,
		Args: a.needsInput,
		RunE: func(cmd *cobra.Command, inputs []string) error {
			sizes, err := sizing.asked(cmd)
			if err != nil {
				return usageError(cmd, err)
			}
			if sizes {
				return a.size(cmd.Context(), inputs, f, sizing)
			}
			shares, err := readGoals(goals)
			if err != nil {
				return usageError(cmd, err)
			}
			options.MinAvailable, options.Workloads = shares[""], lo.OmitByKeys(shares, []string{""})
			share, given := shares[""]
			options.OnlyGivenGoals = given && share == 0
			return a.tune(cmd.Context(), inputs, f, options)
		},
	}
	f.addFlags(cmd, "judge a setting on `N` seeds, and the winner on N more (default 20, and no fewer for a rollout)", "the winner")
	a.addInputFlags(cmd)
	sizing.addFlags(cmd)
	flags := cmd.Flags()
	flags.Lookup("out").Usage = "write patches/, " + sweepOutputs + " into `DIR`"
	flags.Func("min-available", "the `share` of each workload that must stay warm, as 90%, or of one, as checkout=95%; repeatable",
		listed(&goals))
	flags.BoolVar(&a.view.All, "all", false, "show every workload, edit and assumption, however large the cluster")
	flags.Func("deadline", "the longest `duration` that the rollout may take, such as 4h or 2d", func(text string) (err error) {
		options.Deadline, err = units.ParseDuration(text)
		if err != nil || options.Deadline == 0 {
			return errors.New("write a duration above 0, such as 90m, 4h or 2d")
		}
		return nil
	})
	flags.StringArrayVar(&options.Freezes, "freeze", nil,
		"evict nothing for drift in these `hours`, as '[POOL=]Mon-Fri 09:00-18:00 Europe/Berlin'; repeatable")
	flags.Func("max-extra-nodes", "allow at most `N` nodes above the starting count (default: any number)", func(text string) error {
		options.MaxExtraNodes = new(int)
		return atLeast(0, options.MaxExtraNodes)(text)
	})
	flags.Func("budget", "drift budgets to try, a `list` such as 1,10%,25% (default: from 1 to 100%)", listed(&f.Budgets))
	flags.Func("interval", "drift intervals to try, a `list` such as 0s,5m,15m (default: from 0s to 1h)", listed(&f.Intervals))
	flags.Func("pdb", "also try each maxUnavailable in a `list` such as 1,10% on the workloads' PDBs", listed(&options.PDBSizes))
	flags.Func("do-not-disrupt", "also try each duration in a `list` such as 5m,10m as karpenter.sh/do-not-disrupt on their pods",
		listed(&options.DoNotDisrupt))
	return cmd
}

// A bare number is refused, since in a PDB's minAvailable it would count pods.
var goalForm = regexp.MustCompile(`^(?:([^=\s]+)=)?(\d+(?:\.\d+)?)%$`)

// readGoals returns shares by workload, with that for all under "".
func readGoals(values []string) (map[string]float64, error) {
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
			return nil, fmt.Errorf("--min-available %s gives two goals for %s; keep one",
				strings.Join(values, ","), cmp.Or(parts[1], "all workloads"))
		}
		goals[parts[1]] = share
	}
	return goals, nil
}

func (a *app) tune(ctx context.Context, inputs []string, f sweepFlags, options sim.TuneOptions) error {
	a.toldInResult = result.SingleReplicaWarning
	return a.search(ctx, inputs, f, func(scenario *scenarios.Scenario, shared sim.SweepOptions) (*result.Sweep, error) {
		options.SweepOptions = shared
		return sim.Tune(ctx, scenario, options)
	})
}

// search makes a tuning or a sizing, and writes all that comes of it.
func (a *app) search(
	ctx context.Context, inputs []string, f sweepFlags, find func(*scenarios.Scenario, sim.SweepOptions) (*result.Sweep, error),
) error {
	scenario, err := a.prepareSweep(ctx, inputs, f)
	if err != nil {
		return err
	}
	if _, err := earlierPatches(scenario, f.out); err != nil {
		return err
	}
	f.OnProgress, f.OnAnswer = a.progress.start(), a.answerFirst(f.format)
	tuned, err := find(scenario, f.SweepOptions)
	a.progress.clear()
	if err != nil {
		return err
	}
	files, err := a.sweepFiles(ctx, scenario, tuned, f.out)
	if err != nil {
		return err
	}
	note, err := a.writePatches(scenario, tuned, f.out)
	// Ctrl-C during the confirmation leaves the answer whole, but the command cut short.
	return cmp.Or(errors.Join(err, a.finishTune(tuned, f.format, files, note)), ctx.Err())
}

func (a *app) finishTune(tuned *result.Sweep, format string, files []output, note []byte) error {
	a.warn(tuned.Warnings)
	err := a.publish(files, followedBy(a.sweepWriter(format, tuned), format, note))
	if v := tuned.Verification; v != nil && !v.Agree {
		args := []string{"verify", "--seed", fmt.Sprint(v.Fast.Runs[0].Seed)}
		a.tell("warning: the real controllers did not confirm the rollout time. To see both engines side by side:")
		a.tell("  driftsim " + shellescape.QuoteCommand(a.withInput(args, tuned.Recommendation.Set)))
	}
	if err == nil && tuned.Recommendation == nil {
		return lo.Ternary(tuned.Sizing != nil, errNonePasses, errGoalMissed)
	}
	return cmp.Or(err, verdict(tuned.Checks()))
}
