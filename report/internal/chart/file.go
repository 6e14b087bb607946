package chart

import (
	"bytes"
	"fmt"
	"html"
	"math"

	"github.com/samber/lo"
	gochart "github.com/wcharczuk/go-chart/v2"
	"github.com/wcharczuk/go-chart/v2/drawing"

	"github.com/driftsim/driftsim/report/internal/words"
)

const (
	margin      = 20
	plotLeft    = 110
	plotWidth   = 660 // unless the categories need more
	legendWidth = 260 // the most for a line of text

	// The renderers take whole pixels, so each unit of the layout is drawn as two.
	pixelsPerUnit = 2
)

// sheet is a figure with its title, axes and legend, all in pixels, so that both kinds of file show the same thing.
type sheet struct {
	size   Point
	shapes []shape
	labels []label
}

func newSheet(f Figure) *sheet {
	column := plotWidth / float64(len(f.X.Ticks))
	if f.X.Categorical { // each needs room for its label, and for the series that stand side by side in it
		column = max(column, 64, min(15*float64(len(f.legend())), 240))
		for _, tick := range f.X.Ticks {
			column = max(column, min(bodyText.room(tick.Label)+12, 130))
		}
	}
	width, legend := column*float64(len(f.X.Ticks)), bodyText.room(f.LegendTitle)-swatchWidth
	for _, series := range f.Series {
		legend = max(legend, bodyText.room(series.Label))
	}
	s := &sheet{size: Point{X: plotLeft + width + 2*margin + swatchWidth + 8 + min(legend, legendWidth)}}

	top := s.heading(f) + margin
	plot := layOut(f, width, plotLeft-8)
	s.plot(plot, Point{plotLeft, top}, width)
	bottom := top + plot.Height
	if f.Y.Title != "" {
		title := f.Y.Title + lo.Ternary(f.Y.Logarithmic, " (logarithmic scale)", "")
		s.labels = append(s.labels, label{title, Point{margin + 10, bottom - f.Height/2}, bodyText, atMiddle, true})
	}
	foot := bottom
	for _, tick := range f.X.Ticks {
		x := plotLeft + width*f.X.share(tick.At)
		y := s.write(bodyText, tick.Label, Point{x, bottom + 8}, column-8, atMiddle)
		foot = max(foot, s.write(quietText, tick.Gloss, Point{x, y}, column, atMiddle))
	}
	foot = s.write(bodyText, f.X.Title, Point{plotLeft + width/2, foot + 8}, width, atMiddle)
	s.size.Y = max(foot, s.legend(f, Point{plotLeft + width + margin, top})) + margin
	return s
}

// write returns the y below the text.
func (s *sheet) write(style textStyle, text string, top Point, width float64, anchor anchor) float64 {
	lines, bottom := style.paragraph(text, top, width, anchor)
	s.labels = append(s.labels, lines...)
	return bottom
}

func (s *sheet) heading(f Figure) (bottom float64) {
	bottom = margin
	paragraphs := func(style textStyle, texts ...string) {
		for _, text := range texts {
			bottom = s.write(style, text, Point{margin, bottom}, s.size.X-2*margin, atStart)
		}
	}
	paragraphs(titleText, f.Title)
	paragraphs(quietText, f.Notes...)
	paragraphs(cautionText, f.Cautions...)
	return bottom
}

// plot gives a scene its place and its width.
func (s *sheet) plot(plot *scene, corner Point, width float64) {
	place := func(p Point, _ int) Point { return Point{corner.X + width*p.X, corner.Y + p.Y} }
	for _, shape := range plot.Lines {
		shape.Points = lo.Map(shape.Points, place)
		s.shapes = append(s.shapes, shape)
	}
	for _, b := range plot.Boxes {
		s.shapes = append(s.shapes, b.rectangle(place(b.At, 0), place(Point{b.At.X + b.Size.X, b.At.Y + b.Size.Y}, 0)))
	}
	for _, g := range plot.Glyphs {
		at := place(g.At, 0)
		s.shapes = append(s.shapes, moved(g.Shapes, at)...)
		for _, l := range g.Labels {
			l.At = Point{at.X + l.At.X, at.Y + l.At.Y}
			s.labels = append(s.labels, l)
		}
	}
}

