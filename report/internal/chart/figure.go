// Package chart draws figures. A Figure is plain data. One layout (layout.go) places it as a scene of shapes, which
// is written as SVG and PNG files (file.go) or as SVG that fits any width of a web page (inline.go).
package chart

// Figure is a chart as plain data. Places are in the units of its axes, and texts are as users gave them.
type Figure struct {
	Title           string
	Notes, Cautions []string // under the title
	Height          float64  // of the plot, in pixels
	X, Y            Axis
	Series          []Series
	LegendTitle     string
	Bands           []Band  // above the plot
	Events          []Event // upright lines
	Hovers          []Span  // stretches of X that have a tip
}

// Point is a place.
type Point struct{ X, Y float64 }

// Series is all that is drawn in one look. It has an entry in the legend if it has a label.
type Series struct {
	Label string
	Look
	Lines [][]Point
	Bars  []Bar
	Marks []Mark
	Spans []Span
	Areas [][]Point // outlines that are filled, under the lines of later series
}

// Mark is a series' symbol at a point.
type Mark struct {
	Point
	Number, Flag string // written beside it, and in bold over it
	Beside       string // written small, level with it
	Tip          string
}

// Bar spans values at one X. If High is infinite, it ends in an arrow at the top of the plot.
type Bar struct{ X, Low, High float64 }

// Span is a stretch of X, drawn as a box around Y.
type Span struct {
	From, To, Y float64
	Tip         string
}

// Event is a moment on X.
type Event struct {
	X          float64
	Label, Tip string
}

// Band holds marks that have a category but no value.
type Band struct {
	Label, Colour string
	Marks         []BandMark
}

// BandMark is a series' symbol in a band.
type BandMark struct {
	Look
	Category   int
	Tally, Tip string
}
