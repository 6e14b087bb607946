package report

import (
	"fmt"
	"slices"

	"github.com/wcharczuk/go-chart/v2/drawing"
)

const (
	margin      = 20
	plotLeft    = 110
	plotWidth   = 660 // unless the categories need more
	plotHeight  = 380
	legendWidth = 260 // the most for a line of text
	swatchWidth = 44

	seriesSpread = 0.55 // the most of a category's width that its series take up
)

var (
	axisColour = drawing.ColorFromHex("555555")
	gridColour = drawing.ColorFromHex("e2e2e2")
	// Rollouts that fail are tinted; runs that say nothing about the rollout are grey.
	bandColours = [fateCount]string{neverFinishes: "fbe9e2", outOfTime: "fdf3dc", notTriggered: "f0f0f0", notRun: "f0f0f0", unmeasured: "f0f0f0"}
)

// layout places a plot on a canvas, from the top down.
type layout struct {
	*canvas
	plot
	column float64 // the width of one category
	right  float64 // of the plot
	top    float64 // of what is drawn next
}

func draw(c *canvas, p plot) {
	// Series stand side by side within a category, so that equal values stay visible.
	column := max(plotWidth/float64(len(p.categories)), 64, min(8*float64(len(p.series))/seriesSpread, 240))
	for _, v := range p.categories {
		column = max(column, min(c.room(v.value, bodyText)+12, 130))
	}
	l := layout{canvas: c, plot: p, column: column, right: plotLeft + column*float64(len(p.categories)), top: margin}
	c.size.x = l.right + 2*margin + l.legendRoom()

	l.heading()
	legendBottom := l.legend()
	for f := neverFinishes; f < fateCount; f++ {
		l.band(f)
	}
	l.medians()
	l.xAxis()
	c.size.y = max(l.top, legendBottom) + margin
}

func (l *layout) centre(category int) float64 { return plotLeft + (float64(category)+0.5)*l.column }

func (l *layout) x(category, series int) float64 {
	apart := float64(markerWidth)
	if l.confirmed != nil {
		apart = markerWidth/2 + ringRadius + 2 // or the ring would seem to claim a neighbour too
	}
	step := min(apart, seriesSpread*l.column/float64(len(l.series)))
	return l.centre(category) + step*(float64(series)-float64(len(l.series)-1)/2)
}

func (l *layout) paragraph(text string, style textStyle) {
	l.top = l.writeLines(l.wrap(text, style, l.size.x-2*margin), point{margin, l.top}, style, atStart)
}

func (l *layout) heading() {
	l.paragraph(l.title, titleText)
	l.paragraph(l.subtitle, quietText)
	l.paragraph(l.note, quietText)
	for _, caution := range l.cautions {
		l.paragraph(caution, cautionText)
	}
	l.top += margin
}

func (l *layout) legendRoom() float64 {
	widest := l.room(Printable(l.legendTitle), bodyText) - swatchWidth
	for _, s := range l.series {
		widest = max(widest, l.room(Printable(s.label), bodyText))
	}
	if l.confirmed != nil {
		widest = max(widest, l.room(l.confirmed.label(), bodyText))
	}
	return swatchWidth + min(widest, legendWidth)
}

// legend stands beside the plot and returns the y of its foot.
func (l *layout) legend() float64 {
	left := l.right + margin
	y := l.writeLines(l.wrap(l.legendTitle, bodyText, swatchWidth+legendWidth), point{left, l.top}, bodyText, atStart)
	for n, s := range l.series {
		y += 5
		middle := y + bodyText.lineHeight()/2
		if !l.named {
			pen(n).line(l.canvas, point{left, middle}, point{left + swatchWidth - 6, middle})
		}
		pen(n).mark(l.canvas, point{left + swatchWidth/2 - 3, middle})
		y = l.writeLines(l.wrap(s.label, bodyText, legendWidth), point{left + swatchWidth, y}, bodyText, atStart)
	}
	if l.confirmed != nil {
		y += 16
		ring(l.canvas, point{left + swatchWidth/2 - 3, y + bodyText.lineHeight()/2})
		y = l.writeLines([]string{l.confirmed.label()}, point{left + swatchWidth, y}, bodyText, atStart)
	}
	return y
}

// band marks the cells in which some seeds met a fate, with their number unless all did.
func (l *layout) band(f fate) {
	const rowHeight, padding = 18, 7
	type entry struct {
		mark  func(*canvas, point)
		width float64
		tally string
	}
	entries := make([][]entry, len(l.categories))
	slot := 0.0
	add := func(e entry, category int, c cell, planned int) {
		if c.seeds[f] == 0 {
			return
		}
		if c.seeds[f] < planned {
			e.tally = fmt.Sprintf("%d/%d", c.seeds[f], c.outOf(f))
		}
		entries[category] = append(entries[category], e)
		slot = max(slot, e.width+6+l.room(e.tally, quietText))
	}
	for n, s := range l.series {
		for i, c := range s.cells {
			add(entry{mark: pen(n).mark, width: markerWidth}, i, c, c.outOf(notRun))
		}
		if c := l.confirmed; c != nil && c.series == n {
			add(entry{mark: ring, width: 2 * ringRadius}, c.category, c.cell, len(c.Runs))
		}
	}
	if slot == 0 {
		return
	}
	perRow := max(1, int(0.85*l.column/slot))
	name := l.wrap(fateNames[f], quietText, plotLeft-16)
	rows := len(name)
	for _, column := range entries {
		rows = max(rows, (len(column)+perRow-1)/perRow)
	}
	bottom := l.top + 2*padding + rowHeight*float64(rows)
	l.shapes = append(l.shapes, box(drawing.ColorFromHex(bandColours[f]), point{plotLeft, l.top}, point{l.right, bottom}))
	l.writeLines(name, point{plotLeft - 8, l.top + padding + 1}, quietText, atEnd)
	for i, column := range entries {
		y := l.top + padding + rowHeight/2
		for row := range slices.Chunk(column, perRow) {
			x := l.centre(i) - slot*float64(len(row))/2 + 3
			for _, e := range row {
				e.mark(l.canvas, point{x + e.width/2, y})
				if e.tally != "" {
					l.write(e.tally, point{x + e.width + 3, y}, quietText, atStart)
				}
				x += slot
			}
			y += rowHeight
		}
	}
	l.top = bottom + 4
}

