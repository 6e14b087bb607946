package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/sim/result"
)

const (
	drawnSlices = 400 // of a run, about one for each pixel
	hoverSlices = 50
	mostSwings  = 60 // up or down; a line with more is a smear
	clockTitle  = "Time since the start of the run"
)

// clock is the time axis that the charts of one run share.
type clock struct {
	start, end float64
	script     []scriptMark
}

func (c clock) x(seconds float64) float64 { return max(0, min(1, (seconds-c.start)/(c.end-c.start))) }

func (c clock) ticks() (ticks []tick) {
	for _, t := range newTimeScale([]float64{0, c.end - c.start}).ticks {
		if t <= c.end-c.start {
			ticks = append(ticks, tick{At: c.x(c.start + t), Label: span(t)})
		}
	}
	return thinned(ticks)
}

type curve struct {
	name  string
	steps result.Steps
}

// quantity is what a chart counts.
type quantity struct {
	finest float64 // the least difference that label can show
	label  func(float64) string
	worst  string // "lowest" or "highest"
}

var (
	podCount   = quantity{1, number, "lowest"}
	nodeCount  = quantity{1, number, "highest"}
	cores      = quantity{1, func(v float64) string { return amount(result.Count, v) }, "highest"}
	hourlyCost = quantity{0.01, dollars, "highest"}
)

func swings(steps result.Steps) (n int) {
	for i := 2; i < len(steps); i++ {
		if (steps[i].Value > steps[i-1].Value) != (steps[i-1].Value > steps[i-2].Value) {
			n++
		}
	}
	return n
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

// chart draws values that change in steps. Where they swing too often to follow, it draws the worst of each slice.
func (c clock) chart(title, caption string, q quantity, curves ...curve) figure {
	f := figure{Title: title, Caption: caption, Height: 150, X: c.ticks(), XTitle: clockTitle}
	low, high := math.Inf(1), 0.0
	for _, s := range curves {
		whole := c.slice(s.steps, 1)[0]
		low, high = min(low, whole.low), max(high, whole.high)
	}
	// An axis from zero shows how much a dip matters, but would hide one of a few percent.
	if low == high || low < 0.95*high {
		low = 0
	}
	var y func(float64) float64
	f.Y, y = countAxis(low, high, q.finest, q.label)
	dense := slices.ContainsFunc(curves, func(s curve) bool { return swings(s.steps) > mostSwings })
	if dense {
		f.Caption += fmt.Sprintf(" Lines show the %s value in each %s.", q.worst, span(c.end/hoverSlices))
	}

	values := make([][]string, hoverSlices)
	for n, s := range curves {
		parts := c.slice(s.steps, drawnSlices)
		if dense {
			parts = q.worstOf(c.slice(s.steps, hoverSlices))
		}
		line := pen(n).path(outline(parts, y))
		f.Paths, f.Legend = append(f.Paths, line), append(f.Legend, key{Text: s.name, Path: &line})
		for i, part := range c.slice(s.steps, hoverSlices) {
			values[i] = append(values[i], s.name+" "+strings.Join(appendNew(nil, q.label(part.low), q.label(part.high)), " to "))
		}
	}
	for i, v := range values {
		from, to := float64(i)/hoverSlices, float64(i+1)/hoverSlices
		tip := fmt.Sprintf("%s to %s: %s", span(from*c.end), span(to*c.end), strings.Join(v, ", "))
		f.Boxes = append(f.Boxes, region{X: from, Width: to - from, Height: 1, Class: "slice", Tip: tip})
	}
	return c.withScript(f)
}

func (q quantity) worstOf(parts []extremes) []extremes {
	for i, part := range parts {
		worst := part.high
		if q.worst == "lowest" {
			worst = part.low
		}
		parts[i] = extremes{worst, worst, worst}
	}
	return parts
}

// outline steps through the parts, and within each touches both extremes.
func outline(parts []extremes, y func(float64) float64) string {
	level := parts[0].high
	var d strings.Builder
	d.WriteString(through(point{0, y(level)}))
	for i, part := range parts {
		if part.low == level && part.high == level {
			continue
		}
		d.WriteString("H" + coordinate(100*float64(i)/float64(len(parts))))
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
