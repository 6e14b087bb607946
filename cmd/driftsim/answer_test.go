package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

func TestARefutedWinnerIsWithdrawn(t *testing.T) {
	scenario, err := scenarios.Load(twoNodes)
	require.NoError(t, err)
	tune := func(budget string) *result.Sweep {
		options := sim.TuneOptions{MinAvailable: 0.1}
		options.Budgets, options.Intervals, options.Verify = []string{budget}, []string{"0s"}, new(false)
		tuned, err := sim.Tune(t.Context(), scenario, options)
		require.NoError(t, err)
		return tuned
	}
	var stdout, stderr strings.Builder
	a := &app{stdout: &stdout, stderr: &stderr, warned: map[string]bool{}}
	a.answerFirst("text")(tune("2"))
	require.NoError(t, a.finishTune(tune("1"), "text", nil, nil))
	assert.Regexp(t, `(?s)^Recommended: budget 2.*\nNOT CONFIRMED: the setting above.*\nRecommended: budget 1`, stdout.String())
}

func TestADifferenceInAPartialConfirmationIsShown(t *testing.T) {
	var stdout strings.Builder
	a := &app{stdout: &stdout, answered: &earlyAnswer{}}
	require.NoError(t, a.sweepWriter("text", &result.Sweep{
		Unconfirmed: "NOT CONFIRMED: one differed.",
		PartialVerification: &result.PartialVerification{
			Differences: 1, FirstDifference: &result.Difference{Question: "drift of a", Karpenter: "b", Fast: "c"},
		},
	})(&stdout))
	assert.Regexp(t, `(?s)^\nNOT CONFIRMED: one differed.*drift of a`, stdout.String())
}
