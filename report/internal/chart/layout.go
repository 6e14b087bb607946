package chart

import (
	"math"
	"slices"

	"github.com/samber/lo"
)

const (
	black     = "#000000"
	white     = "#ffffff"
	grey      = "#555555"
	lightGrey = "#e2e2e2"
)

// scene is a figure's plot, laid out. It fits any width, since X is a share of the width; Y is in pixels from the
// top. Lines and boxes stretch with the width. Glyphs do not, so text and markers keep their size on a phone.
type scene struct {
	Lines  []shape
	Boxes  []box
	Glyphs []glyph
	Height float64
}

// shape is a line through points, or the polygon that they make.
type shape struct {
	Points                []Point
	Closed                bool
	Stroke, Fill, Pattern string
	Width                 float64
	Dashes                []float64
}

// box is a rectangle. One with no fill only has a tip.
type box struct {
	At, Size Point
	Look
	Tip string
}

// glyph is shapes and labels in pixels around a place.
type glyph struct {
	At     Point
	Shapes []shape
	Labels []label
	Tip    string
}

// layout builds a scene from the top down.
type layout struct {
	scene
	Figure
	top float64 // of the plot, below any bands
}

// layOut places all but the labels of X, for which a file and a web page have different room.
// The plot is at least width pixels wide, with gutter pixels to its left.
func layOut(f Figure, width, gutter float64) *scene {
	l := layout{Figure: f}
	for _, band := range f.Bands {
		l.band(band, width/float64(len(f.X.Ticks)), gutter)
	}
	if len(f.Bands) > 0 {
		l.top += 14
	}
	l.scene.Height = l.top + f.Height
	l.grid()
	for _, s := range f.Series {
		l.series(s)
	}
	for _, hover := range f.Hovers {
		l.span(Look{}, hover, l.top, l.scene.Height)
	}
	l.events()
	return &l.scene
}

func (l *layout) x(v float64) float64 { return max(0, min(1, l.X.share(v))) }

func (l *layout) y(v float64) float64 { return l.top + l.Figure.Height*(1-l.Y.share(v)) }

func (l *layout) place(p Point, _ int) Point { return Point{l.x(p.X), l.y(p.Y)} }

func hairline(colour string, points ...Point) shape {
	return shape{Points: points, Stroke: colour, Width: 1}
}

func (s *scene) write(at Point, labels ...label) {
	s.Glyphs = append(s.Glyphs, glyph{At: at, Labels: labels})
}

// band sets its marks in rows, within the column of their category.
func (l *layout) band(band Band, column, gutter float64) {
	const rowHeight, padding, symbolWidth = 18, 7, 18
	slot := 0.0
	for _, m := range band.Marks {
		slot = max(slot, symbolWidth+quietText.room(m.Tally+" "))
	}
	name, bottom := quietText.paragraph(band.Label, Point{-8, padding + 1}, gutter-8, atEnd)
	l.write(Point{0, l.top}, name...)
	for category, tick := range l.X.Ticks {
		marks := lo.Filter(band.Marks, func(m BandMark, _ int) bool { return m.Category == category })
		y := float64(padding)
		for row := range slices.Chunk(marks, max(1, int(0.85*column/slot))) {
			for i, m := range row {
				at := Point{slot*(float64(i)-float64(len(row))/2) + symbolWidth/2, y + rowHeight/2}
				g := glyph{At: Point{l.x(tick.At), l.top}, Shapes: moved(m.outline(), at), Tip: m.Tip}
				if m.Tally != "" {
					g.Labels = []label{{Text: m.Tally, At: Point{at.X + symbolWidth/2 + 1, at.Y}, Style: quietText}}
				}
				l.Glyphs = append(l.Glyphs, g)
			}
			y += rowHeight
		}
		bottom = max(bottom, y)
	}
	l.Boxes = append(l.Boxes, box{Point{0, l.top}, Point{1, bottom + padding}, Look{Fill: band.Colour}, band.Label})
	l.top += bottom + padding + 4
}

func moved(shapes []shape, by Point) []shape {
	return lo.Map(shapes, func(s shape, _ int) shape {
		s.Points = lo.Map(s.Points, func(p Point, _ int) Point { return Point{p.X + by.X, p.Y + by.Y} })
		return s
	})
}

