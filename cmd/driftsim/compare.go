package main

import (
	"errors"
	"fmt"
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

var compareFormats = formats[*result.Comparison]{
	"text": report.ComparisonText, "json": report.JSON[*result.Comparison],
	"junit": report.ComparisonJUnit, "markdown": report.ComparisonMarkdown,
}

func (a *app) compareCommand() *cobra.Command {
	options := sim.CompareOptions{Tolerance: 0.05}
	var format string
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
		RunE: func(cmd *cobra.Command, paths []string) error { return a.compare(paths, options, format) },
	}
	flags := cmd.Flags()
	flags.Func("tolerance", "the `percentage` of its base value by which a measure may worsen (default 5%)",
		asTolerance(&options.Tolerance))
	flags.Func("measure", "measures to judge, a `list` such as rolloutSeconds,minReady:default/web; also default and all",
		listed(&options.Measures))
	flags.BoolVar(&options.Strict, "strict", false,
		"also fail on a change beyond the tolerance that is not shown to be real, and on what NEW lacks")
	compareFormats.addFlag(cmd, &format)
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

func (a *app) compare(paths []string, options sim.CompareOptions, format string) error {
	base, badBase := a.readResult(paths[0])
	next, badNext := a.readResult(paths[1])
	if err := errors.Join(badBase, badNext); err != nil {
		return err
	}
	comparison, err := sim.Compare(base, next, options)
	if err != nil {
		return err
	}
	if err := compareFormats[format](a.stdout, comparison); err != nil || comparison.Passed {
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
		path = filepath.Join(path, jsonName)
	}
	file, err := os.Open(path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot read %s: %w", path, failure.Err)
	}
	defer func() { _ = file.Close() }() // it was only read
	return result.Read(path, file)
}
