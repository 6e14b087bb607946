package chart

import (
	"strings"
	"sync"

	"github.com/golang/freetype/truetype"
	"github.com/samber/lo"
	gochart "github.com/wcharczuk/go-chart/v2"

	"github.com/driftsim/driftsim/report/internal/words"
)

// textStyle is a size in pixels and a colour. Its class names it in CSS.
type textStyle struct {
	Class  string
	size   float64
	colour string
}

var (
	titleText   = textStyle{"title", 20, "#1a1a1a"}
	bodyText    = textStyle{"body", 13, "#1a1a1a"}
	quietText   = textStyle{"quiet", 12, grey}
	flagText    = textStyle{"flag", 12, "#1a1a1a"}
	cautionText = textStyle{"caution", 13, "#a33c00"}
)

// anchor says which part of a label lies at its point, in the words of SVG.
type anchor string

const (
	atStart  anchor = "start"
	atMiddle anchor = "middle"
	atEnd    anchor = "end"
)

type label struct {
	Text   string
	At     Point // in pixels from its glyph; Y is the middle of the line
	Style  textStyle
	Anchor anchor
	upward bool
}

// font is built into go-chart, so it cannot fail to load.
var font = sync.OnceValue(func() *truetype.Font { return lo.Must(gochart.GetDefaultFont()) })

func (s textStyle) lineHeight() float64 { return s.size * 1.35 }

func (s textStyle) advance(text string) (width float64) {
	const em = 1000
	for _, r := range words.Printable(text) {
		width += float64(font().HMetric(em, font().Index(r)).AdvanceWidth)
	}
	return width / em * s.size
}

// room is the width to allow for text. An SVG viewer may draw it in a wider font.
func (s textStyle) room(text string) float64 { return 1.15 * s.advance(text) }

// wrap breaks users' text into printable lines, at spaces or else a path's stops. It cuts
// nothing off, since long names often differ only at their ends.
func (s textStyle) wrap(text string, width float64) (lines []string) {
	line := ""
	for _, r := range words.Printable(text) {
		if line != "" && r != ' ' && s.room(line+string(r)) > width {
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

// paragraph writes text downwards from top, and returns the y below its last line.
func (s textStyle) paragraph(text string, top Point, width float64, anchor anchor) (lines []label, bottom float64) {
	for _, line := range s.wrap(text, width) {
		lines = append(lines, label{Text: line, At: Point{top.X, top.Y + s.lineHeight()/2}, Style: s, Anchor: anchor})
		top.Y += s.lineHeight()
	}
	return lines, top.Y
}
