package report

import (
	"bytes"
	"fmt"
	"html"
	"math"
	"strings"

	"github.com/golang/freetype/truetype"
	"github.com/wcharczuk/go-chart/v2"
	"github.com/wcharczuk/go-chart/v2/drawing"
)

// The renderers take whole pixels, so each unit of the layout is drawn as two.
const pixelsPerUnit = 2

type point struct{ x, y float64 }

// shape is a path. With a fill it is closed.
type shape struct {
	points       []point
	stroke, fill drawing.Color
	width        float64
	dashes       []float64
}

type textStyle struct {
	class  string
	size   float64
	colour string
}

func (s textStyle) lineHeight() float64 { return s.size * 1.35 }

var (
	titleText   = textStyle{"title", 20, "1a1a1a"}
	bodyText    = textStyle{"body", 13, "1a1a1a"}
	quietText   = textStyle{"quiet", 12, "555555"}
	cautionText = textStyle{"caution", 13, "a33c00"}
)

// anchor says which part of a label lies at its point, in the words of SVG.
type anchor string

const (
	atStart  anchor = "start"
	atMiddle anchor = "middle"
	atEnd    anchor = "end"
)

type label struct {
	text   string
	at     point // y is the middle of the line
	style  textStyle
	anchor anchor
	upward bool
}

// canvas collects a drawing, so that its size can follow from what is in it
// and both formats show the same thing. Labels lie over shapes.
type canvas struct {
	size   point
	shapes []shape
	labels []label
	font   *truetype.Font
}

func newCanvas() (*canvas, error) {
	font, err := chart.GetDefaultFont()
	return &canvas{font: font}, err
}

func (c *canvas) line(colour drawing.Color, width float64, dashes []float64, points ...point) {
	c.shapes = append(c.shapes, shape{points: points, stroke: colour, width: width, dashes: dashes})
}

func box(colour drawing.Color, from, to point) shape {
	return shape{points: []point{from, {to.x, from.y}, to, {from.x, to.y}}, fill: colour}
}

func (c *canvas) write(text string, at point, style textStyle, anchor anchor) {
	c.labels = append(c.labels, label{text: text, at: at, style: style, anchor: anchor})
}

// writeLines writes downwards from top and returns the y below the last line.
func (c *canvas) writeLines(lines []string, top point, style textStyle, anchor anchor) float64 {
	for _, line := range lines {
		c.write(line, point{top.x, top.y + style.lineHeight()/2}, style, anchor)
		top.y += style.lineHeight()
	}
	return top.y
}

func (c *canvas) advance(text string, style textStyle) (width float64) {
	const em = 1000
	for _, r := range text {
		width += float64(c.font.HMetric(em, c.font.Index(r)).AdvanceWidth)
	}
	return width / em * style.size
}

// room is the width to allow for text. An SVG viewer may draw it in a wider font.
func (c *canvas) room(text string, style textStyle) float64 { return 1.15 * c.advance(text, style) }

// wrap breaks users' text into printable lines, at spaces or else a path's stops. It cuts
// nothing off, since long names often differ only at their ends.
func (c *canvas) wrap(text string, style textStyle, width float64) (lines []string) {
	line := ""
	for _, r := range Printable(text) {
		if line != "" && r != ' ' && c.room(line+string(r), style) > width {
			full, rest := line, ""
			if space := strings.LastIndexByte(line, ' '); space > 0 {
				full, rest = line[:space], line[space+1:]
			} else if stop := strings.LastIndexAny(line, ".:/-"); stop > 0 {
				full, rest = line[:stop+1], line[stop+1:]
			}
			lines, line = append(lines, full), rest
		}
		line += string(r)
	}
	if line != "" {
		lines = append(lines, line)
	}
	return lines
}

func pixels(units float64) int { return int(math.Round(units * pixelsPerUnit)) }

// svg anchors labels through CSS, so that they stay aligned in whatever font the viewer has.
func (c *canvas) svg() ([]byte, error) {
	css := "text{font-family:Roboto,Helvetica,Arial,sans-serif}.middle{text-anchor:middle}.end{text-anchor:end}"
	for _, s := range []textStyle{titleText, bodyText, quietText, cautionText} {
		css += fmt.Sprintf(".%s{font-size:%dpx;fill:#%s}", s.class, pixels(s.size), s.colour)
	}
	return c.render(chart.SVGWithCSS(css, ""), func(r chart.Renderer, l label) (string, float64) {
		r.SetClassName(l.style.class + " " + string(l.anchor))
		return html.EscapeString(l.text), 0 // go-chart writes text as it comes
	})
}

func (c *canvas) png() ([]byte, error) {
	return c.render(chart.PNG, func(r chart.Renderer, l label) (string, float64) {
		r.SetFont(c.font)
		r.SetFontSize(l.style.size * pixelsPerUnit)
		r.SetFontColor(drawing.ColorFromHex(l.style.colour))
		return l.text, c.advance(l.text, l.style) * map[anchor]float64{atMiddle: 0.5, atEnd: 1}[l.anchor]
	})
}

// styleLabel readies a renderer for a label. It returns the text to draw, and
// how far before the label's point to start.
type styleLabel func(chart.Renderer, label) (text string, lead float64)

func (c *canvas) render(format chart.RendererProvider, style styleLabel) ([]byte, error) {
	r, err := format(pixels(c.size.x), pixels(c.size.y))
	if err != nil {
		return nil, err
	}
	r.SetDPI(64) // at which the raster renderer's font size is in pixels
	box(drawing.ColorWhite, point{}, c.size).trace(r)
	for _, s := range c.shapes {
		s.trace(r)
	}
	for _, l := range c.labels {
		r.ResetStyle()
		text, lead := style(r, l)
		toBaseline := 0.35 * l.style.size
		if l.upward {
			r.SetTextRotation(-math.Pi / 2)
			r.Text(text, pixels(l.at.x+toBaseline), pixels(l.at.y+lead))
			r.ClearTextRotation()
		} else {
			r.Text(text, pixels(l.at.x-lead), pixels(l.at.y+toBaseline))
		}
	}
	var out bytes.Buffer
	err = r.Save(&out)
	return out.Bytes(), err
}

func (s shape) trace(r chart.Renderer) {
	r.ResetStyle()
	r.SetStrokeColor(s.stroke)
	r.SetFillColor(s.fill)
	r.SetStrokeWidth(float64(pixels(s.width)))
	var dashes []float64
	for _, d := range s.dashes {
		dashes = append(dashes, d*pixelsPerUnit)
	}
	r.SetStrokeDashArray(dashes)
	r.MoveTo(pixels(s.points[0].x), pixels(s.points[0].y))
	for _, p := range s.points[1:] {
		r.LineTo(pixels(p.x), pixels(p.y))
	}
	if s.fill.IsZero() {
		r.Stroke()
		return
	}
	r.Close()
	r.FillStroke()
}
