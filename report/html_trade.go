package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/driftsim/driftsim/sim/result"
)

// goalsOf has each workload's least warm share. It is empty for a plain sweep.
func goalsOf(sweep *result.Sweep) map[string]float64 {
	if sweep.Tuning == nil {
		return nil
	}
	return sweep.Tuning.Goal.MinAvailable
}

// availability is as availabilityIs says. It is unknown without a workload.
func (c cell) availability(sweep *result.Sweep) (share float64, known bool) {
	byWorkload, goals := map[string][]float64{}, goalsOf(sweep)
	for _, run := range c.Runs {
		for name, w := range run.Workloads {
			if _, counts := goals[name]; counts || len(goals) == 0 {
				byWorkload[name] = append(byWorkload[name], w.MinWarmShare)
			}
		}
	}
	share = 1
	for _, shares := range byWorkload {
		slices.Sort(shares)
		share = min(share, shares[len(shares)/20])
	}
	return share, len(byWorkload) > 0
}

func availabilityIs(sweep *result.Sweep) string {
	which, seeds := "every workload", "95% of the seeds"
	if len(goalsOf(sweep)) > 0 {
		which += " with a goal"
	}
	if sweep.Seeds < 20 {
		seeds = "every seed"
	}
	return fmt.Sprintf("Availability is the share of its pods that %s keeps warm throughout, on %s.", which, seeds)
}

// trade is a cell's place between speed and safety.
type trade struct {
	cell
	seconds, share float64
}

// tradesOf has the quickest first, and counts the cells that have no place.
func tradesOf(sweep *result.Sweep) (trades []trade, left int) {
	for _, c := range cellsOf(sweep) {
		if share, known := c.availability(sweep); known && c.rollout.P95 != nil {
			trades = append(trades, trade{c, *c.rollout.P95, share})
		} else if len(c.Runs) > 0 {
			left++
		}
	}
	slices.SortStableFunc(trades, func(a, b trade) int { return cmp.Or(cmp.Compare(a.seconds, b.seconds), cmp.Compare(b.share, a.share)) })
	return trades, left
}

func (t trade) figures(sweep *result.Sweep) string {
	return joined("; ", fmt.Sprintf("%s: p95 %s, %s warm", t.label(sweep), span(t.seconds), result.Percent(t.share)), t.judgement(sweep), t.fewerSeeds(sweep))
}

const (
	goalPen   = pen(2)
	frontPen  = pen(1)
	todayPen  = pen(5)
	beatenPen = pen(6)
	// mostNumbered keeps the numbers apart and their list short.
	mostNumbered = 10
)

func tradeFigure(sweep *result.Sweep) *figure {
	trades, left := tradesOf(sweep)
	if len(trades) == 0 {
		return nil
	}
	f := &figure{
		Title: "Rollout time against availability", Height: 280, XTitle: "Rollout time, p95",
		Caption: "Up and to the left is better. " + availabilityIs(sweep),
	}
	if slices.ContainsFunc(trades, func(t trade) bool { return t.fewerSeeds(sweep) != "" }) {
		f.Caption += " A setting that was run on fewer seeds may look better than it is."
	}
	if left > 0 {
		f.Caption += fmt.Sprintf(" Not shown, for want of a p95: %s.", count(left, "setting"))
	}
	var seconds, shares []float64
	for _, t := range trades {
		seconds, shares = append(seconds, t.seconds), append(shares, t.share)
	}
	// Goals that differ by workload have no one line, and today's share is then not the lowest.
	goals := slices.Compact(slices.Sorted(maps.Values(goalsOf(sweep))))
	var today *result.Standing
	if len(goals) == 1 {
		shares = append(shares, goals[0])
		if t := sweep.Tuning.Today; t.RolloutSeconds != nil {
			today, seconds, shares = &t, append(seconds, *t.RolloutSeconds), append(shares, t.WarmShare)
		}
	}
	place := f.tradeAxes(seconds, slices.Min(shares))
	if len(goals) == 1 {
		y := place(seconds[0], goals[0]).y
		f.Paths = append(f.Paths, goalPen.path(through(point{0, y}, point{1, y})))
		f.Legend = append(f.Legend, key{Text: "the goal, " + result.Percent(goals[0]), Path: new(goalPen.path(""))})
	}
	f.markTrades(sweep, trades, place)
	if today != nil {
		tip := fmt.Sprintf("today's settings: p95 %s, %s warm", span(*today.RolloutSeconds), result.Percent(today.WarmShare))
		f.Marks = append(f.Marks, todayPen.marker(place(*today.RolloutSeconds, today.WarmShare), tip).flagged("today"))
		f.Legend = append(f.Legend, key{Text: tip, Mark: new(todayPen.marker(point{}, ""))})
	}
	return f
}

func (f *figure) tradeAxes(seconds []float64, lowest float64) (place func(seconds, share float64) point) {
	scale := newTimeScale(seconds)
	if scale.logarithmic {
		f.XTitle += " (logarithmic)"
	}
	for _, t := range scale.ticks {
		f.X = append(f.X, tick{At: scale.share(t), Label: span(t)})
	}
	ticks, y := countAxis(100*lowest, 100, 1, func(v float64) string { return number(v) + "%" })
	f.X, f.Y = thinned(f.X), ticks
	return func(seconds, share float64) point { return point{scale.share(seconds), y(100 * share)} }
}

// markTrades joins the settings that no other beats on both counts, and numbers the safest of them.
func (f *figure) markTrades(sweep *result.Sweep, trades []trade, place func(seconds, share float64) point) {
	var front []trade
	for _, t := range trades {
		if len(front) == 0 || t.share > front[len(front)-1].share {
			front = append(front, t)
		} else {
			f.Marks = append(f.Marks, beatenPen.marker(place(t.seconds, t.share), t.tip(sweep)))
		}
	}
	var stairs []point
	numbered := 0
	for i, t := range front {
		if i > 0 {
			stairs = append(stairs, place(t.seconds, front[i-1].share))
		}
		stairs = append(stairs, place(t.seconds, t.share))
		m := frontPen.marker(place(t.seconds, t.share), t.tip(sweep))
		if len(front)-i <= mostNumbered && !isRecommended(sweep, t.cell) {
			numbered++
			m.Label = fmt.Sprint(numbered)
			f.Legend = append(f.Legend, key{Text: m.Label + ". " + t.figures(sweep), Mark: new(frontPen.marker(point{}, ""))})
		}
		f.Marks = append(f.Marks, m)
	}
	f.Paths = append(f.Paths, frontPen.path(through(stairs...)))
	if len(front) < len(trades) {
		f.Legend = append(f.Legend, key{Text: "no faster and no safer than a setting on the dashed line", Mark: new(beatenPen.marker(point{}, ""))})
	}
	if i := slices.IndexFunc(trades, func(t trade) bool { return isRecommended(sweep, t.cell) }); i >= 0 {
		at := place(trades[i].seconds, trades[i].share)
		f.Marks = append(f.Marks, mark{X: at.x, Y: at.y, Class: "chosen", Tip: trades[i].tip(sweep)}.flagged("recommended"))
		f.Legend = slices.Insert(f.Legend, 0, key{Text: trades[i].figures(sweep), Mark: recommendedKey.Mark})
	}
}
