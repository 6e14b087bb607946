package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/sim/result"
)

func thrice(run result.Run) []result.Run { return []result.Run{run, run, run} }

// verificationOf has no differing decision, so its verdict follows from the medians.
func verificationOf(real, fast []result.Run) *result.Verification {
	cellWith := func(runs []result.Run) result.Cell {
		c := sweepOf(func(int) []result.Run { return runs }).Cells[0]
		for name, value := range map[string]float64{"nodesReplaced": 12, "nodesLaunched": 13, "evictions": 48, "costUSD": 2.5, "minReady:default/web": 46} {
			c.Stats[name] = statsOf(runs, func(result.Summary) *float64 { return &value })
		}
		return c
	}
	v := &result.Verification{
		Scenario: "shop", Karpenter: cellWith(real), Fast: cellWith(fast),
		Questions: []result.Question{{Topic: "drift", Asked: 60, Acted: 36}, {Topic: "provisioning", Asked: 40, Acted: 12}},
	}
	r, f := v.Karpenter.Stats["rolloutSeconds"].P50, v.Fast.Stats["rolloutSeconds"].P50
	if v.Agree = r == nil && f == nil; r != nil && f != nil {
		v.RolloutDifference = new(*f / *r - 1)
		v.Agree = max(*v.RolloutDifference, -*v.RolloutDifference) <= result.Tolerance
	}
	return v
}

func launchOf(types []string) string {
	return fmt.Sprintf("remove default-3; launch in default [a b] [on-demand] one of %v", types)
}

func differing() *result.Verification {
	var types []string
	for i := range 600 {
		types = append(types, fmt.Sprintf("m%03d.large", i))
	}
	v := verificationOf([]result.Run{finishedRun(600), finishedRun(660), unfinishedRun(result.Stuck)}, runsAround(720))
	v.Differences, v.FirstDifference = 2, &result.Difference{
		Seed: 2, Seconds: 243.5, Question: "drift of default-3",
		Karpenter: launchOf(types), Fast: launchOf(slices.Concat(types[:300], types[301:500], []string{"m500.metal"}, types[501:])),
	}
	return v
}

