package compare

import (
	"math"
	"slices"
	"sort"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/driftsim/driftsim/sim/result"
)

const (
	confidence    = 0.95
	wantedPower   = 0.8
	mostSeedsTold = 10_000
	// roundoff is the relative difference that two processors' arithmetic can make.
	roundoff = 1e-9
)

// pairedSample is one measure of one cell, seed by seed.
type pairedSample struct {
	settings   map[string]string
	key        string
	worse      int
	step       float64 // the least by which a value can change
	ending     bool    // it tells by 1 and 0 whether a run failed to end well
	base, next []float64
}

func (s pairedSample) same() bool {
	return slices.EqualFunc(s.base, s.next, func(a, b float64) bool { return math.Abs(a-b) <= roundoff*max(1, math.Abs(a)) })
}

// judgeAll shares the chance of a wrong interval among the samples (Bonferroni), so that a
// large sweep raises no more false alarms than one run. One that did not move can raise none.
func judgeAll(samples []pairedSample, tolerance float64) (changes []result.Change) {
	moved := len(samples) - lo.CountBy(samples, pairedSample.same)
	tail := (1 - confidence) / 2 / float64(max(moved, 1))
	for _, s := range samples {
		changes = append(changes, s.judge(tolerance, tail))
	}
	return changes
}

// judge makes Student's interval for the mean of the differences, leaving out a tail on each side.
func (s pairedSample) judge(tolerance, tail float64) result.Change {
	n := len(s.base)
	c := result.Change{
		Settings: s.settings, Measure: s.key, Seeds: n, Base: stat.Mean(s.base, nil), New: stat.Mean(s.next, nil),
	}
	change := c.New - c.Base
	switch {
	case s.same():
		c.Finding = result.Same
		return c
	case s.ending && c.Base == 0:
		// One run that hangs where none did is evidence enough: it can be replayed.
		c.Finding = result.Regression
		return c
	case s.ending:
		tolerance = 0
	}

	var shown bool
	var deviation float64
	margin := func(seeds int, quantiles ...float64) (sum float64) {
		for _, q := range quantiles {
			sum += distuv.StudentsT{Sigma: deviation / math.Sqrt(float64(seeds)), Nu: float64(seeds - 1)}.Quantile(q)
		}
		return sum
	}
	if n > 1 {
		deviation = s.deviation()
		half := margin(n, 1-tail)
		c.Low, c.High, shown = new(change-half), new(change+half), math.Abs(change) > half
	}

	beyond := math.Abs(change) > (tolerance+roundoff)*math.Abs(c.Base)
	worse := change*float64(s.worse) > 0
	switch {
	case shown && !beyond:
		c.Finding = result.Tolerated
	case shown && worse:
		c.Finding = result.Regression
	case shown:
		c.Finding = result.Improvement
	case beyond && worse:
		c.Finding = result.Unclear
		if n > 1 && n < mostSeedsTold && margin(mostSeedsTold, 1-tail, wantedPower) < math.Abs(change) {
			c.SeedsNeeded = n + 1 + sort.Search(mostSeedsTold-n, func(more int) bool {
				return margin(n+1+more, 1-tail, wantedPower) < math.Abs(change)
			})
		}
	default:
		c.Finding = result.Noise
	}
	return c
}

// deviation is that of the differences. A count often moves by the same step on a few seeds by
// luck, so it is given at least the variance of two roundings to that step, a twelfth of its square each.
func (s pairedSample) deviation() float64 {
	differences := make([]float64, len(s.base))
	for i := range differences {
		differences[i] = s.next[i] - s.base[i]
	}
	return math.Sqrt(max(stat.Variance(differences, nil), s.step*s.step/6))
}
