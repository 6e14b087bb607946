package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/driftsim/driftsim/sim/result"
)

const (
	mostNodeRows = 25 // of starting nodes, and again of new ones
	closeUpRows  = 12
)

// phaseLooks differ in thickness, lightness and pattern as well as in hue.
var phaseLooks = [...]struct {
	name, class string
	thickness   float64
}{
	result.Launching:   {"launching", "launching", 0.8},
	result.Current:     {"up to date", "current", 0.2},
	result.Outdated:    {"outdated, awaiting its turn", "outdated", 0.45},
	result.Tainted:     {"tainted or cordoned", "tainted", 0.45},
	result.Failed:      {"failed", "failed", 0.8},
	result.Interrupted: {"given spot notice", "interrupted", 0.8},
	result.Waiting:     {"waiting for a replacement", "waiting", 0.8},
	result.Draining:    {"draining", "draining", 0.8},
	result.Terminating: {"terminating", "terminating", 0.8},
}

// leaves is when a node first failed, or its removal began.
func leaves(n result.NodeLife) (seconds float64, does bool) {
	i := slices.IndexFunc(n.Spans, func(s result.Span) bool { return s.Phase >= result.Failed })
	if i < 0 {
		return 0, false
	}
	return n.Spans[i].From, true
}

// nodeFigures show the whole run. Where that takes a sample of the nodes, or
// dwarfs the rollout, a close-up shows how neighbouring replacements overlap.
func (c clock) nodeFigures(nodes []result.NodeLife) []figure {
	var leaving, staying, launched, replaced []result.NodeLife
	for _, n := range nodes {
		_, does := leaves(n)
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
	slices.SortStableFunc(leaving, byLeaving)
	slices.SortStableFunc(replaced, byLeaving)
	starting := slices.Concat(leaving, staying)
	old, fresh := sample(starting), sample(launched)
	whole, sampled := c.nodeRows("Timeline of nodes", "starting", old, fresh), len(old)+len(fresh) < len(nodes)
	whole.Caption = fmt.Sprintf("A row for each node: %d at the start, in the order in which they left, then %d launched.", len(starting), len(launched))
	if sampled {
		whole.Caption = fmt.Sprintf("An even sample: %d of the %d starting nodes, in the order in which they left, then %d of the %d launched.",
			len(old), len(starting), len(fresh), len(launched))
	}
	if len(replaced) == 0 {
		return []figure{whole}
	}
	if near, lasts := c.closeUp(replaced, launched); sampled || lasts < c.end/5 {
		return []figure{whole, near}
	}
	return []figure{whole}
}

func byLeaving(a, b result.NodeLife) int {
	first, _ := leaves(a)
	second, _ := leaves(b)
	return cmp.Compare(first, second)
}

func (c clock) closeUp(replaced, launched []result.NodeLife) (f figure, lasts float64) {
	skipped := max(0, (len(replaced)-closeUpRows)/2)
	old := replaced[skipped:min(len(replaced), skipped+closeUpRows)]
	near := clock{script: c.script}
	near.start, _ = leaves(old[0])
	for _, n := range old {
		near.end = max(near.end, near.start+1, min(c.end, n.Spans[len(n.Spans)-1].To))
	}
	fresh := slices.DeleteFunc(slices.Clone(launched), func(n result.NodeLife) bool { return n.Spans[0].From < near.start || n.Spans[0].From >= near.end })
	fresh = fresh[:min(len(fresh), closeUpRows)]
	f = near.nodeRows("Close-up of the rollout", "old", old, fresh)
	f.Caption = fmt.Sprintf("The next %s to leave from %s into the run, then the next %d launched.", count(len(old), "outdated node"), span(near.start), len(fresh))
	f.XTitle = "Time since " + span(near.start)
	return f, near.end - near.start
}

func (c clock) nodeRows(title, oldLabel string, old, fresh []result.NodeLife) figure {
	rows := slices.Concat(old, []result.NodeLife{{}}, fresh)
	f := figure{Title: title, Height: len(rows) * min(18, 420/len(rows)), X: c.ticks(), XTitle: clockTitle}
	row := 1 / float64(len(rows))
	if len(old) > 0 {
		f.Y = append(f.Y, tick{At: row / 2, Label: oldLabel, Class: "bare"})
	}
	if len(fresh) > 0 {
		f.Y = append(f.Y, tick{At: row * (float64(len(old)) + 1.5), Label: "new", Class: "bare"})
	}
	var drawn [len(phaseLooks)]bool
	for i, n := range rows {
		for _, s := range n.Spans {
			if s.To <= c.start && s.From < c.start || s.From > c.end {
				continue
			}
			look := phaseLooks[s.Phase]
			drawn[s.Phase] = true
			tip := fmt.Sprintf("%s: %s from %s, for %s", n.Name, look.name, span(s.From), span(s.To-s.From))
			if s.HeldBy.Cause != "" {
				tip += "; at times held by " + causePhrase(s.HeldBy.Cause, s.HeldBy.Object)
			}
			f.Boxes = append(f.Boxes, region{
				X: c.x(s.From), Width: max(c.x(s.To)-c.x(s.From), 0.002),
				Y: row * (float64(i) + (1-look.thickness)/2), Height: row * look.thickness, Class: look.class, Tip: tip,
			})
		}
	}
	for phase, look := range phaseLooks {
		if drawn[phase] {
			f.Legend = append(f.Legend, key{Text: look.name, Box: look.class})
		}
	}
	return c.withScript(f)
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