// unwrapped lets a test quote a sentence wherever its lines break.
func unwrapped(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestVerificationText(t *testing.T) {
	assertGolden(t, "verify.txt", written(t, VerificationText, differing()))
}

func TestVerdicts(t *testing.T) {
	const agree, disagree = "The engines agree: 100 of 100 decisions matched, and ", "The engines DO NOT AGREE: 100 of 100 decisions matched, and "
	const tenMinutes = "the median rollout takes 10m on the real controllers and "
	stuck, late, usual := unfinishedRun(result.Stuck), unfinishedRun(result.Timeout), finishedRun(600)
	for _, c := range []struct {
		real, fast result.Run
		want       string
	}{
		{usual, usual, agree + "the median rollout takes 10m on both engines."},
		{usual, finishedRun(600.06), agree + tenMinutes + "takes 10m on the fast engine (0.01% longer)."},
		{usual, finishedRun(588), agree + tenMinutes + "takes 9m48s on the fast engine (2% shorter)."},
		{usual, finishedRun(618.06), disagree + tenMinutes + "takes 10m18s on the fast engine (3.01% longer; the tolerance is 3%)."},
		{usual, stuck, disagree + tenMinutes + "never finishes on the fast engine."},
		{stuck, stuck, agree + "the median rollout never finishes on both engines, so there is no rollout time to compare."},
		{late, stuck, agree + "the median rollout runs out of time on the real controllers and never finishes on the fast engine."},
		{untriggeredRun(), untriggeredRun(), agree + "with no rollout to time, the median cost is $2.50 on the real controllers and $2.50 on the fast engine."},
	} {
		text := unwrapped(written(t, VerificationText, verificationOf(thrice(c.real), thrice(c.fast))))
		assert.Equal(t, c.want, text[:len(c.want)])
	}
}

func TestTiesExcuseOnlyAGapInTime(t *testing.T) {
	mentionsChance := func(v *result.Verification, ties ...string) bool {
		v.MapOrderTies = ties
		return strings.Contains(unwrapped(written(t, VerificationText, v)), "does not repeat itself")
	}
	assert.True(t, mentionsChance(verificationOf(runsAround(600), runsAround(700)), "topology spread"))
	assert.False(t, mentionsChance(verificationOf(runsAround(600), runsAround(700))))
	assert.False(t, mentionsChance(verificationOf(runsAround(600), runsAround(600)), "topology spread"))
	assert.False(t, mentionsChance(differing(), "topology spread"))
}

func TestShortAnswersAreWholeAndInert(t *testing.T) {
	v := differing()
	v.FirstDifference = &result.Difference{Seed: 1, Seconds: -5, Question: "provisioning", Karpenter: "launch in a\x1b[2J", Fast: "nothing"}
	assert.Contains(t, written(t, VerificationText, v), `First differing decision: seed 1, while the starting cluster was built
  Question        provisioning
  karpenter       launch in a\x1b[2J
  fast            nothing
`)
}

// confirmedSweep has a verification of its last cell.
func confirmedSweep(v *result.Verification) *result.Sweep {
	sweep := sweepOf(alwaysFinishes, axis(budgetAxis, "4", "1"), axis(intervalAxis, "0s", "5m"))
	sweep.Engine, sweep.Verification = fastEngine, v
	if v != nil {
		v.Karpenter.Settings, v.Fast.Settings = sweep.Cells[3].Settings, sweep.Cells[3].Settings
	}
	return sweep
}

func TestASweepSaysWhatWasConfirmed(t *testing.T) {
	assert.Contains(t, written(t, SweepText, confirmedSweep(nil)), "No setting was confirmed on the real controllers; `driftsim sweep --verify`")

	sweep := confirmedSweep(verificationOf(runsAround(600), runsAround(600)))
	sweep.Seeds = 5
	assert.Contains(t, unwrapped(written(t, SweepText, sweep)), "The real controllers confirm the result for budget 1, interval 5m on the first 3 of 5 seeds: 100 of 100")

	text := written(t, SweepText, confirmedSweep(differing()))
	assert.Regexp(t, "^NOT CONFIRMED: the engines disagree at budget 1, interval 5m on 3 seeds: 2 of 100 decisions", text)
	assert.Contains(t, text, "First differing decision")
}

// rings gives the centres of the real controllers' marks, without the legend's.
func (c *canvas) rings() (centres []point) {
	var sample canvas
	ring(&sample, point{})
	for _, s := range c.shapes {
		if len(s.points) == len(sample.shapes[0].points) {
			centres = append(centres, point{s.points[0].x, s.points[0].y + ringRadius})
		}
	}
	return centres[1:]
}

func TestChartsRingTheRealMedian(t *testing.T) {
	sweep := confirmedSweep(verificationOf(runsAround(1800), runsAround(600)))
	for xAxis, place := range map[string]struct {
		pen      pen
		category int
	}{budgetAxis: {1, 0}, intervalAxis: {0, 1}} {
		c := drawn(t, sweep, xAxis)
		require.Len(t, c.rings(), 1)
		assert.InDelta(t, c.markers(place.pen)[place.category].x, c.rings()[0].x, 0.01)
		assert.InDelta(t, c.find(t, "30m").y, c.rings()[0].y, 0.01)
		assert.Greater(t, c.find(t, "real Karpenter, 3 seeds").x, c.rings()[0].x)
	}
}

func TestAnUnfinishedConfirmationIsRingedInItsBand(t *testing.T) {
	c := drawn(t, confirmedSweep(verificationOf(thrice(unfinishedRun(result.Stuck)), runsAround(600))), budgetAxis)
	require.Len(t, c.rings(), 1)
	assert.InDelta(t, c.find(t, "never finishes").y, c.rings()[0].y, 1)
	assert.InDelta(t, c.find(t, "1").x, c.rings()[0].x, 1)
}

func TestAFailedConfirmationShowsInEveryFormat(t *testing.T) {
	sweep := confirmedSweep(nil)
	sweep.Unconfirmed, sweep.ConfirmationError = "NOT CONFIRMED: it failed.", "out of order"
	assert.Regexp(t, "^NOT CONFIRMED: it failed.", written(t, SweepText, sweep))
	assert.Regexp(t, "^.*NOT CONFIRMED", written(t, SweepMarkdown, sweep))
	assert.Contains(t, written(t, SweepJUnit, sweep), `<skipped message="NOT CONFIRMED: it failed. out of order"`)
	assert.Contains(t, written(t, JSON, sweep), `"confirmationError": "out of order"`)
	var page strings.Builder
	assert.NoError(t, SweepHTML(&page, sweep, nil, Origin{}))
	assert.Contains(t, page.String(), "NOT CONFIRMED")
	charts, err := Charts(sweep)
	assert.NoError(t, err)
	assert.Contains(t, string(charts[0].SVG), "NOT CONFIRMED")
}
