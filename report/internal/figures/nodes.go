package figures

import (
	"fmt"
	"math"
	"slices"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/chart"
	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/html"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

const (
	mostNodeRows = 25 // of starting nodes, and again of new ones
	closeUpRows  = 12
)

// phases differ in thickness, lightness and pattern as well as in hue.
var phases = [...]chart.Series{
	result.Launching:   {Look: chart.Look{Fill: "#56b4e9", Pattern: "launching", Thickness: 0.8}},
	result.Current:     {Look: chart.Look{Fill: "#009e73", Thickness: 0.2}},
	result.Outdated:    {Look: chart.Look{Fill: "#d4d4d4", Thickness: 0.45}},
	result.Tainted:     {Look: chart.Look{Fill: "#6a5acd", Thickness: 0.45}},
	result.Failed:      {Look: chart.Look{Fill: "#d5290b", Thickness: 0.8}},
	result.Interrupted: {Look: chart.Look{Fill: "#b5367f", Pattern: "interrupted", Thickness: 0.8}},
	result.Waiting:     {Look: chart.Look{Fill: "#e69f00", Thickness: 0.8}},
	result.Draining:    {Look: chart.Look{Fill: "#4a1230", Thickness: 0.8}},
	result.Terminating: {Look: chart.Look{Fill: "#888888", Pattern: "terminating", Thickness: 0.8}},
}

// nodeFigures show the whole run. Where that takes a sample of the nodes, or
// dwarfs the rollout, a close-up shows how neighbouring replacements overlap.
func nodeFigures(c chart.Clock, nodes []result.NodeLife) []html.Part {
	var leaving, staying, launched, replaced []result.NodeLife
	for _, n := range nodes {
		does := !math.IsInf(digest.LeavesAt(n), 1)
		switch {
		case !n.Starting:
			launched = append(launched, n)
		case does:
			leaving = append(leaving, n)
		default:
			staying = append(staying, n)
		}
		if does && slices.ContainsFunc(n.Spans, func(s result.Span) bool { return s.Phase == result.Outdated }) {
			replaced = append(replaced, n)
		}
	}
	slices.SortStableFunc(leaving, digest.ByLeaving)
	slices.SortStableFunc(replaced, digest.ByLeaving)
	starting := slices.Concat(leaving, staying)
	old, fresh := sample(starting), sample(launched)
	sampled := len(old)+len(fresh) < len(nodes)
	note := fmt.Sprintf("A row for each node: %d at the start, in the order in which they left, then %d launched.",
		len(starting), len(launched))
	if sampled {
		note = fmt.Sprintf("An even sample: %d of the %d starting nodes, in the order in which they left, then %d of the %d launched.",
			len(old), len(starting), len(fresh), len(launched))
	}
	parts := []html.Part{html.Figure{Figure: withRows(c, c.Figure("Timeline of nodes", note), "starting", old, fresh)}}
	if len(replaced) == 0 {
		return parts
	}
	if near := closeUp(c, replaced, launched); sampled || near.X.High-near.X.Low < c.End/5 {
		parts = append(parts, html.Figure{Figure: near})
	}
	return parts
}

func closeUp(c chart.Clock, replaced, launched []result.NodeLife) chart.Figure {
	old := lo.Subset(replaced, max(0, (len(replaced)-closeUpRows)/2), closeUpRows)
	near := chart.Clock{Start: digest.LeavesAt(old[0]), Events: c.Events, Origin: c.Origin}
	for _, n := range old {
		near.End = max(near.End, near.Start+1, min(c.End, n.Spans[len(n.Spans)-1].To))
	}
	fresh := lo.Filter(launched, func(n result.NodeLife, _ int) bool {
		return near.Start <= n.Spans[0].From && n.Spans[0].From < near.End
	})
	fresh = fresh[:min(len(fresh), closeUpRows)]
	note := fmt.Sprintf("The next %s to leave from %s into the run, then the next %d launched.",
		words.Count(len(old), "outdated node"), units.Rounded(near.Start), len(fresh))
	return withRows(near, near.Figure("Close-up of the rollout", note), "old", old, fresh)
}

// withRows gives a figure a row for each node, from the top down, with an empty one between the old and the new.
func withRows(c chart.Clock, f chart.Figure, oldLabel string, old, fresh []result.NodeLife) chart.Figure {
	rows := slices.Concat(old, []result.NodeLife{{}}, fresh)
	f.Height = float64(len(rows) * min(18, 420/len(rows)))
	f.Y = chart.Axis{Low: float64(len(rows)) - 0.5, High: -0.5, Categorical: true}
	if len(old) > 0 {
		f.Y.Ticks = append(f.Y.Ticks, chart.Tick{Label: oldLabel})
	}
	if len(fresh) > 0 {
		f.Y.Ticks = append(f.Y.Ticks, chart.Tick{At: float64(len(old) + 1), Label: "new"})
	}
	series := phases
	for phase, label := range words.Phases {
		series[phase].Label = label
	}
	for i, n := range rows {
		for _, s := range n.Spans {
			if s.To <= f.X.Low && s.From < f.X.Low || s.From > f.X.High {
				continue
			}
			phase := &series[s.Phase]
			tip := fmt.Sprintf("%s: %s from %s, for %s", n.Name, phase.Label, c.When(s.From),
				units.Rounded(s.To-s.From))
			if s.HeldBy.Cause != "" {
				tip += "; at times held by " + words.CausePhrase(s.HeldBy.Cause, s.HeldBy.Object)
			}
			phase.Spans = append(phase.Spans, chart.Span{From: s.From, To: s.To, Y: float64(i), Tip: tip})
		}
	}
	f.Series = slices.DeleteFunc(series[:], func(s chart.Series) bool { return len(s.Spans) == 0 })
	return f
}

// sample picks evenly, and keeps the first and the last.
func sample(nodes []result.NodeLife) (picked []result.NodeLife) {
	if len(nodes) <= mostNodeRows {
		return nodes
	}
	for i := range mostNodeRows {
		picked = append(picked, nodes[i*(len(nodes)-1)/(mostNodeRows-1)])
	}
	return picked
}
