package chart

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

const (
	drawnSlices = 400 // of a run, about one for each pixel
	hoverSlices = 50
	mostSwings  = 60 // up or down; a line with more is a smear
)

// Clock is a stretch of a run, in seconds, with the events in the run. Figures that share one line up.
type Clock struct {
	Start, End float64
	Events     []Event
	Origin     time.Time // the calendar time of 0s, if there is one
}

// When writes a moment: on the calendar, in UTC, if the clock has an origin.
func (c Clock) When(seconds float64) string {
	if c.Origin.IsZero() {
		return units.Rounded(seconds)
	}
	return c.dateOf(seconds).Format("Mon 2 Jan 15:04:05")
}

func (c Clock) dateOf(seconds float64) time.Time {
	return c.Origin.Add(time.Duration(seconds * float64(time.Second))).UTC()
}

// Figure starts a figure whose X is the clock.
func (c Clock) Figure(title, note string) Figure {
	x := c.elapsedAxis()
	if !c.Origin.IsZero() {
		x = c.calendarAxis()
	}
	events := lo.Filter(c.Events, func(e Event, _ int) bool { return c.Start <= e.X && e.X <= c.End })
	return Figure{Title: title, Notes: []string{note}, X: x, Events: events}
}

// elapsedAxis has ticks that count from the clock's start.
func (c Clock) elapsedAxis() Axis {
	x := Axis{Title: "Time since the start of the run", Low: c.Start, High: c.End}
	if c.Start > 0 {
		x.Title = "Time since " + units.Rounded(c.Start)
	}
	for _, tick := range TimeAxis(0, c.End-c.Start).Ticks {
		if c.Start+tick.At <= c.End {
			x.Ticks = append(x.Ticks, Tick{At: c.Start + tick.At, Label: tick.Label})
		}
	}
	return x
}

// calendarAxis has ticks at round times of day.
func (c Clock) calendarAxis() Axis {
	first := c.dateOf(c.Start)
	x := Axis{Title: "Time in UTC, from " + first.Format("Mon 2 Jan 2006 15:04"), Low: c.Start, High: c.End}
	step := time.Duration(TimeAxis(0, c.End-c.Start).Ticks[1].At) * time.Second
	for at := first.Truncate(step); !at.After(c.dateOf(c.End)); at = at.Add(step) {
		layout := "15:04"
		switch {
		case step < time.Minute:
			layout = "15:04:05"
		case at.Equal(at.Truncate(units.Day)):
			layout = "Mon 2"
		}
		if !at.Before(first) {
			x.Ticks = append(x.Ticks, Tick{At: at.Sub(c.Origin).Seconds(), Label: at.Format(layout)})
		}
	}
	return x
}

// Timeline is a value over time, from any run, real or simulated.
type Timeline struct {
	Name  string
	Steps result.Steps
}

// Quantity is what timelines count.
type Quantity struct {
	Unit     result.Unit
	LowIsBad bool
	// BothExtremes draws the highs and the lows however often they swing, as where two lines must not cross.
	BothExtremes bool
}

// Timelines draws any number of timelines. Where one swings too often to follow, it draws the worst of each slice.
func (c Clock) Timelines(title, note string, q Quantity, timelines ...Timeline) Figure {
	f := c.Figure(title, note)
	low, high := math.Inf(1), 0.0
	for _, t := range timelines {
		whole := c.slice(t.Steps, 1)[0]
		low, high = min(low, whole.low), max(high, whole.high)
	}
	// An axis from zero shows how much a dip matters, but would hide one of a few percent.
	if low == high || low < 0.95*high {
		low = 0
	}
	f.Height, f.Y = 150, RangeAxis(q.Unit, low, high, 5, q.Unit == result.Count)
	dense := !q.BothExtremes && slices.ContainsFunc(timelines, func(t Timeline) bool { return swings(t.Steps) > mostSwings })
	if dense {
		f.Notes = append(f.Notes, fmt.Sprintf("Lines show the %s value in each %s.",
			lo.Ternary(q.LowIsBad, "lowest", "highest"), units.Rounded((c.End-c.Start)/hoverSlices)))
	}

	values := make([][]string, hoverSlices)
	for n, t := range timelines {
		coarse, drawn := c.slice(t.Steps, hoverSlices), c.slice(t.Steps, drawnSlices)
		if dense {
			drawn = lo.Map(coarse, q.worst)
		}
		f.Series = append(f.Series, Series{Label: t.Name, Look: Look{Pen: Pen(n)}, Lines: [][]Point{c.outline(drawn)}})
		for i, part := range coarse {
			ends := lo.Uniq([]string{words.Amount(q.Unit, part.low), words.Amount(q.Unit, part.high)})
			values[i] = append(values[i], t.Name+" "+strings.Join(ends, " to "))
		}
	}
	for i, v := range values {
		from, to := c.at(i, hoverSlices), c.at(i+1, hoverSlices)
		tip := fmt.Sprintf("%s to %s: %s", c.When(from), c.When(to), strings.Join(v, ", "))
		f.Hovers = append(f.Hovers, Span{From: from, To: to, Tip: tip})
	}
	return f
}

func swings(steps result.Steps) (n int) {
	for i := 2; i < len(steps); i++ {
		if (steps[i].Value > steps[i-1].Value) != (steps[i-1].Value > steps[i-2].Value) {
			n++
		}
	}
	return n
}

// at is when the ith of n slices starts.
func (c Clock) at(i, n int) float64 { return c.Start + (c.End-c.Start)*float64(i)/float64(n) }

// extremes are a value's range within a slice of time, and where it ends up.
type extremes struct{ low, high, last float64 }

// slice cuts a run into n parts. It keeps extremes, since a dip of a second is what a reader looks for.
func (c Clock) slice(steps result.Steps, n int) []extremes {
	parts := make([]extremes, n)
	value := 0.0 // a workload that is applied later has no pods until then
	if len(steps) > 0 && steps[0].Seconds == 0 {
		value = steps[0].Value
	}
	for i := range parts {
		part := extremes{value, value, value}
		for len(steps) > 0 && (i == n-1 || steps[0].Seconds < c.at(i+1, n)) {
			value, steps = steps[0].Value, steps[1:]
			part = extremes{min(part.low, value), max(part.high, value), value}
		}
		parts[i] = part
	}
	return parts
}

func (q Quantity) worst(part extremes, _ int) extremes {
	worst := lo.Ternary(q.LowIsBad, part.low, part.high)
	return extremes{worst, worst, worst}
}

// outline steps through the parts, and within each touches both extremes.
func (c Clock) outline(parts []extremes) []Point {
	level := parts[0].high
	line := []Point{{c.Start, level}}
	for i, part := range parts {
		visits := []float64{level, part.high, part.low, part.last}
		if part.last == part.high {
			visits = []float64{level, part.low, part.last}
		}
		if part.low != level || part.high != level {
			for _, value := range slices.Compact(visits) {
				line = append(line, Point{c.at(i, len(parts)), value})
			}
		}
		level = part.last
	}
	return append(line, Point{c.End, level})
}
