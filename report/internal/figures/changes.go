package figures

import (
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/report/internal/chart"
	"github.com/driftsim/driftsim/report/internal/html"
	"github.com/driftsim/driftsim/report/internal/narrative"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// mostChangeCharts keeps a page small however many workloads change.
const mostChangeCharts = 6

// Changes draws the gravest changes of a comparison seed by seed, and tabulates all that moved.
func Changes(c *result.Comparison) []html.Part {
	changes := narrative.Moved(c)
	if len(changes) == 0 {
		return nil
	}
	drawable := lo.Filter(changes, func(change result.Change, _ int) bool { return len(change.BaseValues) > 0 })
	drawn := lo.Map(lo.Slice(drawable, 0, mostChangeCharts), bySeed)
	note := page.Prose{Text: narrative.ChangeNote(c, len(changes))}
	return []html.Part{html.Figures(drawn), html.Blocks{narrative.ChangeTable(changes), note}}
}

// bySeed sets each run of the new side beside the base's on the same seed.
func bySeed(change result.Change, _ int) chart.Figure {
	unit := result.ComparedMeasure(change.Measure).Unit
	ticks := lo.Times(len(change.BaseValues), func(i int) chart.Tick { return chart.Tick{Label: fmt.Sprint(i + 1)} })
	f := chart.Figure{
		Title: narrative.ChangeTitle(change), Height: 150,
		Notes: []string{fmt.Sprintf("%s: %s.", narrative.ChangeSentence(change), change.Finding)},
		X:     chart.Categories("Pair of runs on one seed", ticks),
		Y:     chart.ValueAxis(unit, slices.Concat(change.BaseValues, change.NewValues)...),
	}
	for pen, values := range [][]float64{change.BaseValues, change.NewValues} {
		side := chart.Series{Label: []string{"base", "new"}[pen], Look: chart.Look{Pen: chart.Pen(pen), Symbol: chart.Marker}}
		for i, value := range values {
			tip := fmt.Sprintf("%s, pair %d: %s", side.Label, i+1, words.Amount(unit, value))
			side.Marks = append(side.Marks, chart.Mark{Point: chart.Point{X: float64(i), Y: value}, Tip: tip})
		}
		f.Series = append(f.Series, side)
	}
	return f
}
