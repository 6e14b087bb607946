package report

import (
	"cmp"
	"fmt"
	"math"

	"github.com/driftsim/driftsim/sim/result"
)

// heatMap has a column for each interval, and a row for each value of the other settings.
type heatMap struct {
	Title, Caption, Corner string
	Columns                []string
	Rows                   []heatRow
}

type heatRow struct {
	Label string
	Cells []heatCell
}

type heatCell struct{ Time, Warm, Note, Class, Tip string }

const heatShades = 6

var heatNotes = map[result.Verdict]string{result.Meets: "✓ meets", result.Misses: "✗ misses", result.Slower: "dropped"}

func newHeatMap(sweep *result.Sweep) *heatMap {
	p := linePlot(sweep, result.Chart{Measure: rolloutTime, Axis: intervalAxis})
	h := &heatMap{
		Title: "The grid" + p.scope, Corner: p.legendTitle,
		Caption: "Each cell has the median rollout time, darker for longer, and under it the availability. " + availabilityIs(sweep),
	}
	if sweep.Tuning != nil {
		h.Caption += " Those that miss the goal, or were dropped as slower, may have had few seeds."
	}
	for _, v := range p.categories {
		h.Columns = append(h.Columns, joined(" ", v.value, v.gloss))
	}
	low, high := math.Inf(1), 1.0
	for _, c := range cellsOf(sweep) {
		if median := c.rollout.P50; median != nil {
			low, high = min(low, max(*median, 1)), max(high, *median)
		}
	}
	for _, s := range p.series {
		row := heatRow{Label: s.label}
		for _, c := range s.cells {
			if len(c.Runs) == 0 {
				row.Cells = append(row.Cells, heatCell{Note: fateNames[notRun]})
				continue
			}
			shown := heatCell{Time: c.median(), Class: "none", Tip: c.tip(sweep)}
			if median := c.rollout.P50; median != nil {
				// Times within a factor of two do not earn the whole range of shades.
				depth := math.Log(max(*median, 1)/low) / math.Log(max(high/low, 2))
				shown.Class = fmt.Sprintf("shade%.0f", depth*(heatShades-1))
				if c.seeds[finished] < len(c.Runs) {
					shown.Note = fmt.Sprintf("%d/%d finished", c.seeds[finished], len(c.Runs))
				}
			}
			if share, known := c.availability(sweep); known {
				shown.Warm = result.Percent(share)
			}
			switch {
			case isRecommended(sweep, c):
				shown.Class, shown.Note = shown.Class+" chosen", "recommended"
			case c.Standing != nil:
				shown.Note = cmp.Or(heatNotes[c.Standing.Verdict], "✗ "+c.judgement(sweep))
			default:
				shown.Note = cmp.Or(shown.Note, c.fewerSeeds(sweep))
			}
			row.Cells = append(row.Cells, shown)
		}
		h.Rows = append(h.Rows, row)
	}
	return h
}
