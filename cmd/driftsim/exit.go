package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/spf13/cobra"

	"github.com/driftsim/driftsim/report"
	"github.com/driftsim/driftsim/sim/result"
)

const (
	exitDone        = 0
	exitCheckFailed = 1
	exitBadInput    = 2
	exitFault       = 3
	exitInterrupted = 130
)

// failedCheck is an answer of no, as opposed to a command that could not be carried out.
type failedCheck string

func (f failedCheck) Error() string { return string(f) }

const (
	errCheckFailed failedCheck = "an expect check failed"
	errDisagree    failedCheck = "the engines do not agree"
	errGoalMissed  failedCheck = "no setting meets the goal"
	errNonePasses  failedCheck = "no setting passes every expect"
	errRegression  failedCheck = "the comparison failed"
)

func verdict(checks []result.Check) error {
	if len(result.Failures(checks)) > 0 {
		return errCheckFailed
	}
	return nil
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nSee `%s --help`.", err, cmd.CommandPath()) //nolint:staticcheck // read by people, never wrapped
}

// exit reports how a command ended and returns the exit status.
func (a *app) exit(err error) int {
	var fault *result.InternalError
	switch {
	case err == nil:
		return exitDone
	case errors.As(err, &fault):
		return a.fault(fault.Cause, fault.Stack, a.replayArgs(fault))
	case errors.Is(err, context.Canceled):
		a.tell("driftsim: interrupted")
		return exitInterrupted
	}
	a.tell("driftsim: " + err.Error())
	if _, failed := errors.AsType[failedCheck](err); failed {
		return exitCheckFailed
	}
	return exitBadInput
}

func (a *app) fault(cause, stack string, replay []string) int {
	a.tell("driftsim: internal fault: " + cause)
	a.tell("This is a bug in driftsim, not in your input. To replay it with a stack trace:")
	a.tell("  DRIFTSIM_DEBUG=1 driftsim " + shellescape.QuoteCommand(replay))
	if slices.Contains(replay, "-") {
		a.tell("Give it the same standard input.")
	}
	if a.live {
		a.tell("The cluster may have changed by then. To keep an input that shows the fault, " + a.cluster.freezeHint() + ".")
	}
	if os.Getenv("DRIFTSIM_DEBUG") != "" {
		_, _ = fmt.Fprintln(a.stderr, stack)
	}
	return exitFault
}

// replayArgs runs just the seed and cell that failed. A fault in a verification,
// a sweep's included, may need the two engines together, which only verify gives.
func (a *app) replayArgs(fault *result.InternalError) []string {
	seed := strconv.FormatInt(fault.Seed, 10)
	if slices.Contains(a.compared, fault.Engine) {
		return a.withInput([]string{"verify", "--seed", seed, "--seeds", "1"}, fault.Settings)
	}
	return a.withInput([]string{"run", "--engine", fault.Engine, "--seed", seed}, fault.Settings)
}

// withInput completes a command line with this one's settings, further ones, and its inputs.
func (a *app) withInput(args, settings []string) []string {
	if a.live {
		args = append(args, a.cluster.args()...)
	}
	if a.namespace != "" {
		args = append(args, "--namespace", a.namespace)
	}
	for _, value := range a.usedVars {
		args = append(args, "--var", value)
	}
	for _, setting := range slices.Concat(a.settings, settings) {
		args = append(args, "--set", setting)
	}
	looksLikeFlag := func(input string) bool { return input != "-" && strings.HasPrefix(input, "-") }
	if slices.ContainsFunc(a.inputs, looksLikeFlag) {
		args = append(args, "--")
	}
	return append(args, a.inputs...)
}

// tell writes to stderr, where a failure has nowhere left to be reported.
// Messages quote users' files, so they are made safe for a terminal.
func (a *app) tell(message string) {
	a.progress.makeWay(func() {
		for line := range strings.Lines(strings.ReplaceAll(message, "\t", "  ")) {
			_, _ = fmt.Fprintln(a.stderr, report.Printable(strings.TrimSuffix(line, "\n")))
		}
	})
}

func (a *app) warn(warnings []string) {
	for _, warning := range warnings {
		inResult := a.toldInResult != "" && strings.HasPrefix(warning, a.toldInResult)
		if !a.warned[warning] && !inResult {
			a.warned[warning] = true
			a.tell("warning: " + warning)
		}
	}
}
