package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/sim/result"
)

// gridView compares the cells of a sweep.
type gridView struct {
	Rollouts []figure
	Heat     heatMap
	Trade    *figure // nil if no cell has both a time and an availability
}

var recommendedKey = key{Text: "recommended", Mark: &mark{Class: "chosen"}}

// Runs with no rollout time stand in a band this deep above the plot.
const bandDepth = 0.16

func newGridView(sweep *result.Sweep) *gridView {
	g := &gridView{Heat: newHeatMap(sweep), Trade: tradeFigure(sweep)}
	for _, axis := range []string{budgetAxis, intervalAxis} {
		if slices.ContainsFunc(sweep.Axes, func(a result.Axis) bool { return a.Name == axis }) {
			g.Rollouts = append(g.Rollouts, rolloutFigure(sweep, linePlot(sweep, axis)))
		}
	}
	return g
}

// label is the cell's name, as the text report of its command has it.
func (c cell) label(sweep *result.Sweep) string {
	if sweep.Tuning != nil {
		return settingName(sweep.Axes, c.Settings)
	}
	return c.name(sweep.Axes)
}

// tip is all that hovering over a cell tells.
func (c cell) tip(sweep *result.Sweep) string {
	parts := []string{c.median()}
	if c.rollout.P50 != nil {
		parts[0] = "median " + c.median()
	}
	if spread := c.spread(); spread != "" {
		parts = append(parts, "p5 to p95 "+spread)
	}
	parts = append(parts, fmt.Sprintf("%d of %s finished", c.seeds[finished], count(len(c.Runs), "seed")))
	if share, known := c.availability(sweep); known {
		parts = append(parts, result.Percent(share)+" warm")
	}
	return c.label(sweep) + ": " + joined("; ", append(parts, c.judgement(sweep), heldBy(c.Runs...))...)
}

var judgements = map[result.Verdict]string{
	result.Meets: "meets the goal", result.Misses: "misses the goal", result.Slower: "dropped as slower",
	result.MissesFreshSeeds: "misses on fresh seeds", result.MissesOnKarpenter: "misses on real Karpenter",
}

// judgement is what a tuning made of a cell. It is empty in a plain sweep.
func (c cell) judgement(sweep *result.Sweep) string {
	switch {
	case isRecommended(sweep, c):
		return "recommended"
	case c.Standing == nil:
		return ""
	}
	return judgements[c.Standing.Verdict]
}

// fewerSeeds is empty for a cell that has all its runs.
func (c cell) fewerSeeds(sweep *result.Sweep) string {
	if len(c.Runs) >= sweep.Seeds {
		return ""
	}
	return count(len(c.Runs), "seed")
}

// timeAxis places the plot's rollout times, under a band if some cell has none.
func timeAxis(p plot) (ticks []tick, y func(float64) float64, logarithmic bool) {
	top := 0.0
	for _, s := range p.series {
		if slices.ContainsFunc(s.cells, func(c cell) bool { return len(c.Runs) > 0 && c.rollout.P95 == nil }) {
			top = bandDepth
		}
	}
	seconds := p.seconds()
	if len(seconds) == 0 {
		return nil, nil, false
	}
	scale := newTimeScale(seconds)
	y = func(seconds float64) float64 { return 1 - (1-top)*scale.share(seconds) }
	for _, t := range scale.ticks {
		ticks = append(ticks, tick{At: y(t), Label: span(t)})
	}
	return ticks, y, scale.logarithmic
}

func rolloutFigure(sweep *result.Sweep, p plot) figure {
	f := figure{Title: p.title, Height: 280, XTitle: p.xTitle}
	ticks, y, logarithmic := timeAxis(p)
	if f.Y = ticks; sweep.Seeds > 1 {
		f.Caption = "Markers are medians over the seeds; bars span p5 to p95."
	}
	if logarithmic {
		f.Caption = joined(" ", f.Caption, "The time axis is logarithmic.")
	}
	column := 1 / float64(len(p.categories))
	for i, v := range p.categories {
		t := tick{At: (float64(i) + 0.5) * column, Label: v.value}
		if len(p.categories) <= 5 {
			t.Gloss = v.gloss
		} else if len(p.categories) > 8 && i%2 == 1 {
			t.Class = "lower"
		}
		f.X = append(f.X, t)
	}
	place := func(category, series int, seconds *float64) point {
		step := min(0.03, seriesSpread*column/float64(len(p.series)))
		at := point{f.X[category].At + step*(float64(series)-float64(len(p.series)-1)/2), bandDepth / 3}
		if seconds != nil {
			at.y = y(*seconds)
		}
		return at
	}
	var rings []key
	for n, s := range p.series {
		var line, bars string
		for i, c := range s.cells {
			if len(c.Runs) == 0 {
				continue
			}
			at := place(i, n, c.rollout.P50)
			// A line stops at a cell with no median: to bridge it would suggest one.
			if i > 0 && c.rollout.P50 != nil && s.cells[i-1].rollout.P50 != nil {
				line += through(place(i-1, n, s.cells[i-1].rollout.P50), at)
			}
			if c.rollout.P5 != nil {
				bars += through(place(i, n, c.rollout.P5), place(i, n, c.rollout.P95))
			}
			if c.rollout.P95 == nil && f.Boxes == nil {
				f.Boxes = []region{{Width: 1, Height: bandDepth * 2 / 3, Class: "band", Tip: "no rollout time"}}
				f.Y = append(f.Y, tick{At: bandDepth / 3, Label: "no end", Class: "bare"})
				f.Caption = joined(" ", f.Caption, "What reaches the top band has no rollout time; the grid says why.")
			}
			m := pen(n).marker(at, c.tip(sweep))
			if isRecommended(sweep, c) {
				m.Class, rings = "chosen", append(rings, recommendedKey)
			}
			f.Marks = append(f.Marks, m)
		}
		f.Paths = append(f.Paths, pen(n).path(line), path{D: bars, Colour: pen(n).hex(), Class: "thin"})
		label := s.label
		if p.legendTitle != "" {
			label = strings.TrimPrefix(p.legendTitle, "Drift ") + " " + label
		}
		f.Legend = append(f.Legend, key{Text: label, Path: new(pen(n).path("")), Mark: new(pen(n).marker(point{}, ""))})
	}
	if c := p.confirmed; c != nil {
		at := place(c.category, c.series, c.rollout.P50)
		// Under the cell's own marker, so that both can be hovered over.
		f.Marks = slices.Insert(f.Marks, 0, mark{X: at.x, Y: at.y, Class: "real", Tip: c.label() + ": " + c.median()})
		rings = append(rings, key{Text: c.label(), Mark: &mark{Class: "real"}})
	}
	f.Legend = append(f.Legend, rings...)
	return f
}
