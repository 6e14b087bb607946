package compare

import (
	"maps"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/driftsim/driftsim/sim/result"
)

const (
	confidence    = 0.95
	wantedPower   = 0.8
	enoughSeeds   = 10
	mostSeedsTold = 10_000
	// roundoff is the relative difference that two processors' arithmetic can make.
	roundoff = 1e-9

	// A large worsening is a quarter of the base, and of a wait at least a minute. Of a share it is 15 points.
	largeChange, largeSeconds, largeShare = 0.25, 60, 0.15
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

// judgeAll shares the chance of a wrong interval among the samples (Bonferroni), so that a large sweep raises no more
// false alarms than one run. One that did not move can raise none. The measures of workloads that were not edited get
// half of that chance at most, so that hundreds of them do not blunt the rest.
func judgeAll(samples []pairedSample, opts Options) []result.Change {
	isBystander := func(s pairedSample) bool {
		_, workload, _ := strings.Cut(s.key, ":")
		return workload != "" && (opts.isEdited == nil || !opts.isEdited(workload))
	}
	moved := lo.Reject(samples, func(s pairedSample, _ int) bool { return s.same() })
	bystanders := float64(lo.CountBy(moved, isBystander))
	others := float64(len(moved)) - bystanders
	weight := min(1, max(others, 1)/max(bystanders, 1))
	tail := (1 - confidence) / 2 / max(others+weight*bystanders, 1) / float64(max(opts.looks, 1))
	changes := lo.Map(samples, func(s pairedSample, _ int) result.Change {
		c := s.judge(opts.Tolerance, tail*lo.Ternary(isBystander(s), weight, 1))
		// Of many workloads some always seem worse. If many are, the measures over them all say so.
		if c.Finding == result.Unclear && !c.Large && isBystander(s) && bystanders >= manyWorkloads && c.Seeds >= enoughSeeds {
			c.Finding, c.SeedsNeeded = result.Noise, 0
		}
		return c
	})
	// Beside harm that is sure the gate fails anyway, and need blame no workload for what may be its luck.
	sure := lo.Filter(changes, func(c result.Change, _ int) bool { return isSureHarm(c) })
	for i, c := range changes {
		if c.Large && slices.ContainsFunc(sure, func(harm result.Change) bool { return maps.Equal(harm.Settings, c.Settings) }) {
			changes[i].Large = false
		}
	}
	return changes
}

func isSureHarm(c result.Change) bool { return c.Finding == result.Regression && c.Harms() }

// large reports whether a worsening is too great to let pass for want of seeds. Half the seeds must show it or,
// once there are enough, two in three.
func (s pairedSample) large(c result.Change) bool {
	worseSeeds := lo.CountBy(lo.Range(len(s.base)), func(i int) bool { return (s.next[i]-s.base[i])*float64(s.worse) > 0 })
	m, by := result.ComparedMeasure(s.key), math.Abs(c.New-c.Base)
	switch {
	case 2*worseSeeds < c.Seeds, c.Seeds >= enoughSeeds && 3*worseSeeds < 2*c.Seeds:
		return false
	case m.Unit == result.Share:
		return by >= largeShare
	case m.Unit == result.Seconds && !c.Harms() && by < largeSeconds:
		return false
	}
	return by >= largeChange*math.Abs(c.Base)
}

// judge makes Student's interval for the mean of the differences, leaving out a tail on each side.
func (s pairedSample) judge(tolerance, tail float64) result.Change {
	n := len(s.base)
	c := result.Change{
		Settings: s.settings, Measure: s.key, Seeds: n, Base: stat.Mean(s.base, nil), New: stat.Mean(s.next, nil),
		BaseValues: s.base, NewValues: s.next,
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
	if result.ComparedMeasure(s.key).Unit == result.Seconds && math.Abs(change) < 1 {
		beyond = false // the model is not that exact
	}
	worse := change*float64(s.worse) > 0
	switch {
	case shown && !beyond:
		c.Finding = result.Tolerated
	case shown && worse:
		c.Finding = result.Regression
	case shown:
		c.Finding = result.Improvement
	case beyond && worse:
		c.Finding, c.Large = result.Unclear, s.large(c)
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
