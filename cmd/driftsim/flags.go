package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"github.com/driftsim/driftsim/sim"
)

// The flags in this file check their values as they are parsed. Cobra names the flag and the value in each refusal.

// errEmpty keeps an unset shell variable from turning into a run on other settings, or on another cluster.
var errEmpty = errors.New("the value is empty; give one or leave the flag out")

// nonEmpty reads a flag's text as it is.
func nonEmpty(into *string) func(string) error {
	return func(text string) error {
		if text == "" {
			return errEmpty
		}
		*into = text
		return nil
	}
}

// atLeast reads a whole number.
func atLeast(least int, into *int) func(string) error {
	return func(text string) (err error) {
		*into, err = strconv.Atoi(text)
		if err != nil || *into < least {
			return fmt.Errorf("use %d or more, as a whole number", least)
		}
		return nil
	}
}

// listed adds the values of a list with commas to those that the flag was given before.
func listed(into *[]string) func(string) error {
	return func(list string) error {
		for value := range strings.SplitSeq(list, ",") {
			value = strings.TrimSpace(value)
			if value == "" {
				return errors.New("the list has an empty value")
			}
			*into = append(*into, strings.ReplaceAll(value, " %", "%"))
		}
		return nil
	}
}

// addChoiceFlag adds a flag that takes one of some words, by default the first, and offers them to the shell.
func addChoiceFlag(cmd *cobra.Command, into *string, name, help string, words []string) {
	*into = words[0]
	choices := english.WordSeries(words, "or")
	cmd.Flags().Func(name, fmt.Sprintf("%s: %s (default %s)", help, choices, words[0]), func(word string) error {
		if !slices.Contains(words, word) {
			return errors.New("use " + choices)
		}
		*into = word
		return nil
	})
	_ = cmd.RegisterFlagCompletionFunc(name, offer(words...)) // it fails only for a flag that is absent
}

// formats are the ways to write one kind of result, by name.
type formats[R any] map[string]func(io.Writer, R) error

func (f formats[R]) addFlag(cmd *cobra.Command, into *string) {
	names := lo.Filter([]string{"text", "json", "csv", "junit", "markdown", "baseline"},
		func(name string, _ int) bool { return f[name] != nil })
	addChoiceFlag(cmd, into, "format", "`format` of standard output", names)
}

func addEngineFlag(cmd *cobra.Command, engine *string) {
	addChoiceFlag(cmd, engine, "engine", "`name` of what decides for Karpenter, a model or the real controllers", sim.Engines())
}

// addSeedFlags leaves first nil unless --seed is given.
func addSeedFlags(cmd *cobra.Command, first **int64, count *int, countHelp string) {
	cmd.Flags().Func("seed", "the seed `N`, or the first of several (default: the scenario's)", func(text string) error {
		seed, err := strconv.ParseInt(text, 0, 64)
		*first = &seed
		return err
	})
	cmd.Flags().Func("seeds", countHelp, atLeast(1, count))
}

func addWorkersFlag(cmd *cobra.Command, workers *int) {
	cmd.Flags().Func("workers", "run `N` simulations at once (default: one for each core)", atLeast(0, workers))
}

// addPacingFlags adds one budget and one interval, as run and verify take them. They are short for --set, and win over it.
func (a *app) addPacingFlags(cmd *cobra.Command) {
	var budget, interval string
	single := func(into *string) func(string) error {
		return func(text string) error {
			if strings.Contains(text, ",") {
				return fmt.Errorf("%s takes one --budget and one --interval; to compare several, use `driftsim sweep`", cmd.Name())
			}
			return nonEmpty(into)(text)
		}
	}
	cmd.Flags().Func("budget", "drift budget of every NodePool, in `nodes`: 3 or 10%", single(&budget))
	cmd.Flags().Func("interval", "drift interval, a `duration` such as 15m; 0s for none", single(&interval))
	cmd.PreRun = func(*cobra.Command, []string) {
		if budget != "" {
			a.settings = append(a.settings, "karpenter.budget="+budget)
		}
		if interval != "" {
			a.settings = append(a.settings, "karpenter.driftInterval="+interval)
		}
	}
}