// medians draws the y axis and every value.
func (l *layout) medians() {
	values := l.values()
	if len(values) == 0 {
		l.write(l.measure.nothingToPlot(), point{(plotLeft + l.right) / 2, l.top + 40}, bodyText, atMiddle)
		l.top += 80
		return
	}
	scale := newScale(l.measure.Unit, values)
	top := l.top + 14
	bottom := top + plotHeight
	y := func(v float64) float64 { return bottom - plotHeight*scale.share(v) }

	for _, tick := range scale.ticks {
		l.line(gridColour, 1, nil, point{plotLeft, y(tick)}, point{l.right, y(tick)})
		l.write(scale.label(l.measure.Unit, tick), point{plotLeft - 8, y(tick)}, bodyText, atEnd)
	}
	// Many series stray so far from their tick that categories need fences.
	for i := 1; i < len(l.categories) && len(l.series) > 5; i++ {
		x := l.centre(i) - l.column/2
		l.line(gridColour, 1, nil, point{x, top}, point{x, bottom})
	}
	l.line(axisColour, 1, nil, point{plotLeft, top}, point{plotLeft, bottom})
	title := l.measure.Label
	if scale.logarithmic {
		title += " (logarithmic scale)"
	}
	l.labels = append(l.labels, label{text: title, at: point{margin + 10, (top + bottom) / 2}, style: bodyText, anchor: atMiddle, upward: true})

	for n, s := range l.series {
		for i, c := range s.cells {
			l.whisker(pen(n), l.x(i, n), c, y)
			if l.joins(s, i) {
				pen(n).line(l.canvas, point{l.x(i-1, n), y(*s.cells[i-1].shown.P50)}, point{l.x(i, n), y(*c.shown.P50)})
			}
		}
	}
	for n, s := range l.series {
		for i, c := range s.cells {
			if c.shown.P50 != nil {
				pen(n).mark(l.canvas, point{l.x(i, n), y(*c.shown.P50)})
			}
		}
	}
	if c := l.confirmed; c != nil && c.shown.P50 != nil {
		ring(l.canvas, point{l.x(c.category, c.series), y(*c.shown.P50)})
	}
	l.top = bottom
}

// whisker spans p5 to p95. When p95 is unfinished it ends in an arrow at the bands.
func (l *layout) whisker(p pen, x float64, c cell, y func(float64) float64) {
	if c.shown.P5 == nil {
		return
	}
	const arm = 3.5
	low, high, droop := y(*c.shown.P5), l.top, 2*arm
	if c.shown.P95 != nil {
		high, droop = y(*c.shown.P95), 0
	}
	l.line(p.colour(), 1, nil, point{x, low}, point{x, high})
	l.line(p.colour(), 1, nil, point{x - arm, low}, point{x + arm, low})
	l.line(p.colour(), 1, nil, point{x - arm, high + droop}, point{x, high}, point{x + arm, high + droop})
}

func (l *layout) xAxis() {
	l.line(axisColour, 1, nil, point{plotLeft, l.top}, point{l.right, l.top})
	bottom := l.top
	for i, v := range l.categories {
		x := l.centre(i)
		l.line(axisColour, 1, nil, point{x, l.top}, point{x, l.top + 5})
		y := l.writeLines(l.wrap(v.value, bodyText, l.column-8), point{x, l.top + 8}, bodyText, atMiddle)
		bottom = max(bottom, l.writeLines(l.wrap(v.gloss, quietText, l.column), point{x, y}, quietText, atMiddle))
	}
	l.top = l.writeLines(l.wrap(l.xTitle, bodyText, l.right-plotLeft), point{(plotLeft + l.right) / 2, bottom + 8}, bodyText, atMiddle)
	if slices.ContainsFunc(l.series, hasTally) || l.confirmed != nil && slices.Max(l.confirmed.seeds[:]) < len(l.confirmed.Runs) {
		l.top = l.writeLines([]string{"In the bands, a marker alone stands for every seed, and k/n for k of n seeds."},
			point{(plotLeft + l.right) / 2, l.top + 4}, quietText, atMiddle)
	}
}

func hasTally(s series) bool {
	return slices.ContainsFunc(s.cells, func(c cell) bool { return slices.Max(c.seeds[:]) < c.outOf(notRun) })
}
