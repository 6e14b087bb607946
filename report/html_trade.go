package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/driftsim/driftsim/sim/result"
)

// trade is a cell's place between speed and safety.
type trade struct {
	cell
	seconds, share float64
}

// tradeFigure numbers the settings that no other beats on both counts.
func tradeFigure(sweep *result.Sweep) *figure {
	var trades []trade
	var seconds []float64
	lowest, left := 1.0, 0
	for _, c := range cellsOf(sweep) {
		if share, known := c.availability(); known && c.rollout.P95 != nil {
			trades, seconds, lowest = append(trades, trade{c, *c.rollout.P95, share}), append(seconds, *c.rollout.P95), min(lowest, share)
		} else if len(c.Runs) > 0 {
			left++
		}
	}
	if len(trades) == 0 {
		return nil
	}
	slices.SortStableFunc(trades, func(a, b trade) int { return cmp.Or(cmp.Compare(a.seconds, b.seconds), cmp.Compare(b.share, a.share)) })
	f := &figure{
		Title: "Rollout time against availability", Height: 280, XTitle: "Rollout time, p95",
		Caption: "Up and to the left is better. Availability is the lowest share of warm pods that every workload keeps in 95% of the seeds.",
	}
	if left > 0 {
		f.Caption += fmt.Sprintf(" Not shown, for want of a p95: %s.", count(left, "setting"))
	}
	scale := newTimeScale(seconds)
	if scale.logarithmic {
		f.XTitle += " (logarithmic)"
	}
	for _, t := range scale.ticks {
		f.X = append(f.X, tick{At: scale.share(t), Label: span(t)})
	}
	ticks, y := countAxis(100*lowest, 100, 1, func(v float64) string { return number(v) + "%" })
	f.X, f.Y = thinned(f.X), ticks

	const beaten = pen(6)
	var front []point
	var above []mark
	best := -1.0
	for _, t := range trades {
		at := point{scale.share(t.seconds), y(100 * t.share)}
		figures := fmt.Sprintf("%s: p95 %s, %s warm", t.name(sweep.Axes), span(t.seconds), atLeast(t.share))
		m, unbeaten, recommended := beaten.marker(at, t.tip(sweep)), t.share > best, isRecommended(sweep, t.cell)
		if unbeaten {
			if len(front) > 0 {
				front = append(front, point{at.x, y(100 * best)})
			}
			best, front, m = t.share, append(front, at), pen(1).marker(at, m.Tip)
			m.Label = fmt.Sprint((len(front) + 1) / 2)
			f.Legend = append(f.Legend, key{Text: m.Label + ". " + figures, Mark: new(pen(1).marker(point{}, ""))})
		}
		if recommended {
			m.Class, m.Side = "chosen", "start"
			if at.x > 0.6 {
				m.Side = "end"
			}
			f.Legend = append(f.Legend, key{Text: "Recommended: " + figures, Mark: recommendedKey.Mark})
		}
		if unbeaten || recommended {
			above = append(above, m)
		} else {
			f.Marks = append(f.Marks, m)
		}
	}
	if len(f.Marks) > 0 {
		f.Legend = append(f.Legend, key{Text: "no faster and no safer than a numbered one", Mark: new(beaten.marker(point{}, ""))})
	}
	f.Marks, f.Paths = append(f.Marks, above...), []path{pen(1).path(through(front...))}
	return f
}
