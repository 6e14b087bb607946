package report

import (
	"fmt"
	"math"
	"strings"

	"github.com/driftsim/driftsim/sim/result"
)

const (
	drawnSlices = 400 // of a run, about one for each pixel
	hoverSlices = 50
	clockTitle  = "Time since the start of the run"
)

// clock is the time axis that the charts of one run share.
type clock struct{ end float64 }

func (c clock) x(seconds float64) float64 { return min(1, seconds/c.end) }

func (c clock) ticks() (ticks []tick) {
	for _, t := range newTimeScale([]float64{0, c.end}).ticks {
		if t <= c.end {
			ticks = append(ticks, tick{At: c.x(t), Label: span(t)})
		}
	}
	return thinned(ticks)
}

type curve struct {
	name  string
	steps result.Steps
}

// extremes are a value's range within a slice of time, and where it ends up.
type extremes struct{ low, high, last float64 }

// slice cuts a run into n parts. It keeps extremes, since a dip of a second is what a reader looks for.
func (c clock) slice(steps result.Steps, n int) []extremes {
	parts := make([]extremes, n)
	if len(steps) == 0 {
		return parts
	}
	value := 0.0 // a workload that is applied later has no pods until then
	if steps[0].Seconds == 0 {
		value = steps[0].Value
	}
	for i := range parts {
		part := extremes{value, value, value}
		for ; len(steps) > 0 && (i == n-1 || c.x(steps[0].Seconds)*float64(n) < float64(i+1)); steps = steps[1:] {
			value = steps[0].Value
			part = extremes{min(part.low, value), max(part.high, value), value}
		}
		parts[i] = part
	}
	return parts
}

// chart draws values that change in steps. finest is the least difference that label can show.
func (c clock) chart(title string, finest float64, label func(float64) string, curves ...curve) figure {
	f := figure{Title: title, Height: 150, X: c.ticks(), XTitle: clockTitle}
	low, high := math.Inf(1), 0.0
	for _, s := range curves {
		whole := c.slice(s.steps, 1)[0]
		low, high = min(low, whole.low), max(high, whole.high)
	}
	var y func(float64) float64
	f.Y, y = countAxis(low, high, finest, label)

	values := make([][]string, hoverSlices)
	for n, s := range curves {
		line := pen(n).path(outline(c.slice(s.steps, drawnSlices), y))
		f.Paths, f.Legend = append(f.Paths, line), append(f.Legend, key{Text: s.name, Path: &line})
		for i, part := range c.slice(s.steps, hoverSlices) {
			values[i] = append(values[i], s.name+" "+strings.Join(appendNew(nil, label(part.low), label(part.high)), " to "))
		}
	}
	for i, v := range values {
		from, to := float64(i)/hoverSlices, float64(i+1)/hoverSlices
		tip := fmt.Sprintf("%s to %s: %s", span(from*c.end), span(to*c.end), strings.Join(v, ", "))
		f.Boxes = append(f.Boxes, region{X: from, Width: to - from, Height: 1, Class: "slice", Tip: tip})
	}
	return f
}

// outline steps through the parts, and within each touches both extremes.
func outline(parts []extremes, y func(float64) float64) string {
	level := parts[0].high
	var d strings.Builder
	d.WriteString(through(point{0, y(level)}))
	for i, part := range parts {
		if part.low == part.high {
			continue
		}
		d.WriteString("H" + coordinate(100*(float64(i)+0.5)/float64(len(parts))))
		visits := []float64{part.high, part.low, part.last}
		if part.last == part.high {
			visits = visits[1:]
		}
		for _, value := range visits {
			if value != level {
				d.WriteString("V" + coordinate(100*y(value)))
				level = value
			}
		}
	}
	return d.String() + "H100"
}
