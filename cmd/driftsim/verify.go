package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/driftsim/driftsim/report"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

const slowNotice = "note: the real controllers take minutes per seed at 100 nodes"

var errDisagree = errors.New("the engines do not agree")

var verifyFormats = map[string]func(io.Writer, *result.Verification) error{
	"text": report.VerificationText,
	"json": report.JSON[*result.Verification],
}

type verifyFlags struct {
	seeding
	pacing
	format  string
	workers int
}

func (a *app) verifyCommand() *cobra.Command {
	var f verifyFlags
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
		RunE: func(cmd *cobra.Command, inputs []string) error { return a.verify(cmd, inputs, f) },
	}
	f.seeding.addFlags(cmd, "compare on `N` seeds (default 3)")
	f.pacing.addFlags(cmd)
	a.addInputFlags(cmd)
	addWorkersFlag(cmd, &f.workers)
	cmd.Flags().StringVar(&f.format, "format", "text", "`format` of standard output: text or json")
	return cmd
}

func (f *verifyFlags) check(cmd *cobra.Command) error {
	if verifyFormats[f.format] == nil {
		return fmt.Errorf("--format %q is not a format of verify; use text or json", f.format)
	}
	return errors.Join(f.seeding.check(cmd), f.pacing.check(cmd), checkWorkers(f.workers), checkNotEmpty(cmd))
}

func (a *app) verify(cmd *cobra.Command, inputs []string, f verifyFlags) error {
	if err := f.check(cmd); err != nil {
		return usageError(cmd, err)
	}
	a.compared, a.settings = sim.Engines(), append(a.settings, f.settings()...)
	scenario, err := a.load(cmd.Context(), inputs)
	if err != nil {
		return err
	}
	a.tell(slowNotice)
	bar := a.newProgress()
	v, err := sim.Verify(cmd.Context(), scenario, sim.VerifyOptions{Seed: f.firstSeed(cmd), Seeds: f.seeds, Workers: f.workers, OnProgress: bar.update})
	bar.clear()
	if err != nil {
		return err
	}
	return a.finishVerify(v, f.format)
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
		if value := v.Karpenter.Settings[axis]; axis == "budget" || axis == "interval" {
			args = append(args, "--"+axis, value)
		} else {
			varied = append(varied, axis+"="+value)
		}
	}
	a.tell("warning: the real controllers did not confirm this sweep. To see both engines side by side:")
	a.tell("  driftsim " + shellWords(a.withInput(args, varied)))
}
