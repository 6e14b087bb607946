package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/driftsim/driftsim/report"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

var errRegression = errors.New("the comparison failed")

var compareFormats = map[string]func(io.Writer, *result.Comparison) error{
	"text": report.ComparisonText, "json": report.JSON[*result.Comparison],
	"junit": report.ComparisonJUnit, "markdown": report.ComparisonMarkdown,
}

type compareFlags struct {
	tolerance, format string
	measures          []string
	strict            bool
}

func (a *app) compareCommand() *cobra.Command {
	var f compareFlags
	cmd := &cobra.Command{
		Use:   "compare BASE NEW",
		Short: "Tell real changes between two results from noise, and fail on a regression",
		Long: `Compare two saved results of run, sweep or tune, setting by setting and seed by seed.
The exit status is 1 if a measure is worse by more than the tolerance and chance does not
explain it, or if a run no longer finishes. Give both sides 10 seeds or more.

BASE and NEW are JSON files, folders that --out wrote, or - for standard input.`,
		Example: `  driftsim run java-slow-start --seeds 20 --format json > base.json
  driftsim run java-slow-start --seeds 20 --format json --budget 25% > new.json
  driftsim compare base.json new.json --tolerance 5%
  driftsim compare base/ new/ --measure default,evictions --format markdown`,
		Args: func(cmd *cobra.Command, paths []string) error {
			if len(paths) != 2 || paths[0] == "-" && paths[1] == "-" {
				return usageError(cmd, errors.New("compare takes two results, the base and the new one; at most one can be -"))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, paths []string) error { return a.compare(cmd, paths, f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.tolerance, "tolerance", "5%", "the `percentage` of its base value by which a measure may worsen")
	flags.StringArrayVar(&f.measures, "measure", nil, "measures to judge, a `list` such as rolloutSeconds,minReady:default/web; also default and all")
	flags.BoolVar(&f.strict, "strict", false, "also fail on a change beyond the tolerance that is not shown to be real, and on what NEW lacks")
	flags.StringVar(&f.format, "format", "text", "`format` of standard output: text, json, junit or markdown")
	return cmd
}

// A bare number other than 0 is refused, since 0.5 could be half or half a percent.
var toleranceForm = regexp.MustCompile(`^(?:(\d*\.?\d+) ?%|0)$`)

func (f *compareFlags) options() (options sim.CompareOptions, err error) {
	if compareFormats[f.format] == nil {
		return options, fmt.Errorf("--format %q is not a format of compare; use text, json, junit or markdown", f.format)
	}
	parts := toleranceForm.FindStringSubmatch(f.tolerance)
	if parts != nil {
		options.Tolerance, err = strconv.ParseFloat("0"+parts[1]+"e-2", 64)
	}
	if parts == nil || err != nil {
		return options, fmt.Errorf("--tolerance %q is not a percentage; write one such as 5%% or 0.5%%", f.tolerance)
	}
	options.Strict = f.strict
	options.Measures, err = axisValues("measure", f.measures)
	return options, err
}

func (a *app) compare(cmd *cobra.Command, paths []string, f compareFlags) error {
	options, err := f.options()
	if err != nil {
		return usageError(cmd, err)
	}
	base, badBase := a.readResult(paths[0])
	next, badNext := a.readResult(paths[1])
	if err := errors.Join(badBase, badNext); err != nil {
		return err
	}
	comparison, err := sim.Compare(base, next, options)
	if err != nil {
		return err
	}
	if err := compareFormats[f.format](a.stdout, comparison); err != nil || comparison.Passed {
		return err
	}
	return errRegression
}

// readResult takes a file, a folder that --out wrote, or - for standard input.
func (a *app) readResult(path string) (*result.Saved, error) {
	if path == "-" {
		return result.Read("standard input", a.stdin)
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, "results.json")
	}
	file, err := os.Open(path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot read %s: %w", path, failure.Err)
	}
	defer func() { _ = file.Close() }() // it was only read
	return result.Read(path, file)
}