func (l *layout) grid() {
	bottom := l.scene.Height
	for _, tick := range l.Y.Ticks {
		y := l.y(tick.At)
		if !l.Y.Categorical {
			l.Lines = append(l.Lines, hairline(lightGrey, Point{0, y}, Point{1, y}))
		}
		l.write(Point{0, y}, label{Text: tick.Label, At: Point{-8, 0}, Style: bodyText, Anchor: atEnd})
	}
	for i, tick := range l.X.Ticks {
		x := l.x(tick.At)
		l.Lines = append(l.Lines, hairline(grey, Point{x, bottom}, Point{x, bottom + 4}))
		if l.X.Categorical {
			if i == 0 || len(l.Series) <= 5 {
				continue
			}
			x = l.x(tick.At - 0.5) // many series stray so far from their tick that categories need fences
		}
		l.Lines = append(l.Lines, hairline(lightGrey, Point{x, l.top}, Point{x, bottom}))
	}
	l.Lines = append(l.Lines, hairline(grey, Point{0, l.top}, Point{0, bottom}, Point{1, bottom}))
}

func (l *layout) series(s Series) {
	for _, span := range s.Spans {
		l.span(s.Look, span, l.y(span.Y-s.Thickness/2), l.y(span.Y+s.Thickness/2))
	}
	for _, area := range s.Areas {
		l.Lines = append(l.Lines, shape{Points: lo.Map(area, l.place), Fill: s.Fill, Closed: true})
	}
	for _, line := range s.Lines {
		if len(line) > 1 {
			l.Lines = append(l.Lines, s.Pen.line(lo.Map(line, l.place)...))
		}
	}
	for _, bar := range s.Bars {
		l.bar(s.Pen.colour(), bar)
	}
	for _, m := range s.Marks {
		g := glyph{At: l.place(m.Point, 0), Shapes: s.outline(), Tip: m.Tip}
		if m.Number != "" {
			g.Labels = append(g.Labels, label{Text: m.Number, At: Point{-9, -12}, Style: bodyText, Anchor: atEnd})
		}
		if m.Beside != "" {
			g.Labels = append(g.Labels, label{Text: m.Beside, At: Point{15, 0}, Style: quietText})
		}
		if m.Flag != "" { // up and to the left, where there are fewest marks, if the plot has room
			side := lo.Ternary(g.At.X < 0.3, atStart, atEnd)
			g.Labels = append(g.Labels, label{Text: m.Flag, At: Point{0, -23}, Style: flagText, Anchor: side})
		}
		l.Glyphs = append(l.Glyphs, g)
	}
}

// span is wide enough to be seen, however brief.
func (l *layout) span(look Look, span Span, top, bottom float64) {
	left := l.x(span.From)
	l.Boxes = append(l.Boxes, box{Point{left, top}, Point{max(l.x(span.To)-left, 0.002), bottom - top}, look, span.Tip})
}

func (l *layout) bar(colour string, bar Bar) {
	const arm = 3.5
	low, high, droop := Point{l.x(bar.X), l.y(bar.Low)}, Point{l.x(bar.X), l.y(bar.High)}, 0.0
	if math.IsInf(bar.High, 1) {
		high.Y, droop = l.top-14, 2*arm
	}
	if low.Y-high.Y < 4 { // the marker would hide it
		return
	}
	l.Lines = append(l.Lines, hairline(colour, low, high))
	l.Glyphs = append(l.Glyphs,
		glyph{At: low, Shapes: []shape{hairline(colour, Point{-arm, 0}, Point{arm, 0})}},
		glyph{At: high, Shapes: []shape{hairline(colour, Point{-arm, droop}, Point{}, Point{arm, droop})}})
}

func (l *layout) events() {
	lastLabel := -1.0
	for _, e := range l.Events {
		line := hairline(black, Point{0, -5}, Point{0, l.Figure.Height})
		line.Dashes = []float64{2, 3}
		g := glyph{At: Point{l.x(e.X), l.top}, Shapes: []shape{line}, Tip: e.Tip}
		if g.At.X-lastLabel > 0.025 { // else the labels would overlap
			g.Labels = []label{{Text: e.Label, At: Point{0, -13}, Style: flagText, Anchor: atMiddle}}
			lastLabel = g.At.X
		}
		l.Glyphs = append(l.Glyphs, g)
	}
}
