package size

import (
	"cmp"
	"math"
	"slices"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/sim/result"
)

// unlikely is the chance below which a row of misses is not put down to bad luck.
const unlikely = 0.02

// limit is one side of an expect.
type limit struct {
	key   string // in Run.Measures
	bound float64
	upper bool
	// percentile is the one that is bounded.
	percentile int
}

var percentiles = map[string]int{"min": 0, "p5": 5, "p50": 50, "p95": 95, "max": 100}

func (c *setting) limits() (limits []limit) {
	for _, e := range c.Scenario.Expect {
		key := e.Measure
		if e.Workload != "" {
			key += ":" + e.Workload
		}
		if e.Min != nil {
			limits = append(limits, limit{key: key, bound: *e.Min, percentile: percentiles[cmp.Or(e.Stat, "min")]})
		}
		if e.Max != nil {
			limits = append(limits, limit{key: key, bound: *e.Max, upper: true, percentile: percentiles[cmp.Or(e.Stat, "max")]})
		}
	}
	return limits
}

// missedBy is 0 for a run within the limit, and nears 1 as it gets further off, so that misses in any units add up.
func (l limit) missedBy(measures map[string]float64) float64 {
	value := lo.ValueOr(measures, l.key, math.Inf(1))
	if math.IsInf(value, 1) {
		return 1
	}
	excess := max(lo.Ternary(l.upper, value-l.bound, l.bound-value), 0)
	return excess / (excess + cmp.Or(math.Abs(l.bound), 1))
}

// spares is how many of so many seeds may miss the limit.
func (l limit) spares(seeds int) int {
	rank := max(1, (l.percentile*seeds+99)/100)
	return lo.Ternary(l.upper, seeds-rank, rank-1)
}

// failed reports whether a setting fails an expect on the search's seeds, or is all but sure to once it has had them.
func (c *setting) failed(seeds int) bool {
	if c.overturned != "" {
		return true
	}
	if len(c.trials) == seeds {
		return kept(c.trials) < seeds && len(c.failures(c.trials)) > 0
	}
	for i, l := range c.limits() {
		missed := lo.CountBy(c.trials, func(t *trial) bool { return t.misses[i] > 0 })
		luck := math.Pow(float64(l.spares(seeds)+1)/float64(seeds), float64(missed))
		if missed > l.spares(seeds) || missed == len(c.trials) && luck < unlikely {
			return true
		}
	}
	return false
}

// failures are the checks that some of a setting's runs do not pass.
func (c *setting) failures(trials []*trial) []result.Check {
	return result.Failures(c.Result(runsOf(trials)).Checks)
}

// kept counts the runs that are within every limit.
func kept(trials []*trial) int {
	return lo.CountBy(trials, func(t *trial) bool { return lo.Sum(t.misses) == 0 })
}

// distance is how far a setting's runs are from the limits, on average.
func (c *setting) distance() float64 {
	return lo.MeanBy(slices.Concat(c.trials, c.counterevidence), func(t *trial) float64 { return lo.Sum(t.misses) })
}