func (s *sheet) legend(f Figure, top Point) (bottom float64) {
	bottom = s.write(bodyText, f.LegendTitle, top, swatchWidth+legendWidth, atStart)
	for _, series := range f.legend() {
		bottom += lo.Ternary(series.Symbol > Marker, 14.0, 5.0)
		s.shapes = append(s.shapes,
			moved(series.swatch(), Point{top.X + swatchWidth/2, bottom + bodyText.lineHeight()/2})...)
		bottom = s.write(bodyText, series.Label, Point{top.X + swatchWidth + 8, bottom}, legendWidth, atStart)
	}
	return bottom
}

func (f Figure) legend() []Series {
	return lo.Filter(f.Series, func(s Series, _ int) bool { return s.Label != "" })
}

func pixels(units float64) int { return int(math.Round(units * pixelsPerUnit)) }

// SVG draws the figure as a file. It anchors labels through CSS, so that they stay aligned in the viewer's font.
func (f Figure) SVG() ([]byte, error) {
	css := "text{font-family:Roboto,Helvetica,Arial,sans-serif}.middle{text-anchor:middle}.end{text-anchor:end}"
	for _, s := range []textStyle{titleText, bodyText, quietText, flagText, cautionText} {
		css += fmt.Sprintf(".%s{font-size:%dpx;fill:%s}", s.Class, pixels(s.size), s.colour)
	}
	return newSheet(f).render(gochart.SVGWithCSS(css, ""), func(r gochart.Renderer, l label) (string, float64) {
		r.SetClassName(l.Style.Class + " " + string(l.Anchor))
		return html.EscapeString(words.Printable(l.Text)), 0 // go-chart writes text as it comes
	})
}

// PNG draws the same picture as SVG.
func (f Figure) PNG() ([]byte, error) {
	return newSheet(f).render(gochart.PNG, func(r gochart.Renderer, l label) (string, float64) {
		r.SetFont(font())
		r.SetFontSize(l.Style.size * pixelsPerUnit)
		r.SetFontColor(colourOf(l.Style.colour))
		return words.Printable(l.Text), l.Style.advance(l.Text) * map[anchor]float64{atMiddle: 0.5, atEnd: 1}[l.Anchor]
	})
}

// styleLabel readies a renderer for a label. It returns the text to draw, and
// how far before the label's point to start.
type styleLabel func(gochart.Renderer, label) (text string, lead float64)

func (s *sheet) render(format gochart.RendererProvider, style styleLabel) ([]byte, error) {
	r, err := format(pixels(s.size.X), pixels(s.size.Y))
	if err != nil {
		return nil, err
	}
	r.SetDPI(64) // at which the raster renderer's font size is in pixels
	Look{Fill: white}.rectangle(Point{}, s.size).trace(r)
	for _, shape := range s.shapes {
		shape.trace(r)
	}
	for _, l := range s.labels {
		r.ResetStyle()
		text, lead := style(r, l)
		toBaseline := 0.35 * l.Style.size
		if l.upward {
			r.SetTextRotation(-math.Pi / 2)
			r.Text(text, pixels(l.At.X+toBaseline), pixels(l.At.Y+lead))
			r.ClearTextRotation()
		} else {
			r.Text(text, pixels(l.At.X-lead), pixels(l.At.Y+toBaseline))
		}
	}
	var out bytes.Buffer
	err = r.Save(&out)
	return out.Bytes(), err
}

func colourOf(hex string) drawing.Color {
	if hex == "" {
		return drawing.Color{}
	}
	return drawing.ColorFromHex(hex[1:])
}

func (s shape) trace(r gochart.Renderer) {
	r.ResetStyle()
	r.SetStrokeColor(colourOf(s.Stroke))
	r.SetFillColor(colourOf(s.Fill))
	r.SetStrokeWidth(float64(pixels(s.Width)))
	r.SetStrokeDashArray(lo.Map(s.Dashes, func(d float64, _ int) float64 { return d * pixelsPerUnit }))
	r.MoveTo(pixels(s.Points[0].X), pixels(s.Points[0].Y))
	for _, p := range s.Points[1:] {
		r.LineTo(pixels(p.X), pixels(p.Y))
	}
	if s.Closed {
		r.Close()
	}
	if s.Fill == "" {
		r.Stroke()
	} else {
		r.FillStroke()
	}
}
