package report

import (
	"math"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/sim/result"
)

// valueScale is the y axis. It runs from its first tick to its last.
type valueScale struct {
	ticks       []float64
	logarithmic bool
}

const (
	// Beyond this ratio, a linear axis flattens the quick rollouts into one line.
	wideRange = 20
	mostTicks = 8
)

// roundTimes are lengths of time that people count in, from 1s to beyond limit.
func roundTimes(limit float64) []float64 {
	times := []float64{
		1, 2, 5, 10, 30, minute, 2 * minute, 5 * minute, 10 * minute, 30 * minute,
		hour, 2 * hour, 6 * hour, 12 * hour,
	}
	for days := float64(day); times[len(times)-1] <= limit; days *= 10 {
		times = append(times, days, 2*days, 5*days)
	}
	return times
}

// newTimeScale covers at least one value.
func newTimeScale(seconds []float64) valueScale {
	low, high := slices.Min(seconds), slices.Max(seconds)
	round := roundTimes(high)
	if low >= 1 && high/low > wideRange {
		first := slices.IndexFunc(round, func(t float64) bool { return t > low }) - 1
		last := slices.IndexFunc(round, func(t float64) bool { return t >= high })
		return valueScale{ticks: round[first : last+1], logarithmic: true}
	}
	step := round[slices.IndexFunc(round, func(t float64) bool { return high/t <= mostTicks })]
	ticks := []float64{0, step}
	for ticks[len(ticks)-1] < high {
		ticks = append(ticks, float64(len(ticks))*step)
	}
	return valueScale{ticks: ticks}
}

// newScale covers at least one value. It includes zero, so that a small difference looks small.
func newScale(unit result.Unit, values []float64) valueScale {
	if unit == result.Seconds {
		return newTimeScale(values)
	}
	low, high := min(0, slices.Min(values)), max(0, slices.Max(values))
	hundredths := 1.0
	if unit == result.Count && !slices.ContainsFunc(values, func(v float64) bool { return v != math.Round(v) }) {
		hundredths = 100
	}
	for i := 0; 100*(high-low)/hundredths > mostTicks; i++ {
		hundredths *= []float64{2, 2.5, 2}[i%3]
	}
	var s valueScale
	for n := math.Floor(100 * low / hundredths); len(s.ticks) < 2 || s.ticks[len(s.ticks)-1] < high; n++ {
		s.ticks = append(s.ticks, n*hundredths/100)
	}
	return s
}

// share is how far up the axis a value lies, from 0 to 1.
func (s valueScale) share(v float64) float64 {
	low, high := s.ticks[0], s.ticks[len(s.ticks)-1]
	if s.logarithmic {
		return math.Log(v/low) / math.Log(high/low)
	}
	return (v - low) / (high - low)
}

// label writes a tick, with cents only if some tick has them.
func (s valueScale) label(unit result.Unit, tick float64) string {
	if unit == result.USD && s.ticks[1]-s.ticks[0] >= 1 {
		return strings.TrimSuffix(dollars(tick), ".00")
	}
	return amount(unit, tick)
}
