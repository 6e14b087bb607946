package chart

import (
	_ "embed"
	"fmt"
	"html/template"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/report/internal/words"
)

// The room that a web page has on a phone: for the plot, left of it, and for letters in a row under it.
const (
	phoneWidth   = 280
	phoneGutter  = 72
	phoneLetters = 40
)

var (
	//go:embed inline.tmpl
	inlineSource string

	inlineTemplate = template.Must(template.New("figure").Funcs(template.FuncMap{
		"text":    words.Printable,
		"px":      func(v float64) string { return coordinate(v, 10) },
		"percent": func(share float64) string { return coordinate(100*share, 100) + "%" },
		"path":    pathOf,
		"swatch":  Series.swatch,
	}).Parse(inlineSource))
)

// Inline draws the figure for a web page, with a tip wherever it has one. The page's style sheet
// gives the classes of inline.tmpl their look, and its SVG patterns are those that a Look may name.
func (f Figure) Inline() (template.HTML, error) {
	plot := layOut(f, phoneWidth, phoneGutter)
	labels, key := phoneLabels(f.X)
	if f.Y.Logarithmic {
		f.Notes = append(slices.Clone(f.Notes), "The vertical axis is logarithmic.")
	}
	var out strings.Builder
	err := inlineTemplate.Execute(&out, struct {
		Figure
		Plot    *scene
		XLabels []xLabel
		XKey    []string
		Legend  []Series
	}{f, plot, labels, key, f.legend()})
	return template.HTML(out.String()), err
}

// coordinate rounds to one of so many parts of a unit, which keeps a page small. Adding 0 turns -0 into 0.
func coordinate(v, parts float64) string { return words.Number(math.Round(v*parts)/parts + 0) }

// pathOf writes a shape as SVG path data, with X scaled. Level and upright steps are short, as most steps are.
func pathOf(s shape, scale float64) string {
	var d strings.Builder
	var lastX, lastY string
	for i, p := range s.Points {
		x, y := coordinate(scale*p.X, max(10, scale)), coordinate(p.Y, 10)
		switch {
		case i == 0:
			d.WriteString("M" + x + " " + y)
		case y == lastY:
			d.WriteString("H" + x)
		case x == lastX:
			d.WriteString("V" + y)
		default:
			d.WriteString("L" + x + " " + y)
		}
		lastX, lastY = x, y
	}
	return d.String() + lo.Ternary(s.Closed, "Z", "")
}

// xLabel is a tick of X, at a share of the width.
type xLabel struct {
	Tick
	Lower    bool // it is in a second row
	WideOnly bool // a phone leaves it out
}

// phoneLabels sets categories in one row or two. Where even two would overlap, sizes keep every few labels,
// and names give way to numbers that the key explains. Of many other ticks, a phone shows every second.
func phoneLabels(axis Axis) (labels []xLabel, key []string) {
	// Labels are centred, so two in a row need the mean of their lengths between them.
	n, longest, apart := len(axis.Ticks), 0, 0
	length := func(i int) int { return utf8.RuneCountInString(words.Printable(axis.Ticks[max(i, 0)].Label)) }
	for i := range n {
		longest, apart = max(longest, length(i)), max(apart, (length(i)+max(length(i-1), length(i-2))+1)/2)
	}
	numbered := axis.Categorical && (axis.Named || longest > 8) && (longest+1)*max(n, 3) > 2*phoneLetters
	if numbered {
		apart = len(fmt.Sprint("#", n))
	}
	rows := ((apart+1)*n + phoneLetters - 1) / phoneLetters
	every := (rows + 1) / 2
	for i, tick := range axis.Ticks {
		l := xLabel{Tick: Tick{At: axis.share(tick.At), Label: tick.Label}}
		if numbered {
			l.Label = fmt.Sprint("#", i+1)
			key = append(key, words.Joined(" ", l.Label, tick.Label, tick.Gloss))
		}
		switch {
		case !axis.Categorical:
			l.WideOnly = n > 6 && i%2 == 1
		case i%every != 0:
			continue
		case rows > 1:
			l.Lower = i/every%2 == 1
		case n <= 5:
			l.Gloss = tick.Gloss
		}
		labels = append(labels, l)
	}
	return labels, key
}
