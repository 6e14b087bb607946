package main

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/spf13/cobra"

	"github.com/driftsim/driftsim/report"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

const slowNotice = "note: the real controllers take minutes per seed at 100 nodes"

var verifyFormats = formats[*result.Verification]{"text": report.VerificationText, "json": report.JSON[*result.Verification]}

func (a *app) verifyCommand() *cobra.Command {
	var options sim.VerifyOptions
	var format string
	cmd := &cobra.Command{
		Use:   "verify [INPUT...]",
		Short: "Hold the fast engine to Karpenter's real controllers on your scenario",
		Long: `Simulate the rollout on both engines, and put each decision of the real controllers to
the fast engine as well. They agree if no decision differs and the median rollout times
are within 3%; if not, the exit status is 1. The real controllers take minutes per seed
at 100 nodes.

` + inputHelp,
		Example: `  driftsim verify java-slow-start
  driftsim verify my-manifests/ --budget 10% --interval 15m
  driftsim verify scenario.yaml --seeds 9 --format json`,
		Args: a.needsInput,
		RunE: func(cmd *cobra.Command, inputs []string) error {
			return a.verify(cmd.Context(), inputs, options, format)
		},
	}
	addSeedFlags(cmd, &options.Seed, &options.Seeds, "compare on `N` seeds (default 3)")
	addWorkersFlag(cmd, &options.Workers)
	verifyFormats.addFlag(cmd, &format)
	a.addInputFlags(cmd)
	a.addPacingFlags(cmd)
	return cmd
}

func (a *app) verify(ctx context.Context, inputs []string, options sim.VerifyOptions, format string) error {
	a.compared = sim.Engines()
	scenario, err := a.load(ctx, inputs)
	if err != nil {
		return err
	}
	a.tell(slowNotice)
	options.OnProgress = a.progress.start()
	v, err := sim.Verify(ctx, scenario, options)
	a.progress.clear()
	if err != nil {
		return err
	}
	return a.finishVerify(v, format)
}

func (a *app) finishVerify(v *result.Verification, format string) error {
	a.warn(v.Warnings)
	if err := verifyFormats[format](a.stdout, v); err != nil {
		return err
	}
	if !v.Agree {
		return errDisagree
	}
	return nil
}

// warnOfDisagreement reaches those who send a sweep's JSON or CSV to a file.
func (a *app) warnOfDisagreement(v *result.Verification) {
	if v == nil || v.Agree {
		return
	}
	runs := v.Karpenter.Runs
	args := []string{"verify", "--seed", fmt.Sprint(runs[0].Seed), "--seeds", fmt.Sprint(len(runs))}
	var varied []string
	for _, axis := range slices.Sorted(maps.Keys(v.Karpenter.Settings)) {
		value := v.Karpenter.Settings[axis]
		if axis == "budget" || axis == "interval" {
			args = append(args, "--"+axis, value)
		} else {
			varied = append(varied, axis+"="+value)
		}
	}
	a.tell("warning: the real controllers did not confirm this sweep. To see both engines side by side:")
	a.tell("  driftsim " + shellescape.QuoteCommand(a.withInput(args, varied)))
}
