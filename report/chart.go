package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/driftsim/driftsim/sim/result"
)

// Chart is one picture in two formats.
type Chart struct {
	Name     string // a file name without its extension
	SVG, PNG []byte
}

// Charts draws the median of each measure that a sweep charts against an axis, as
// "MEASURE-vs-AXIS", with a line for each value of the other settings. A sweep of
// a rollout always has "rollout-vs-budget" and "rollout-vs-interval". Runs that
// have no value or did not finish are marked in bands above the plot. A ring marks
// the real controllers' median for the cell that they ran as well.
func Charts(sweep *result.Sweep) ([]Chart, error) {
	var charts []Chart
	for _, of := range chartsOf(sweep) {
		drawing, err := newCanvas()
		if err != nil {
			return nil, err
		}
		draw(drawing, linePlot(sweep, of))
		chart := Chart{Name: fileName(of, charts)}
		if chart.SVG, err = drawing.svg(); err != nil {
			return nil, err
		}
		if chart.PNG, err = drawing.png(); err != nil {
			return nil, err
		}
		charts = append(charts, chart)
	}
	return charts, nil
}

// plot is what a chart says, before any of it has a place.
type plot struct {
	measure         measure
	title, subtitle string
	scope           string // ends the title, if the plot has only some of the cells
	note            string
	cautions        []string
	xTitle          string
	categories      []category
	named           bool // the categories have no order, so no line joins them
	legendTitle     string
	series          []series
	confirmed       *confirmed // nil if no cell was
}

// confirmed is the real controllers' result for one cell, and that cell's place.
type confirmed struct {
	cell
	series, category int
}

func (c *confirmed) label() string { return "real Karpenter, " + count(len(c.Runs), "seed") }

// category is a value of a setting. Budgets mix counts and percentages, so
// values are spaced evenly, in order of rank.
type category struct {
	value, gloss string
	rank         float64
}

type series struct {
	label string
	cells []cell // one for each category
}

var (
	axisTitles = map[string]string{budgetAxis: "Drift budget", intervalAxis: "Drift interval"}
	axisUnits  = map[string]string{budgetAxis: "most nodes disrupted at once in a NodePool"}
)

// linePlot keeps a tuning to the chosen cell's changes to manifests, since a line
// for each combination of those too would leave none to be seen.
func linePlot(sweep *result.Sweep, of result.Chart) plot {
	chosen, _, found := chosenCell(sweep)
	if sweep.Tuning == nil || !found || len(sweep.Axes) <= 2 {
		return newPlot(sweep, of)
	}
	part, changes := *sweep, sweep.Axes[2:] // after the budget and the interval
	part.Axes = sweep.Axes[:2]
	part.Cells = slices.DeleteFunc(slices.Clone(sweep.Cells), func(c result.Cell) bool {
		return slices.ContainsFunc(changes, func(a result.Axis) bool { return c.Settings[a.Name] != chosen.Settings[a.Name] })
	})
	p := newPlot(&part, of)
	p.scope = ", with " + chosen.name(changes)
	p.title += p.scope
	return p
}

func newPlot(sweep *result.Sweep, of result.Chart) plot {
	m, xAxis := measureOf(of.Measure), of.Axis
	cells := cellsOf(sweep)
	for i := range cells {
		cells[i] = cells[i].showing(m)
	}
	p := plot{
		measure:    m,
		title:      m.title() + " against " + cmp.Or(strings.ToLower(axisTitles[xAxis]), xAxis),
		subtitle:   fmt.Sprintf("Scenario %s, engine %s, ", sweep.Scenario, sweep.Engine),
		xTitle:     axisTitles[xAxis] + " (not swept)",
		categories: []category{{value: "as configured"}},
	}
	switch {
	case sweep.Tuning != nil:
		p.subtitle += fmt.Sprintf("median of up to %s, as settings are dropped early; bars span p5 to p95.", count(sweep.Seeds, "seed"))
		for i := range cells {
			cells[i].seeds[notRun] = 0
		}
	case sweep.Seeds == 1:
		p.subtitle += "1 seed, so no spread is shown."
	default:
		p.subtitle += fmt.Sprintf("median of %s; bars span p5 to p95.", seedCount(sweep))
	}
	if caution := m.caution(cells); caution != "" {
		p.cautions = append(p.cautions, caution)
	}
	if inDoubt(sweep) {
		p.cautions = append(p.cautions, confirmation(sweep))
	} else if sweep.Tuning == nil || sweep.Verification != nil {
		p.note = confirmation(sweep)
	}
	if sweep.Interrupted {
		p.cautions = append(p.cautions, interruption(sweep))
	}
	if settings := whatIfsOf(cells); len(settings) > 0 {
		p.cautions = append(p.cautions, fmt.Sprintf("Marked settings are a %s.", whatIfLabel(settings)))
	}

	var others []result.Axis
	values := map[string][]category{}
	for _, axis := range sweep.Axes {
		values[axis.Name] = categoriesOf(axis, cells)
		if axis.Name == xAxis {
			p.categories = values[xAxis]
			p.xTitle = fmt.Sprintf("%s (%s)", cmp.Or(axisTitles[xAxis], xAxis), cmp.Or(axisUnits[xAxis], "not to scale"))
			if p.named = math.IsInf(p.categories[0].rank, 1); p.named {
				p.xTitle = xAxis
			}
		} else {
			others = append(others, axis)
		}
	}
	place := func(c cell, axis string) int {
		return max(0, slices.IndexFunc(values[axis], func(v category) bool { return v.value == c.Settings[axis] }))
	}
	slices.SortStableFunc(cells, func(a, b cell) (order int) {
		for _, axis := range others {
			order = cmp.Or(order, cmp.Compare(place(a, axis.Name), place(b, axis.Name)))
		}
		return order
	})
	if len(others) == 1 {
		p.legendTitle = cmp.Or(axisTitles[others[0].Name], others[0].Name)
	}
	for _, c := range cells {
		var parts []string
		for _, axis := range others {
			if v := values[axis.Name][place(c, axis.Name)]; len(others) == 1 {
				parts = append(parts, joined(" ", v.value, v.gloss))
			} else {
				parts = append(parts, axis.Name+" "+v.value)
			}
		}
		p.add(cmp.Or(strings.Join(parts, ", "), "as configured"), place(c, xAxis), c)
		if v := sweep.Verification; v != nil && maps.Equal(v.Karpenter.Settings, c.Settings) {
			p.confirmed = &confirmed{agreementOf(v).real.showing(m), len(p.series) - 1, place(c, xAxis)}
		}
	}
	p.markWhatIfs()
	return p
}

