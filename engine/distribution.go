package engine

import (
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Dist is a distribution of durations. The zero value is always 0s.
type Dist struct {
	fixed    time.Duration
	quantile func(p float64) float64
	text     string
}

// longestDraw keeps the tail of a very wide distribution from overflowing the clock.
const longestDraw = 10 * 365 * 24 * time.Hour

// Fixed is always d.
func Fixed(d time.Duration) Dist { return Dist{fixed: d} }

// LogNormal has the given median and 95th percentile; 0 < p50 <= p95.
func LogNormal(p50, p95 time.Duration) Dist {
	sigma := math.Log(float64(p95)/float64(p50)) / distuv.UnitNormal.Quantile(0.95)
	d := distuv.LogNormal{Mu: math.Log(float64(p50)), Sigma: sigma}
	return Dist{quantile: d.Quantile, text: fmt.Sprintf("p50 %v, p95 %v", p50, p95)}
}

// Uniform lies evenly between low and high.
func Uniform(low, high time.Duration) Dist {
	d := distuv.Uniform{Min: float64(low), Max: float64(high)}
	return Dist{quantile: d.Quantile, text: fmt.Sprintf("%v to %v", low, high)}
}

// Samples draws each of the observations, of which there is at least one, equally often.
func Samples(observed []time.Duration) Dist {
	sorted := make([]float64, len(observed))
	for i, d := range observed {
		sorted[i] = float64(d)
	}
	slices.Sort(sorted)
	return Dist{
		quantile: func(p float64) float64 { return stat.Quantile(p, stat.Empirical, sorted, nil) },
		text:     fmt.Sprintf("%d samples", len(sorted)),
	}
}

// Quantile is the duration that a share p of draws do not exceed.
func (d Dist) Quantile(p float64) time.Duration {
	if d.quantile == nil {
		return d.fixed
	}
	// Whole microseconds hide the last-bit differences between processors' Exp and Log.
	return time.Duration(min(d.quantile(p), float64(longestDraw))).Round(time.Microsecond)
}

// Draw takes exactly one value from the stream whatever the distribution, so
// that changing one latency leaves the draws of the others as they were.
func (d Dist) Draw(s *Stream) time.Duration { return d.Quantile(s.Float64()) }

func (d Dist) String() string {
	if d.quantile == nil {
		return d.fixed.String()
	}
	return d.text
}
