package report

import (
	"math"
	"slices"
)

// timeScale is the y axis. It runs from its first tick to its last.
type timeScale struct {
	ticks       []float64 // seconds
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
func newTimeScale(seconds []float64) timeScale {
	low, high := slices.Min(seconds), slices.Max(seconds)
	round := roundTimes(high)
	if low >= 1 && high/low > wideRange {
		first := slices.IndexFunc(round, func(t float64) bool { return t > low }) - 1
		last := slices.IndexFunc(round, func(t float64) bool { return t >= high })
		return timeScale{ticks: round[first : last+1], logarithmic: true}
	}
	step := round[slices.IndexFunc(round, func(t float64) bool { return high/t <= mostTicks })]
	ticks := []float64{0, step}
	for ticks[len(ticks)-1] < high {
		ticks = append(ticks, float64(len(ticks))*step)
	}
	return timeScale{ticks: ticks}
}

// share is how far up the axis a time lies, from 0 to 1.
func (s timeScale) share(seconds float64) float64 {
	low, high := s.ticks[0], s.ticks[len(s.ticks)-1]
	if s.logarithmic {
		return math.Log(seconds/low) / math.Log(high/low)
	}
	return seconds / high
}
