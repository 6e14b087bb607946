package main

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/driftsim/driftsim/report"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

var compareFormats = formats[*result.Comparison]{
	"text": report.ComparisonText, "json": report.JSON[*result.Comparison],
	"junit": report.ComparisonJUnit, "markdown": report.ComparisonMarkdown,
	"github": report.ComparisonGitHub, "gitlab": report.ComparisonGitLab,
}

func (a *app) compareCommand() *cobra.Command {
	options := sim.CompareOptions{Tolerance: 0.05}
	var to destination
	cmd := &cobra.Command{
		Use:   "compare BASE NEW [INPUT...]",
		Short: "Gate a change to manifests, or compare two saved results",
		Long: `Simulate two versions of the manifests on the same seeds. Say whether the change drifts nodes
by itself, what it does to the next AMI rollout, and which edit is behind each difference.

The exit status is 1 if a freeze or a PDB is lost, if a run no longer finishes, or if a measure
is worse by more than the tolerance and chance does not explain it. A large worsening fails
even with too few seeds to be sure.

BASE and NEW are each manifests (a file, a folder, a kustomize tree or an example), a saved
result (JSON, or a folder that --out wrote), or - for standard input. Any further INPUT, such
as a Scenario, is read with both sides' manifests, and so are --set, --var and a live cluster.
With --path, BASE and NEW are two checkouts of a repository, and only those paths are read.`,
		Example: `  driftsim compare base/k8s new/k8s
  driftsim compare base/overlays/prod new/overlays/prod scenario.yaml --format markdown
  driftsim compare ../main . --path k8s/karpenter --path k8s/overlays/prod --out out/
  driftsim run java-slow-start --seeds 20 --format baseline > base.json
  driftsim compare base.json java-slow-start --set karpenter.budget=25%`,
		Args: func(cmd *cobra.Command, paths []string) error {
			if len(paths) < 2 || lo.Count(paths, "-") > 1 || slices.Contains(paths[2:], "-") {
				return usageError(cmd, errors.New("compare takes two sides, the base and the new one; at most one can be -"))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, paths []string) error {
			return a.compare(cmd.Context(), paths, options, to)
		},
	}
	a.addInputFlags(cmd)
	addSeedFlags(cmd, &options.Seed, &options.MostSeeds, "simulate manifests on at most `N` seeds a side (default 20)")
	addWorkersFlag(cmd, &options.Workers)
	flags := cmd.Flags()
	flags.Func("tolerance", "the `percentage` of its base value by which a measure may worsen (default 5%)",
		asTolerance(&options.Tolerance))
	flags.Func("measure", "measures to judge, a `list` such as rolloutSeconds,minReady:default/web; also default and all",
		listed(&options.Measures))
	flags.BoolVar(&options.Strict, "strict", false,
		"also fail on a change beyond the tolerance that is not shown to be real, and on what NEW lacks")
	flags.Func("accept", "let an `object` such as nodepool/default or shop/web lose a freeze or a PDB; repeatable",
		listed(&options.Accept))
	flags.StringArrayVar(&a.checkoutPaths, "path", nil,
		"read this `PATH` within the checkouts BASE and NEW, one of which may lack it; repeatable")
	compareFormats.addFlag(cmd, &to.format)
	flags.Func("out", "write the comparison in every form into `DIR`", nonEmpty(&to.out))
	return cmd
}

// A bare number other than 0 is refused, since 0.5 could be half or half a percent.
var toleranceForm = regexp.MustCompile(`^(?:(\d*\.?\d+) ?%|0)$`)

func asTolerance(share *float64) func(string) error {
	return func(text string) (err error) {
		parts := toleranceForm.FindStringSubmatch(text)
		if parts == nil {
			return errors.New("it is not a percentage; write one such as 5% or 0.5%")
		}
		*share, err = strconv.ParseFloat("0"+parts[1]+"e-2", 64)
		return err
	}
}

func (a *app) compare(ctx context.Context, paths []string, options sim.CompareOptions, to destination) error {
	base, next, err := a.readSides(ctx, paths[0], paths[1], paths[2:])
	if err != nil {
		return err
	}
	if err := prepareFolder(to.out); err != nil {
		return err
	}
	options.OnProgress, options.Timelines = a.progress.start(), to.out != ""
	comparison, err := sim.CompareSides(ctx, base, next, options)
	a.progress.clear()
	if err != nil {
		return err
	}
	if len(a.checkoutPaths) > 0 {
		nameFromRoots(comparison)
	}
	err = a.publish(a.comparisonFiles(to.out, comparison), compareFormats.writer(to.format, comparison))
	if err != nil || comparison.Passed {
		return err
	}
	return errRegression
}

// comparisonFiles are the forms of a comparison in a folder. Without a folder there are none.
// The JSON is not results.json, which would make the folder pass for a saved result.
func (a *app) comparisonFiles(folder string, c *result.Comparison) []output {
	if folder == "" {
		return nil
	}
	return []output{
		{filepath.Join(folder, reportName), func(w io.Writer) error { return report.ComparisonHTML(w, c, a.origin()) }},
		{filepath.Join(folder, "comparison.json"), compareFormats.writer("json", c)},
		{filepath.Join(folder, "comment.md"), compareFormats.writer("markdown", c)},
		{filepath.Join(folder, "junit.xml"), compareFormats.writer("junit", c)},
		{filepath.Join(folder, "annotations.txt"), compareFormats.writer("github", c)},
		{filepath.Join(folder, "code-quality.json"), compareFormats.writer("gitlab", c)},
	}
}
