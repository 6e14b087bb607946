package figures

import (
	"cmp"
	"fmt"
	"math"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/html"
	"github.com/driftsim/driftsim/sim/result"
)

var heatNotes = map[result.Verdict]string{
	result.Meets: "✓ meets", result.Misses: "✗ misses", result.Slower: "dropped",
	result.Dearer: "dropped",
}

// heatMap has a column for each interval, and a row for each value of the other settings.
func heatMap(sweep *result.Sweep) html.HeatMap {
	g := newGrid(sweep, digest.IntervalAxis)
	h := html.HeatMap{
		Title: "The grid" + g.scope, RowTitle: g.rowTitle, ColumnTitle: axisTitles[digest.IntervalAxis],
		Caption: "Each cell has the median rollout time, darker for longer, and under it the availability. " +
			availabilityIs(sweep),
		Columns: lo.Map(g.columns, func(v category, _ int) string { return v.String() }),
	}
	if sweep.Tuning != nil {
		h.Caption += " Those that miss the goal, or were dropped as slower, may have had few seeds."
	}
	low, high := math.Inf(1), 1.0
	for _, c := range digest.Timed(digest.CellsOf(sweep)) {
		low, high = min(low, max(*c.Rollout.P50, 1)), max(high, *c.Rollout.P50)
	}
	for _, r := range g.rows {
		cells := lo.Map(r.cells, func(c digest.Cell, _ int) html.HeatCell { return heatCell(sweep, c, low, high) })
		h.Rows = append(h.Rows, html.HeatRow{Label: cmp.Or(r.label, "as configured"), Cells: cells})
	}
	return h
}

// heatCell shades a cell by where its time lies between the lowest and the highest.
func heatCell(sweep *result.Sweep, c digest.Cell, low, high float64) html.HeatCell {
	if len(c.Runs) == 0 {
		return html.HeatCell{Note: digest.NotRun.String()}
	}
	shown := html.HeatCell{Value: c.Median(), Note: fewerSeeds(sweep, c), Tip: tip(sweep, c),
		Chosen: digest.IsRecommended(sweep, c)}
	if median := c.Rollout.P50; median != nil {
		// Times within a factor of two do not earn the whole range of shades.
		depth := math.Log(max(*median, 1)/low) / math.Log(max(high/low, 2))
		shown.Shade = 1 + int(math.Round(depth*(html.HeatShades-1)))
	}
	if share, known := availability(sweep, c); known {
		shown.Warm = result.Percent(share)
	}
	switch {
	case shown.Chosen:
		shown.Note = "recommended"
	case c.Standing != nil:
		shown.Note = cmp.Or(heatNotes[c.Standing.Verdict], "✗ "+judgement(sweep, c))
	case c.Rollout.P50 != nil && c.Fates[digest.Finished] < len(c.Runs):
		shown.Note = fmt.Sprintf("%d/%d finished", c.Fates[digest.Finished], len(c.Runs))
	}
	return shown
}