// values are those that the plot must have room for.
func (p *plot) values() (values []float64) {
	for _, s := range p.series {
		for _, c := range s.cells {
			for _, v := range []*float64{c.shown.P5, c.shown.P50, c.shown.P95} {
				if v != nil {
					values = append(values, *v)
				}
			}
		}
	}
	if p.confirmed != nil && p.confirmed.shown.P50 != nil {
		values = append(values, *p.confirmed.shown.P50)
	}
	return values
}

// joins reports whether a line leads to a series' cell from the one before.
// It stops at a cell with no median: to bridge it would suggest one.
func (p *plot) joins(s series, i int) bool {
	return !p.named && i > 0 && s.cells[i].shown.P50 != nil && s.cells[i-1].shown.P50 != nil
}

// add expects the cells of a series one after another.
func (p *plot) add(label string, category int, c cell) {
	if len(p.series) == 0 || p.series[len(p.series)-1].label != label {
		p.series = append(p.series, series{label, make([]cell, len(p.categories))})
	}
	p.series[len(p.series)-1].cells[category] = c
}

// markWhatIfs marks the categories that are what-ifs throughout, then the
// series with a what-if that those marks leave out.
func (p *plot) markWhatIfs() {
	marked := make([]bool, len(p.categories))
	for i := range p.categories {
		marked[i] = !slices.ContainsFunc(p.series, func(s series) bool { return len(s.cells[i].WhatIf) == 0 })
		if marked[i] {
			p.categories[i].gloss = joined(" ", p.categories[i].gloss, "(what-if)")
		}
	}
	for n, s := range p.series {
		for i, c := range s.cells {
			if len(c.WhatIf) > 0 && !marked[i] {
				p.series[n].label = s.label + " (what-if)"
			}
		}
	}
}

func categoriesOf(axis result.Axis, cells []cell) []category {
	nodes, exact := startingNodes(cells)
	var categories []category
	for n, rank := range sizesOf(axis.Values) {
		value := axis.Values[n]
		v := category{value: value, rank: rank}
		switch axis.Name {
		case budgetAxis:
			digits, isShare := strings.CutSuffix(value, "%")
			v.rank, _ = strconv.ParseFloat(digits, 64) // scenarios has validated it
			if isShare {
				v.rank = math.Ceil(v.rank * float64(nodes) / 100)
			}
			if isShare && exact {
				v.gloss = fmt.Sprintf("(%s of %d)", number(v.rank), nodes)
			}
		case intervalAxis:
			v.rank = 0
			if i := slices.IndexFunc(cells, func(c cell) bool { return c.Settings[intervalAxis] == value }); i >= 0 {
				v.rank = cells[i].IntervalSeconds
			}
			if v.rank == 0 {
				v.gloss = "(none)"
			}
		}
		categories = append(categories, v)
	}
	slices.SortStableFunc(categories, func(a, b category) int { return cmp.Compare(a.rank, b.rank) })
	return categories
}

// startingNodes is the size against which percentages are ranked. It is exact,
// and so fit to print, only when every run starts with one pool of that size.
func startingNodes(cells []cell) (nodes int, exact bool) {
	exact = true
	for _, c := range cells {
		for _, run := range c.Runs {
			nodes = cmp.Or(nodes, run.Summary.StartingNodes)
			exact = exact && run.Summary.StartingNodes == nodes && len(c.Budgets) == 1
		}
	}
	return cmp.Or(nodes, 100), exact && nodes > 0
}
