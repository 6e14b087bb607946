package narrative

import (
	"fmt"
	"math"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// FastEngine is the name of the engine that the real controllers confirm.
const FastEngine = "fast"

// agreement is a verification with its seeds counted by fate. Its sentences
// serve the text of verify, the text of a sweep and the charts alike.
type agreement struct {
	*result.Verification
	real, fast digest.Cell
}

func agreementOf(v *result.Verification) agreement {
	return agreement{v, digest.CellOf(v.Karpenter, len(v.Karpenter.Runs)), digest.CellOf(v.Fast, len(v.Fast.Runs))}
}

func (a agreement) decisions() string {
	asked := lo.SumBy(a.Questions, func(q result.Question) int { return q.Asked })
	switch {
	case a.Differences > 0:
		return fmt.Sprintf("%d of %s differed", a.Differences, words.Count(asked, "decision"))
	case asked == 0:
		return "there was no decision to compare"
	}
	return fmt.Sprintf("%d of %s matched", asked, words.Count(asked, "decision"))
}

var medianVerbs = [digest.FateCount]string{digest.NeverFinishes: "never finishes", digest.OutOfTime: "runs out of time",
	digest.NotTriggered: "is not triggered"}

func (a agreement) times() string {
	real, fast := a.real.MedianFate(), a.fast.MedianFate()
	does := func(c digest.Cell) string {
		if c.MedianFate() == digest.Finished {
			return "takes " + c.Median()
		}
		return medianVerbs[c.MedianFate()]
	}
	switch {
	case real == digest.NotTriggered && fast == digest.NotTriggered:
		cost := digest.MeasureOf(digest.TotalCost)
		return fmt.Sprintf("with no rollout to time, the median cost is %s on the real controllers and %s on the fast engine",
			cost.Median(a.real), cost.Median(a.fast))
	case real == fast && real != digest.Finished:
		return fmt.Sprintf("the median rollout %s on both engines, so there is no rollout time to compare", does(a.real))
	case a.RolloutDifference != nil && *a.RolloutDifference == 0:
		return fmt.Sprintf("the median rollout %s on both engines", does(a.real))
	}
	sentence := fmt.Sprintf("the median rollout %s on the real controllers and %s on the fast engine", does(a.real),
		does(a.fast))
	if a.RolloutDifference != nil {
		sentence += " (" + deviation(*a.RolloutDifference) + ")"
	}
	return sentence
}

// deviation keeps the digits that tell a difference from none, or from the tolerance.
func deviation(share float64) string {
	size := math.Abs(share)
	digits := math.Round(size*1e3) / 10
	if digits == 0 || digits == 100*result.Tolerance {
		digits = math.Round(size*1e5) / 1e3
	}
	phrase := words.Number(digits) + "% longer"
	if share < 0 {
		phrase = words.Number(digits) + "% shorter"
	}
	if size > result.Tolerance {
		phrase += "; the tolerance is " + words.Percent(result.Tolerance)
	}
	return phrase
}

func (a agreement) evidence() string {
	sentences := a.decisions() + ", and " + a.times() + "."
	for i, real := range a.real.Runs {
		if i < len(a.fast.Runs) && real.Outcome != a.fast.Runs[i].Outcome {
			return fmt.Sprintf("%s Seed %d ends as %s on the real controllers and as %s on the fast engine.", sentences,
				real.Seed, real.Outcome, a.fast.Runs[i].Outcome)
		}
	}
	return sentences
}

// chance is empty unless the real controllers' own variation may be all that sets the engines apart.
func (a agreement) chance() string {
	if a.Agree || a.Differences > 0 || len(a.MapOrderTies) == 0 {
		return ""
	}
	return fmt.Sprintf("The real Karpenter does not repeat itself here: it breaks ties in Go's map order under %s. "+
		"The gap may be chance, so try more seeds with `driftsim verify --seeds`.", strings.Join(a.MapOrderTies, " and "))
}

// Confirmation says how far the real controllers bear a sweep out. It is empty for a sweep that they ran.
func Confirmation(sweep *result.Sweep) string {
	switch {
	case sweep.Verification != nil:
		return words.Joined(" ", verified(sweep), sweep.Unconfirmed)
	case sweep.Unconfirmed == "" && sweep.Engine == FastEngine:
		return "No setting was confirmed on the real controllers; `driftsim sweep --verify` asks for it."
	}
	return sweep.Unconfirmed
}

// verified tells what came of a sweep's Verification.
func verified(sweep *result.Sweep) string {
	a := agreementOf(sweep.Verification)
	// A median of fewer seeds need not be the one in the table.
	seeds := words.Count(len(a.real.Runs), "seed")
	if len(a.real.Runs) < sweep.Seeds {
		seeds = fmt.Sprintf("the first %d of %d seeds", len(a.real.Runs), sweep.Seeds)
	}
	if a.Agree {
		return fmt.Sprintf("The real controllers confirm the result for %s on %s: %s", a.real.Name(sweep.Axes), seeds,
			a.evidence())
	}
	advice := a.chance()
	if advice == "" {
		advice = "Check these results with --engine karpenter before acting on them."
	}
	return fmt.Sprintf("NOT CONFIRMED: the engines disagree at %s on %s: %s %s", a.real.Name(sweep.Axes), seeds,
		a.evidence(), advice)
}

func disputed(sweep *result.Sweep) bool {
	return sweep.Verification != nil && !sweep.Verification.Agree ||
		sweep.PartialVerification != nil && sweep.PartialVerification.Differences > 0
}

// dispute shows the first decision that differed in a sweep's confirmation, if any did.
func (p *story) dispute(sweep *result.Sweep) {
	switch {
	case sweep.Verification != nil:
		p.difference(sweep.Verification.FirstDifference)
	case sweep.PartialVerification != nil:
		p.difference(sweep.PartialVerification.FirstDifference)
	}
}

// Afterword tells the confirmation of a sweep or a tuning whose answer has been told without it.
func Afterword(sweep *result.Sweep) *page.Page {
	var p story
	p.Add(page.Break{})
	if sweep.Tuning != nil && sweep.Recommendation != nil && !InDoubt(sweep) {
		p.winnerConfirmed(sweep)
	} else {
		p.Prose(Confirmation(sweep))
	}
	p.dispute(sweep)
	return &p.Page
}

// Withdrawal takes back a recommendation that has been told.
func Withdrawal() *page.Page {
	var p story
	p.Paragraph("NOT CONFIRMED: the setting above misses the goal on the real controllers, so do not deploy it. " +
		"This answer takes its place:")
	p.Add(page.Break{})
	return &p.Page
}

// InDoubt reports whether a confirmation was tried and did not bear the sweep out.
func InDoubt(sweep *result.Sweep) bool { return disputed(sweep) || sweep.ConfirmationError != "" }

// leadWithDoubt says, before a search's answer, that it was interrupted or not borne out.
func (p *story) leadWithDoubt(sweep *result.Sweep) {
	if InDoubt(sweep) || sweep.Interrupted {
		p.Prose(lo.Ternary(sweep.Interrupted, sweep.Unconfirmed, Confirmation(sweep)))
		p.Add(page.Break{})
	}
}
