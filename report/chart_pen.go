package report

import (
	"math"

	"github.com/wcharczuk/go-chart/v2/drawing"
)

// pen is the look of the series with that index. Marker and dashes tell series
// apart without colour. The three cycles have coprime lengths, so a whole look
// repeats only after 420 series.
type pen int

var (
	// Okabe and Ito's palette, which survives colour blindness, less its pale yellow.
	// Black must not meet the hollow circle, or it would pass for the ring.
	penColours = []string{"0072b2", "d55e00", "009e73", "cc79a7", "e69f00", "000000", "56b4e9"}
	penDashes  = [][]float64{nil, {8, 4}, {2, 3}, {10, 3, 2, 3}, {4, 6}}
	// Each outline is used filled, then hollow.
	penMarkers = [][]point{
		polygon(20, 0, 4.5), polygon(4, 0.5, 5.7), polygon(3, 0, 6.2),
		polygon(4, 0, 5.7), polygon(3, 0.5, 6.2), star(7, 3),
	}
)

const markerWidth = 12

// polygon has a corner at the top, unless turned by a part of one side.
func polygon(sides int, turn, radius float64) (corners []point) {
	for i := range sides {
		sin, cos := math.Sincos(2 * math.Pi * (float64(i) + turn) / float64(sides))
		corners = append(corners, point{radius * sin, -radius * cos})
	}
	return corners
}

func star(outer, inner float64) (corners []point) {
	notches := polygon(5, 0.5, inner)
	for i, tip := range polygon(5, 0, outer) {
		corners = append(corners, tip, notches[i])
	}
	return corners
}

func (p pen) colour() drawing.Color { return drawing.ColorFromHex(penColours[int(p)%len(penColours)]) }

func (p pen) line(c *canvas, from, to point) {
	c.line(p.colour(), 2, penDashes[int(p)%len(penDashes)], from, to)
}

func (p pen) mark(c *canvas, at point) {
	marker := shape{stroke: p.colour(), fill: p.colour(), width: 1.5}
	if int(p)/len(penMarkers)%2 == 1 {
		marker.fill = drawing.ColorWhite
	}
	for _, corner := range penMarkers[int(p)%len(penMarkers)] {
		marker.points = append(marker.points, point{at.x + corner.x, at.y + corner.y})
	}
	c.shapes = append(c.shapes, marker)
}

const ringRadius = 9

// ring is the mark of the real controllers. It is open and wider than any
// pen's marker, so that both show when the engines agree.
func ring(c *canvas, at point) {
	var outline []point
	for _, corner := range polygon(24, 0, ringRadius) {
		outline = append(outline, point{at.x + corner.x, at.y + corner.y})
	}
	c.line(drawing.ColorBlack, 1.5, nil, append(outline, outline[:2]...)...)
}
