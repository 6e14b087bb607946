package figures

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/report/internal/chart"
	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/narrative"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// Lines draws the median of a measure against an axis, with all that a reader of that one picture must be told.
func Lines(sweep *result.Sweep, of result.Chart) chart.Figure {
	g := newGrid(sweep, of.Axis)
	var f chart.Figure
	if searches := searchesOf(sweep); len(searches) > 0 {
		f = searchFigure(sweep, of.Axis, searches...)
	} else {
		f = g.lines(digest.MeasureOf(of.Measure))
	}
	f.Height = lo.Ternary(len(f.Y.Ticks) > 0, 380, f.Height)
	f.Notes = slices.Insert(f.Notes, 0, words.Simulated(sweep.Scenario, sweep.KarpenterVersion, sweep.Engine)+".")
	if narrative.InDoubt(sweep) {
		f.Cautions = append(f.Cautions, narrative.Confirmation(sweep))
	} else if !sweep.Searched() || sweep.Verification != nil || sweep.Unconfirmed != "" {
		f.Notes = append(f.Notes, narrative.Confirmation(sweep))
	}
	f.Cautions = append(f.Cautions, narrative.Interruption(sweep))
	if settings := digest.WhatIfsOf(g.cells); len(settings) > 0 {
		f.Cautions = append(f.Cautions, fmt.Sprintf("Marked settings are a %s.", words.WhatIfLabel(settings)))
	}
	return f
}

// linePlot is a figure of medians while it is built.
type linePlot struct {
	chart.Figure
	grid
	measure digest.Measure
	values  []float64 // all that Y must have room for
	banded  [digest.FateCount][]chart.BandMark
	tallied bool
}

// Rollouts that fail are tinted; runs that say nothing about the rollout are grey.
var bandColours = [digest.FateCount]string{digest.NeverFinishes: "#fbe9e2", digest.OutOfTime: "#fdf3dc"}

var realLook, chosenLook = chart.Look{Symbol: chart.Ring}, chart.Look{Symbol: chart.Diamond}

// lines has a series for each row.
func (g grid) lines(m digest.Measure) chart.Figure {
	p := linePlot{grid: g, measure: m, Figure: chart.Figure{
		Title: m.Title() + " against " + cmp.Or(strings.ToLower(axisTitles[g.axis]), g.axis) + g.scope,
		Notes: []string{spreadNote(g.sweep)}, Cautions: lo.Compact([]string{m.Caution(g.cells)}),
		Height: 280, X: g.xAxis(), LegendTitle: g.rowTitle,
	}}
	for n, r := range g.rows {
		p.addRow(n, r)
	}
	for n, r := range g.rows {
		for i, c := range r.cells {
			p.outline(c, i, n)
		}
	}
	p.markFailures()
	for f, marks := range p.banded {
		if len(marks) > 0 {
			p.Bands = append(p.Bands,
				chart.Band{Label: digest.Fate(f).String(), Colour: cmp.Or(bandColours[f], "#f0f0f0"), Marks: marks})
		}
	}
	if p.tallied {
		p.Notes = append(p.Notes, "In the bands, a marker alone stands for every seed, and k/n for k of n seeds.")
	}
	if len(p.values) == 0 {
		p.Height = 20
		p.Cautions = append(p.Cautions, lo.Ternary(m.Key == digest.RolloutTime, "No run has a rollout time to plot.",
			"No run has a value to plot."))
		return p.Figure
	}
	p.Y = chart.ValueAxis(m.Unit, p.values...)
	p.Y.Title = m.Label
	return p.Figure
}

func spreadNote(sweep *result.Sweep) string {
	switch {
	case sweep.Searched():
		return fmt.Sprintf("Markers are medians of up to %s, as settings are dropped early; bars span p5 to p95.",
			words.Count(sweep.Seeds, "seed"))
	case sweep.Seeds == 1:
		return "Each setting has 1 seed, so no spread is shown."
	}
	return fmt.Sprintf("Markers are medians of %s; bars span p5 to p95.", narrative.SeedCount(sweep))
}

const budgetMeaning = " (most nodes disrupted at once in a NodePool)"

func (g grid) xAxis() chart.Axis {
	title, named := cmp.Or(axisTitles[g.axis], g.axis), math.IsInf(g.columns[0].rank, 1)
	switch {
	case !sweeps(g.sweep, g.axis):
		title += " (not swept)"
	case g.axis == digest.BudgetAxis:
		title += budgetMeaning
	case !named:
		title += " (not to scale)"
	}
	axis := chart.Categories(title,
		lo.Map(g.columns, func(v category, _ int) chart.Tick { return chart.Tick{Label: v.value, Gloss: v.gloss} }))
	axis.Named = named
	return axis
}

