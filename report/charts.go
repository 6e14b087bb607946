package report

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/figures"
	"github.com/driftsim/driftsim/sim/result"
)

// Chart is one picture in two formats.
type Chart struct {
	Name     string // a file name without its extension
	SVG, PNG []byte
}

// Charts draws the median of each measure that a sweep charts against an axis, as
// "MEASURE-vs-AXIS", with a line for each value of the other settings. A sweep of
// a rollout always has "rollout-vs-budget" and "rollout-vs-interval". Runs that
// have no value or did not finish are marked in bands above the plot. A ring marks
// the real controllers' median for the cell that they ran as well.
func Charts(sweep *result.Sweep) ([]Chart, error) {
	var charts []Chart
	for _, of := range figures.Asked(sweep) {
		figure := figures.Lines(sweep, of)
		svg, svgErr := figure.SVG()
		png, pngErr := figure.PNG()
		if err := cmp.Or(svgErr, pngErr); err != nil {
			return nil, err
		}
		charts = append(charts, Chart{fileName(of, charts), svg, png})
	}
	return charts, nil
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9]+`)

// fileName is safe on any system, and differs from those before it by more than case.
func fileName(of result.Chart, before []Chart) string {
	safe := func(text string) string {
		text = unsafeInName.ReplaceAllString(text, "-")
		return cmp.Or(strings.Trim(text[:min(len(text), 100)], "-"), "axis")
	}
	if of.Measure == digest.RolloutTime {
		of.Measure = "rollout"
	}
	stem := safe(of.Measure) + "-vs-" + safe(of.Axis)
	name := stem
	for n := 2; slices.ContainsFunc(before, func(c Chart) bool { return strings.EqualFold(c.Name, name) }); n++ {
		name = fmt.Sprint(stem, "-", n)
	}
	return name
}
