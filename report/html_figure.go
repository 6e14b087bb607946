package report

import (
	"math"
	"strings"
)

// figure is a chart that fits any width. Places are shares of the plot, from its
// top left, and only paths stretch, so text and markers keep their size on a phone.
type figure struct {
	Title, Caption string
	Height         int // of the plot, in pixels
	XTitle         string
	XKey           []string // explains labels of X that stand for long names
	X, Y           []tick
	Script         []tick // scripted events, with their words as the gloss
	Boxes          []region
	Paths          []path
	Marks          []mark
	LegendTitle    string
	Legend         []key
}

type tick struct {
	At           float64
	Label, Gloss string
	Class        string
}

type region struct {
	X, Y, Width, Height float64
	Class, Tip          string
}

type path struct{ D, Colour, Dashes, Class string }

type mark struct {
	X, Y                 float64
	Points, Stroke, Fill string
	Class                string // of a ring around it
	Label, Tip           string
	Flag, Side           string // a word over it, and which end of the word is at the mark
}

// key is an entry of a legend. It shows whichever samples it has.
type key struct {
	Text, Box string
	Path      *path
	Mark      *mark
}

func coordinate(v float64) string { return number(math.Round(v*100)/100 + 0) }

// through joins places with straight lines, on the 100 by 100 grid of paths.
func through(places ...point) string {
	var d strings.Builder
	for i, p := range places {
		d.WriteString([]string{"M", "L"}[min(i, 1)] + coordinate(100*p.x) + " " + coordinate(100*p.y))
	}
	return d.String()
}

func (p pen) hex() string { return "#" + penColours[int(p)%len(penColours)] }

func (p pen) path(d string) path {
	var dashes []string
	for _, dash := range penDashes[int(p)%len(penDashes)] {
		dashes = append(dashes, number(dash))
	}
	return path{D: d, Colour: p.hex(), Dashes: strings.Join(dashes, " ")}
}

func (p pen) marker(at point, tip string) mark {
	var corners []string
	for _, corner := range penMarkers[int(p)%len(penMarkers)] {
		corners = append(corners, coordinate(corner.x)+","+coordinate(corner.y))
	}
	m := mark{X: at.x, Y: at.y, Points: strings.Join(corners, " "), Stroke: p.hex(), Fill: p.hex(), Tip: tip}
	if int(p)/len(penMarkers)%2 == 1 {
		m.Fill = "#fff"
	}
	return m
}

// flagged puts the word up and to the left, where there are fewest marks, if the plot has room.
func (m mark) flagged(word string) mark {
	if m.Flag, m.Side = word, "end"; m.X < 0.3 {
		m.Side = "start"
	}
	return m
}

// thinned leaves every other label to wide screens, if a phone has no room for all.
func thinned(ticks []tick) []tick {
	for i := 1; i < len(ticks) && len(ticks) > 6; i += 2 {
		ticks[i].Class = "wide"
	}
	return ticks
}

// countAxis spans values in a few round steps of at least the given size.
func countAxis(low, high, finest float64, label func(float64) string) (ticks []tick, y func(float64) float64) {
	step := finest
	for i := 0; (high-low)/step > 5; i++ {
		step *= []float64{2, 2.5, 2}[i%3]
	}
	first := math.Max(0, math.Ceil(low/step-1e-9)-1)
	last := math.Max(first+1, math.Ceil(high/step-1e-9))
	y = func(v float64) float64 { return (last - v/step) / (last - first) }
	for n := first; n <= last; n++ {
		ticks = append(ticks, tick{At: y(n * step), Label: label(n * step)})
	}
	return ticks, y
}
