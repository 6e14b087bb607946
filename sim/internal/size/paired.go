package size

import (
	"math"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// sameShare is the share of a value within which a difference is none, however steady it is.
const sameShare = 0.001

// difference is of one setting's measure less another's, on the seeds on which both have a value.
type difference struct {
	seeds int
	mean  float64
	// margin is half the width of the mean's 95% confidence interval. It is infinite with under two seeds.
	margin float64
	// negligible is the largest difference that does not count.
	negligible float64
}

func differenceOf(a, b *setting) difference {
	var differences []float64
	for i := range min(len(a.trials), len(b.trials)) {
		if a.trials[i].measured() && b.trials[i].measured() {
			differences = append(differences, a.trials[i].value-b.trials[i].value)
		}
	}
	d := difference{
		seeds: len(differences), mean: lo.Mean(differences), margin: math.Inf(1),
		negligible: sameShare * math.Abs(lo.Mean(b.values())),
	}
	if n := float64(d.seeds); n > 1 {
		t := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975)
		d.margin = t * stat.StdErr(stat.StdDev(differences, nil), n)
	}
	return d
}

// tied reports whether the two cannot be told apart. One seed shows no noise, and is taken at its word.
func (d difference) tied() bool {
	return math.Abs(d.mean) <= d.negligible || d.seeds > 1 && math.Abs(d.mean) <= d.margin
}

// values are those of the measure in the runs that have one.
func (c *setting) values() []float64 {
	return lo.FilterMap(c.trials, func(t *trial, _ int) (float64, bool) { return t.value, t.measured() })
}

// spread is the standard deviation of the measure from seed to seed.
func (c *setting) spread() float64 {
	if len(c.values()) < 2 {
		return 0
	}
	return stat.StdDev(c.values(), nil)
}
