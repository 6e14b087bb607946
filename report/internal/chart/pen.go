package chart

import (
	"math"

	"github.com/samber/lo"
)

// Look is how a series is drawn.
type Look struct {
	Pen    Pen
	Symbol Symbol
	Hollow bool // a Marker is not filled, whatever its pen
	// Fill is the colour of spans, and Thickness their height in units of Y.
	// A web page shows the Pattern of that name instead, if there is one.
	Fill, Pattern string
	Thickness     float64
}

// Symbol is the shape of a series' marks.
type Symbol int

// A Ring and a Diamond are open and wider than a Marker, so that they can stand around one.
const (
	NoSymbol Symbol = iota
	Marker          // the pen's own
	Ring
	Diamond
)

// Pen numbers a colour, dashes and a marker. The last two tell series apart without colour.
// The three cycles have coprime lengths, so a whole pen repeats only after 420 series.
type Pen int

var (
	// Okabe and Ito's palette, which survives colour blindness, less its pale yellow.
	// Black must not meet the hollow circle, or it would pass for the ring.
	penColours = []string{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", black, "#56b4e9"}
	penDashes  = [][]float64{nil, {8, 4}, {2, 3}, {10, 3, 2, 3}, {4, 6}}
	// Each outline is used filled, then hollow.
	penMarkers = [][]Point{
		polygon(12, 0, 4.6), polygon(4, 0.5, 5.7), polygon(3, 0, 6.2),
		polygon(4, 0, 5.7), polygon(3, 0.5, 6.2), star(7, 3),
	}
)

// FilledPen is the nth of the pens whose markers are filled.
func FilledPen(n int) Pen { return Pen(n + n/len(penMarkers)*len(penMarkers)) }

// polygon has a corner at the top, unless turned by a part of one side.
func polygon(sides int, turn, radius float64) (corners []Point) {
	for i := range sides {
		sin, cos := math.Sincos(2 * math.Pi * (float64(i) + turn) / float64(sides))
		corners = append(corners, Point{radius * sin, -radius * cos})
	}
	return corners
}

func star(outer, inner float64) (corners []Point) {
	notches := polygon(5, 0.5, inner)
	for i, tip := range polygon(5, 0, outer) {
		corners = append(corners, tip, notches[i])
	}
	return corners
}

func (p Pen) colour() string { return penColours[int(p)%len(penColours)] }

func (p Pen) line(points ...Point) shape {
	return shape{Points: points, Stroke: p.colour(), Width: 2, Dashes: penDashes[int(p)%len(penDashes)]}
}

// outline is the symbol around the origin.
func (l Look) outline() []shape {
	switch l.Symbol {
	case Ring:
		return []shape{{Points: polygon(24, 0, 9), Closed: true, Stroke: black, Width: 1.5}}
	case Diamond:
		return []shape{{Points: polygon(4, 0, 13), Closed: true, Stroke: black, Width: 2.5}}
	case Marker:
		colour, hollow := l.Pen.colour(), l.Hollow || int(l.Pen)/len(penMarkers)%2 == 1
		corners := penMarkers[int(l.Pen)%len(penMarkers)]
		return []shape{{Points: corners, Closed: true, Stroke: colour, Width: 1.5, Fill: lo.Ternary(hollow, white, colour)}}
	}
	return nil
}

// swatchWidth is the width of a series' sample in the legend.
const swatchWidth = 36

// swatch is that sample, around the origin.
func (s Series) swatch() (shapes []shape) {
	if len(s.Lines) > 0 {
		shapes = append(shapes, s.Pen.line(Point{-swatchWidth / 2, 0}, Point{swatchWidth / 2, 0}))
	}
	if len(s.Spans)+len(s.Areas) > 0 {
		shapes = append(shapes, s.rectangle(Point{-16, -7.5 * s.Thickness}, Point{16, 7.5 * s.Thickness}))
	}
	return append(shapes, s.outline()...)
}

func (l Look) rectangle(from, to Point) shape {
	return shape{Points: []Point{from, {to.X, from.Y}, to, {from.X, to.Y}}, Closed: true, Fill: l.Fill, Pattern: l.Pattern}
}
