package chart

import (
	"math"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// Axis runs from Low, at the left or the bottom, to High.
type Axis struct {
	Title       string
	Low, High   float64
	Ticks       []Tick
	Logarithmic bool
	Categorical bool // its ticks are settings or rows, with nothing between them
	Named       bool // its categories have no order, so a reader cannot infer a label that is left out
}

// Tick is a labelled value. Its gloss is a quieter second line.
type Tick struct {
	At           float64
	Label, Gloss string
}

// share is how far along the axis a value lies, from 0 to 1.
func (a Axis) share(v float64) float64 {
	if a.Logarithmic {
		return math.Log(v/a.Low) / math.Log(a.High/a.Low)
	}
	return (v - a.Low) / (a.High - a.Low)
}

// Between is the share of the axis that lies between two values.
func (a Axis) Between(v, w float64) float64 { return math.Abs(a.share(v) - a.share(w)) }

func axisThrough(values []float64, label func(float64) string) Axis {
	ticks := lo.Map(values, func(v float64, _ int) Tick { return Tick{At: v, Label: label(v)} })
	return Axis{Low: values[0], High: values[len(values)-1], Ticks: ticks}
}

// Categories spaces ticks evenly, whatever their At, with the nth at n.
func Categories(title string, ticks []Tick) Axis {
	for i := range ticks {
		ticks[i].At = float64(i)
	}
	return Axis{Title: title, Low: -0.5, High: float64(len(ticks)) - 0.5, Ticks: ticks, Categorical: true}
}

const (
	// Beyond this ratio, a linear axis flattens the quick rollouts into one line.
	wideRange = 20
	mostTicks = 8
)

// roundTimes are the seconds that people count in, from 1s to beyond limit.
func roundTimes(limit float64) []float64 {
	const minute, hour, day = 60, 3600, 86400
	times := []float64{
		1, 2, 5, 10, 30, minute, 2 * minute, 5 * minute, 10 * minute, 30 * minute,
		hour, 2 * hour, 6 * hour, 12 * hour,
	}
	for days := float64(day); times[len(times)-1] <= limit; days *= 10 {
		times = append(times, days, 2*days, 5*days)
	}
	return times
}

// TimeAxis covers at least one time, in seconds. It starts at zero, unless it is logarithmic.
func TimeAxis(seconds ...float64) Axis {
	low, high := slices.Min(seconds), slices.Max(seconds)
	round := roundTimes(high)
	if low >= 1 && high/low > wideRange {
		first := slices.IndexFunc(round, func(t float64) bool { return t > low }) - 1
		last := slices.IndexFunc(round, func(t float64) bool { return t >= high })
		axis := axisThrough(round[first:last+1], units.Rounded)
		axis.Logarithmic = true
		return axis
	}
	step := round[slices.IndexFunc(round, func(t float64) bool { return high/t <= mostTicks })]
	ticks := []float64{0, step}
	for ticks[len(ticks)-1] < high {
		ticks = append(ticks, float64(len(ticks))*step)
	}
	return axisThrough(ticks, units.Rounded)
}

// ValueAxis covers at least one value. It includes zero, so that a small difference looks small.
func ValueAxis(unit result.Unit, values ...float64) Axis {
	if unit == result.Seconds {
		return TimeAxis(values...)
	}
	whole := unit == result.Count && lo.EveryBy(values, func(v float64) bool { return v == math.Round(v) })
	return RangeAxis(unit, min(0, slices.Min(values)), max(0, slices.Max(values)), mostTicks, whole)
}

// RangeAxis covers a range in about so many round steps, of at least one if whole and else of at least a hundredth.
func RangeAxis(unit result.Unit, low, high, steps float64, whole bool) Axis {
	hundredths := lo.Ternary(whole, 100.0, 1.0)
	for i := 0; 100*(high-low)/hundredths > steps; i++ {
		hundredths *= []float64{2, 2.5, 2}[i%3]
	}
	first := math.Floor(100 * low / hundredths)
	if low > 0 { // the lowest value must not lie on the axis, where it would look like none
		first = math.Ceil(100*low/hundredths-1e-9) - 1
	}
	var ticks []float64
	for n := first; len(ticks) < 2 || ticks[len(ticks)-1] < high-1e-9; n++ {
		ticks = append(ticks, n*hundredths/100)
	}
	return axisThrough(ticks, func(v float64) string {
		if unit == result.USD && hundredths >= 100 {
			return strings.TrimSuffix(words.Dollars(v), ".00")
		}
		return words.Amount(unit, v)
	})
}
