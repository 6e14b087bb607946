package figures

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/chart"
	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// trade is a cell's place between speed and safety.
type trade struct {
	digest.Cell
	seconds, share float64
}

// tradesOf has the quickest first, and counts the cells that have no place.
func tradesOf(sweep *result.Sweep) (trades []trade, left int) {
	for _, c := range digest.CellsOf(sweep) {
		if share, known := availability(sweep, c); known && c.Rollout.P95 != nil {
			trades = append(trades, trade{c, *c.Rollout.P95, share})
		} else if len(c.Runs) > 0 {
			left++
		}
	}
	slices.SortStableFunc(trades,
		func(a, b trade) int { return cmp.Or(cmp.Compare(a.seconds, b.seconds), cmp.Compare(b.share, a.share)) })
	return trades, left
}

func (t trade) point() chart.Point { return chart.Point{X: t.seconds, Y: t.share} }

func (t trade) figures(sweep *result.Sweep) string {
	place := fmt.Sprintf("%s: p95 %s, %s warm", t.Label(sweep), units.Rounded(t.seconds), result.Percent(t.share))
	return words.Joined("; ", place, judgement(sweep, t.Cell), fewerSeeds(sweep, t.Cell))
}

var (
	goalLook   = chart.Look{Pen: 2}
	frontLook  = chart.Look{Pen: 1, Symbol: chart.Marker}
	todayLook  = chart.Look{Pen: 5, Symbol: chart.Marker}
	beatenLook = chart.Look{Pen: 6, Symbol: chart.Marker}
)

// mostNumbered keeps the numbers apart and their list short.
const mostNumbered = 10

// tradeFigure needs at least one trade. left is how many cells have none.
func tradeFigure(sweep *result.Sweep, trades []trade, left int) chart.Figure {
	f := chart.Figure{
		Title: "Rollout time against availability", Height: 280, Series: tradeSeries(sweep, trades),
		Notes: []string{"Up and to the left is better.", availabilityIs(sweep)},
	}
	if slices.ContainsFunc(trades, func(t trade) bool { return fewerSeeds(sweep, t.Cell) != "" }) {
		f.Notes = append(f.Notes, "A setting that was run on fewer seeds may look better than it is.")
	}
	if left > 0 {
		f.Notes = append(f.Notes, fmt.Sprintf("Not shown, for want of a p95: %s.", words.Count(left, "setting")))
	}
	var seconds, shares []float64
	for _, t := range trades {
		seconds, shares = append(seconds, t.seconds), append(shares, t.share)
	}
	// Goals that differ by workload have no one line, and today's share is then not the lowest.
	if goals := lo.UniqValues(goalsOf(sweep)); len(goals) == 1 {
		goal := goals[0]
		shares = append(shares, goal)
		across := [][]chart.Point{{{X: 0, Y: goal}, {X: math.Inf(1), Y: goal}}}
		line := chart.Series{Label: "the goal, " + result.Percent(goal), Look: goalLook, Lines: across}
		f.Series = slices.Insert(f.Series, 0, line)
		if today := sweep.Tuning.Today; today.RolloutSeconds != nil {
			at := chart.Point{X: *today.RolloutSeconds, Y: today.WarmShare}
			seconds, shares = append(seconds, at.X), append(shares, at.Y)
			label := fmt.Sprintf("today's settings: p95 %s, %s warm", units.Rounded(at.X), result.Percent(at.Y))
			f.Series = append(f.Series, chart.Series{Label: label, Look: todayLook,
				Marks: []chart.Mark{{Point: at, Flag: "today", Tip: label}}})
		}
	}
	f.X, f.Y = chart.TimeAxis(seconds...), chart.RangeAxis(result.Share, slices.Min(shares), 1, 5, false)
	f.X.Title = "Rollout time, p95" + lo.Ternary(f.X.Logarithmic, " (logarithmic)", "")
	return f
}

// tradeSeries joins the settings that no other beats on both counts, and numbers the safest of them.
func tradeSeries(sweep *result.Sweep, trades []trade) []chart.Series {
	var chosen, numbered []chart.Series
	var front []trade
	beaten := chart.Series{Look: beatenLook}
	for _, t := range trades {
		m := chart.Mark{Point: t.point(), Tip: tip(sweep, t.Cell)}
		if len(front) == 0 || t.share > front[len(front)-1].share {
			front = append(front, t)
		} else {
			beaten.Marks = append(beaten.Marks, m)
		}
		if digest.IsRecommended(sweep, t.Cell) {
			m.Flag = "recommended"
			chosen = []chart.Series{{Label: t.figures(sweep), Look: chosenLook, Marks: []chart.Mark{m}}}
		}
	}
	stairs := chart.Series{Look: frontLook, Lines: make([][]chart.Point, 1)}
	for i, t := range front {
		stairs.Lines[0] = append(stairs.Lines[0], chart.Point{X: t.seconds, Y: front[max(0, i-1)].share}, t.point())
		m := chart.Mark{Point: t.point(), Tip: tip(sweep, t.Cell)}
		if len(front)-i > mostNumbered || digest.IsRecommended(sweep, t.Cell) {
			stairs.Marks = append(stairs.Marks, m)
			continue
		}
		m.Number = strconv.Itoa(len(numbered) + 1)
		numbered = append(numbered,
			chart.Series{Label: m.Number + ". " + t.figures(sweep), Look: frontLook, Marks: []chart.Mark{m}})
	}
	series := slices.Concat([]chart.Series{beaten, stairs}, chosen, numbered)
	if len(beaten.Marks) > 0 { // they are drawn first, under the others, but explained last
		const label = "no faster and no safer than a setting on the dashed line"
		series = append(series, chart.Series{Label: label, Look: beatenLook})
	}
	return series
}
