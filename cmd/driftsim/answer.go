package main

import (
	"cmp"
	"io"
	"maps"
	"os"
	"os/signal"
	"syscall"

	"github.com/driftsim/driftsim/report"
	"github.com/driftsim/driftsim/sim/result"
)

// earlyAnswer is the text of a sweep or a tuning that was printed before its confirmation.
type earlyAnswer struct {
	winner map[string]string // the settings that it recommends, if it is a tuning's
	err    error             // of printing it
}

// answerFirst returns an OnAnswer that prints text at once. The other formats are whole documents, and wait.
func (a *app) answerFirst(format string) func(*result.Sweep) {
	if format != "text" {
		return nil
	}
	return func(sweep *result.Sweep) {
		// A closed pipe must not end the process yet, with the files of --out unwritten.
		pipe := make(chan os.Signal, 1)
		signal.Notify(pipe, syscall.SIGPIPE)
		defer signal.Stop(pipe)

		a.progress.clear()
		a.warn(sweep.Warnings)
		err := a.sweepWriter(format, sweep)(a.stdout)
		a.answered = &earlyAnswer{winner: winnerOf(sweep), err: err}
	}
}

// sweepWriter writes what is still to be said of a sweep or a tuning.
func (a *app) sweepWriter(format string, sweep *result.Sweep) func(io.Writer) error {
	early := a.answered
	switch {
	case format != "text":
		return sweepFormats.writer(format, sweep)
	case early == nil:
		return func(w io.Writer) error { return a.view.SweepText(w, sweep) }
	case maps.Equal(early.winner, winnerOf(sweep)):
		return func(w io.Writer) error { return cmp.Or(early.err, report.ConfirmationText(w, sweep)) }
	}
	return func(w io.Writer) error {
		return cmp.Or(early.err, report.WithdrawalText(w), a.view.SweepText(w, sweep))
	}
}

func winnerOf(sweep *result.Sweep) map[string]string {
	if sweep.Recommendation == nil {
		return nil
	}
	return sweep.Recommendation.Settings
}
