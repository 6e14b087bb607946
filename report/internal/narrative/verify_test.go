package narrative

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/driftsim/driftsim/report/internal/resulttest"
	"github.com/driftsim/driftsim/sim/result"
)

// unwrapped lets a test quote a sentence wherever its lines break.
func unwrapped(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestVerificationText(t *testing.T) {
	resulttest.AssertGolden(t, "verify.txt", told(t, Verification, resulttest.Differing()))
}

func TestVerdicts(t *testing.T) {
	const same = "The engines agree: 100 of 100 decisions matched, and "
	const disagree = "The engines DO NOT AGREE: 100 of 100 decisions matched, and "
	const tenMinutes = "the median rollout takes 10m on the real controllers and "
	stuck, late := resulttest.UnfinishedRun(result.Stuck), resulttest.UnfinishedRun(result.Timeout)
	usual := resulttest.FinishedRun(600)
	for _, c := range []struct {
		real, fast result.Run
		want       string
	}{
		{usual, usual, same + "the median rollout takes 10m on both engines."},
		{usual, resulttest.FinishedRun(600.06), same + tenMinutes + "takes 10m on the fast engine (0.01% longer)."},
		{usual, resulttest.FinishedRun(588), same + tenMinutes + "takes 9m48s on the fast engine (2% shorter)."},
		{usual, resulttest.FinishedRun(618.06), disagree + tenMinutes +
			"takes 10m18s on the fast engine (3.01% longer; the tolerance is 3%)."},
		{usual, stuck, disagree + tenMinutes + "never finishes on the fast engine."},
		{stuck, stuck, same + "the median rollout never finishes on both engines, so there is no rollout time to compare."},
		{late, stuck, same + "the median rollout runs out of time on the real controllers and never finishes on the fast engine."},
		{resulttest.UntriggeredRun(), resulttest.UntriggeredRun(), same +
			"with no rollout to time, the median cost is $2.50 on the real controllers and $2.50 on the fast engine."},
	} {
		text := unwrapped(told(t, Verification,
			resulttest.VerificationOf(resulttest.Thrice(c.real), resulttest.Thrice(c.fast))))
		assert.Equal(t, c.want, text[:len(c.want)])
	}
}

func TestTiesExcuseOnlyAGapInTime(t *testing.T) {
	mentionsChance := func(v *result.Verification, ties ...string) bool {
		v.MapOrderTies = ties
		return strings.Contains(unwrapped(told(t, Verification, v)), "does not repeat itself")
	}
	assert.True(t, mentionsChance(resulttest.VerificationOf(resulttest.RunsAround(600), resulttest.RunsAround(700)),
		"topology spread"))
	assert.False(t, mentionsChance(resulttest.VerificationOf(resulttest.RunsAround(600), resulttest.RunsAround(700))))
	assert.False(t, mentionsChance(resulttest.VerificationOf(resulttest.RunsAround(600), resulttest.RunsAround(600)),
		"topology spread"))
	assert.False(t, mentionsChance(resulttest.Differing(), "topology spread"))
}

func TestShortAnswersAreWholeAndInert(t *testing.T) {
	v := resulttest.Differing()
	v.FirstDifference = &result.Difference{Seed: 1, Seconds: -5, Question: "provisioning",
		Karpenter: "launch in a\x1b[2J", Fast: "nothing"}
	assert.Contains(t, told(t, Verification, v), `First differing decision: seed 1, while the starting cluster was built
  Question        provisioning
  karpenter       launch in a\x1b[2J
  fast            nothing
`)
}

func TestASweepSaysWhatWasConfirmed(t *testing.T) {
	assert.Contains(t, told(t, Sweep, resulttest.ConfirmedSweep(nil)),
		"No setting was confirmed on the real controllers; `driftsim sweep --verify`")

	sweep := resulttest.ConfirmedSweep(resulttest.VerificationOf(resulttest.RunsAround(600), resulttest.RunsAround(600)))
	sweep.Seeds = 5
	assert.Contains(t, unwrapped(told(t, Sweep, sweep)),
		"The real controllers confirm the result for budget 1, interval 5m on the first 3 of 5 seeds: 100 of 100")

	text := told(t, Sweep, resulttest.ConfirmedSweep(resulttest.Differing()))
	assert.Regexp(t, "^NOT CONFIRMED: the engines disagree at budget 1, interval 5m on 3 seeds: 2 of 100 decisions", text)
	assert.Contains(t, text, "First differing decision")
}