// x sets the rows side by side within a column, so that equal values stay visible.
func (p *linePlot) x(column, row int) float64 {
	const shareOfPlot, shareOfColumn = 0.027, 0.55 // the most between two rows, and for all of them
	step := min(shareOfPlot*float64(len(p.columns)), shareOfColumn/float64(len(p.rows)))
	return float64(column) + step*(float64(row)-float64(len(p.rows)-1)/2)
}

func (p *linePlot) addRow(n int, r row) {
	s := chart.Series{Label: r.label, Look: chart.Look{Pen: chart.Pen(n), Symbol: chart.Marker}}
	var line []chart.Point
	for i, c := range r.cells {
		stats := c.Stats[p.measure.Key]
		p.mark(&s, c, i, n, p.tip(c))
		if stats.P5 != nil {
			s.Bars = append(s.Bars, chart.Bar{X: p.x(i, n), Low: *stats.P5, High: lo.FromPtrOr(stats.P95, math.Inf(1))})
			p.values = append(p.values, *stats.P5, *cmp.Or(stats.P95, stats.P5))
		}
		if stats.P50 == nil { // a line stops here: to bridge the cell would suggest a median
			s.Lines, line = append(s.Lines, line), nil
		} else {
			line = append(line, chart.Point{X: p.x(i, n), Y: *stats.P50})
		}
	}
	s.Lines = append(s.Lines, line)
	if p.X.Named {
		s.Lines = nil
	}
	p.Series = append(p.Series, s)
}

// outline puts a diamond around the recommendation, and a ring at the real controllers' median.
func (p *linePlot) outline(c digest.Cell, column, row int) {
	if median := c.Stats[p.measure.Key].P50; median != nil && digest.IsRecommended(p.sweep, c) {
		m := chart.Mark{Point: chart.Point{X: p.x(column, row), Y: *median}, Tip: p.tip(c)}
		p.Series = append(p.Series, chart.Series{Label: "recommended", Look: chosenLook, Marks: []chart.Mark{m}})
	}
	if v := p.sweep.Verification; v != nil && c.Settings != nil && maps.Equal(v.Karpenter.Settings, c.Settings) {
		real := digest.CellOf(v.Karpenter, len(v.Karpenter.Runs))
		s := chart.Series{Label: "real Karpenter, " + words.Count(len(real.Runs), "seed"), Look: realLook}
		p.mark(&s, real, column, row, p.tip(c)+". On "+s.Label+": "+p.measure.Median(real))
		p.Series = append(p.Series, s)
	}
}

// markFailures puts in a band the settings that a sizing ruled out, since they are often the cheapest.
func (p *linePlot) markFailures() {
	band := chart.Band{Label: "fails an expect", Colour: bandColours[digest.NeverFinishes]}
	for n, r := range p.rows {
		for i, c := range r.cells {
			if p.sweep.Sizing != nil && c.Standing != nil && c.Standing.Verdict.Failed() {
				look := chart.Look{Pen: chart.Pen(n), Symbol: chart.Marker}
				band.Marks = append(band.Marks, chart.BandMark{Look: look, Category: i, Tip: p.tip(c)})
			}
		}
	}
	if len(band.Marks) > 0 {
		p.Bands = append(p.Bands, band)
	}
}

// mark marks a cell's median, and each fate that some of its seeds met, with their number unless all did.
func (p *linePlot) mark(s *chart.Series, c digest.Cell, column, row int, tip string) {
	stats := c.Stats[p.measure.Key]
	if stats.P50 != nil {
		s.Marks = append(s.Marks, chart.Mark{Point: chart.Point{X: p.x(column, row), Y: *stats.P50}, Tip: tip})
		p.values = append(p.values, *stats.P50)
	}
	if p.measure.Key != digest.RolloutTime { // whatever the measure, a rollout that did not finish stays marked
		c.Fates[digest.NotTriggered], c.Fates[digest.Unmeasured] = 0, len(c.Runs)-stats.N+stats.Unfinished
	}
	for f := digest.NeverFinishes; f < digest.FateCount; f++ {
		if c.Fates[f] == 0 || f == digest.NotRun && p.sweep.Searched() {
			continue
		}
		m := chart.BandMark{Look: s.Look, Category: column, Tip: tip}
		if c.Fates[f] < c.OutOf(digest.NotRun) {
			m.Tally, p.tallied = fmt.Sprintf("%d/%d", c.Fates[f], c.OutOf(f)), true
		}
		p.banded[f] = append(p.banded[f], m)
	}
}

func (p *linePlot) tip(c digest.Cell) string {
	if p.measure.Key == digest.RolloutTime {
		return tip(p.sweep, c)
	}
	return c.Label(p.sweep) + ": " + words.Joined("; ", p.measure.Figure(c), c.Notes())
}
