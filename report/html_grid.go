package report

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/driftsim/driftsim/sim/result"
)

// gridView compares the cells of a sweep.
type gridView struct {
	Lines []figure
	Heat  *heatMap // nil unless the budget or the interval of a rollout is swept
	Trade *figure  // nil if no cell has both a time and an availability
}

var recommendedKey = key{Text: "recommended", Mark: &mark{Class: "chosen"}}

// Runs with no rollout time stand in a band this deep above the plot.
const bandDepth = 0.16

func newGridView(sweep *result.Sweep) *gridView {
	g := &gridView{Trade: tradeFigure(sweep)}
	if !planning(sweep) && (sweeps(sweep, budgetAxis) || sweeps(sweep, intervalAxis)) {
		g.Heat = newHeatMap(sweep)
	}
	for _, of := range chartsOf(sweep) {
		if sweeps(sweep, of.Axis) {
			g.Lines = append(g.Lines, lineFigure(sweep, linePlot(sweep, of)))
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

// valueAxis places the plot's values, under a band if some cell has none.
func valueAxis(p plot) (ticks []tick, y func(float64) float64, logarithmic bool) {
	top := 0.0
	for _, s := range p.series {
		if slices.ContainsFunc(s.cells, func(c cell) bool { return len(c.Runs) > 0 && c.shown.P95 == nil }) {
			top = bandDepth
		}
	}
	values := p.values()
	if len(values) == 0 {
		return nil, nil, false
	}
	scale := newScale(p.measure.Unit, values)
	y = func(v float64) float64 { return 1 - (1-top)*scale.share(v) }
	for _, t := range scale.ticks {
		ticks = append(ticks, tick{At: y(t), Label: scale.label(p.measure.Unit, t)})
	}
	return ticks, y, scale.logarithmic
}

// phoneLetters is how many fit in a row under a plot on a phone.
const phoneLetters = 40

// categoryAxis labels the categories in one row or two. Where even two would overlap,
// sizes keep every few labels, and names give way to numbers that the key explains.
func categoryAxis(p plot) (ticks []tick, explained []string) {
	// Labels are centred, so two in a row need the mean of their lengths between them.
	n, longest, apart := len(p.categories), 0, 0
	length := func(i int) int { return utf8.RuneCountInString(Printable(p.categories[max(i, 0)].value)) }
	for i := range n {
		longest, apart = max(longest, length(i)), max(apart, (length(i)+max(length(i-1), length(i-2))+1)/2)
	}
	numbered := (p.named || longest > 8) && (longest+1)*max(n, 3) > 2*phoneLetters
	if numbered {
		apart = len(fmt.Sprint("#", n))
	}
	rows := ((apart+1)*n + phoneLetters - 1) / phoneLetters
	for i, v := range p.categories {
		t := tick{At: (float64(i) + 0.5) / float64(n), Label: v.value}
		if numbered {
			t.Label = fmt.Sprint("#", i+1)
			explained = append(explained, t.Label+" "+joined(" ", v.value, v.gloss))
		}
		switch every := (rows + 1) / 2; {
		case i%every != 0:
			t.Label = ""
		case rows > 1 && i/every%2 == 1:
			t.Class = "lower"
		case rows == 1 && n <= 5:
			t.Gloss = v.gloss
		}
		ticks = append(ticks, t)
	}
	return ticks, explained
}

func lineFigure(sweep *result.Sweep, p plot) figure {
	f := figure{Title: p.title, Height: 280, XTitle: p.xTitle}
	ticks, y, logarithmic := valueAxis(p)
	if f.Y = ticks; sweep.Seeds > 1 {
		f.Caption = "Markers are medians over the seeds; bars span p5 to p95."
	}
	if logarithmic {
		f.Caption = joined(" ", f.Caption, "The time axis is logarithmic.")
	}
	f.Caption = joined(" ", f.Caption, p.measure.caution(cellsOf(sweep)))
	column := 1 / float64(len(p.categories))
	f.X, f.XKey = categoryAxis(p)
	place := func(category, series int, value *float64) point {
		step := min(0.03, seriesSpread*column/float64(len(p.series)))
		at := point{f.X[category].At + step*(float64(series)-float64(len(p.series)-1)/2), bandDepth / 3}
		if value != nil {
			at.y = y(*value)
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
			at := place(i, n, c.shown.P50)
			if p.joins(s, i) {
				line += through(place(i-1, n, s.cells[i-1].shown.P50), at)
			}
			if c.shown.P5 != nil {
				bars += through(place(i, n, c.shown.P5), place(i, n, c.shown.P95))
			}
			if c.shown.P95 == nil && f.Boxes == nil {
				label, lack := "no value", "no value"
				if p.measure.key == rolloutTime {
					label, lack = "no end", "no rollout time"
				}
				f.Boxes = []region{{Width: 1, Height: bandDepth * 2 / 3, Class: "band", Tip: lack}}
				f.Y = append(f.Y, tick{At: bandDepth / 3, Label: label, Class: "bare"})
				f.Caption = joined(" ", f.Caption, "What reaches the top band has "+lack+"; the table below has more.")
			}
			m := pen(n).marker(at, p.measure.tip(sweep, c))
			if isRecommended(sweep, c) {
				m.Class, rings = "chosen", append(rings, recommendedKey)
			}
			f.Marks = append(f.Marks, m)
		}
		f.Paths = append(f.Paths, pen(n).path(line), path{D: bars, Colour: pen(n).hex(), Class: "thin"})
		label := s.label
		if short, paces := strings.CutPrefix(p.legendTitle, "Drift "); paces {
			label = short + " " + label
		} else {
			f.LegendTitle = p.legendTitle
		}
		entry := key{Text: label, Mark: new(pen(n).marker(point{}, ""))}
		if !p.named {
			entry.Path = new(pen(n).path(""))
		}
		if len(sweep.Axes) > 1 {
			f.Legend = append(f.Legend, entry)
		}
	}
	if c := p.confirmed; c != nil {
		at := place(c.category, c.series, c.shown.P50)
		// Under the cell's own marker, so that both can be hovered over.
		f.Marks = slices.Insert(f.Marks, 0, mark{X: at.x, Y: at.y, Class: "real", Tip: c.label() + ": " + p.measure.median(c.cell)})
		rings = append(rings, key{Text: c.label(), Mark: &mark{Class: "real"}})
	}
	f.Legend = append(f.Legend, rings...)
	return f
}
