package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/sim/result"
)

// These keep a page small at any size of cluster.
const (
	mostNodeRows  = 40 // of starting nodes, and again of new ones
	mostPodCharts = 6
)

// runView shows the course of one run.
type runView struct {
	Which         string // empty if the page has no other run
	Opening, Rest []block
	Note          string
	Nodes         *figure
	Figures       []figure
	Waits         []waitBar
	WaitsCaption  string
}

type waitBar struct {
	Cause, Time string
	Share       float64
}

func newRunView(run result.Run) (*runView, error) {
	v := &runView{}
	run.Assumptions = nil
	var text strings.Builder
	if err := RunText(&text, &run); err != nil {
		return nil, err
	}
	var waitTable page // which the bars stand in for
	waitTable.waits(run)
	v.Opening, v.Rest = readText(strings.Replace(text.String(), waitTable.text.String(), "", 1))
	v.addWaits(run)
	if run.Timeline != nil {
		v.addCourse(run)
	}
	return v, nil
}

func (v *runView) addWaits(run result.Run) {
	total := totalSeconds(run.Waits)
	add := func(cause string, seconds float64) {
		v.Waits = append(v.Waits, waitBar{cause, span(seconds) + ", " + percent(seconds/total), seconds / total})
	}
	shown := run.Waits[:min(len(run.Waits), tableRows)]
	for _, w := range shown {
		add(causePhrase(w.Cause, w.Object), w.Seconds)
	}
	if rest := run.Waits[len(shown):]; len(rest) > 0 {
		add(count(len(rest), "other cause"), totalSeconds(rest))
	}
	v.WaitsCaption = "Each moment of the rollout is put down to one cause."
	if len(run.Budgets) > 1 {
		v.WaitsCaption += " Times are summed over NodePools."
	}
}

func (v *runView) addCourse(run result.Run) {
	t, s := run.Timeline, run.Summary
	c := clock{end: max(s.SimulatedSeconds, 1)}
	// A long wait for the timeout would squeeze all that happened into a sliver.
	if last := lastChange(t); last > 0 && last < c.end/2 {
		c.end = last * 1.25
		v.Note = fmt.Sprintf("Nothing in these charts changes from %s until the run ends at %s, so they stop early.", span(last), span(s.SimulatedSeconds))
	}
	v.Nodes = c.nodeRows(t.Nodes)

	workloads := worstWorkloads(run)
	if len(workloads) > mostPodCharts {
		v.Note = joined(" ", v.Note, fmt.Sprintf("Pods are charted for the %d hardest hit of %d workloads.", mostPodCharts, len(workloads)))
	}
	for _, w := range workloads[:min(len(workloads), mostPodCharts)] {
		pods := t.Workloads[w.name]
		f := c.chart("Ready and warm pods of "+w.name, 1, number, curve{"Ready", pods.Ready}, curve{"warm", pods.Warm}, curve{"wanted", pods.Wanted})
		f.Caption = fmt.Sprintf("At the fewest, %d Ready and %d warm. A pod is warm once it is Ready and past its warm-up.", w.MinReady, w.MinWarm)
		v.Figures = append(v.Figures, f)
	}
	var moving []curve
	for _, phase := range []result.Phase{result.Launching, result.Waiting, result.Draining} {
		moving = append(moving, curve{phaseLooks[phase].name, nodesIn(t.Nodes, phase, s.SimulatedSeconds)})
	}
	flight := c.chart("Nodes in flight", 1, number, moving...)
	flight.Caption = fmt.Sprintf("At most %d disrupted at once.", s.MaxConcurrentDisruptions)
	nodes := c.chart("Nodes over time", 1, number, curve{"all nodes", t.NodeCount}, curve{"outdated", t.Outdated})
	nodes.Caption = fmt.Sprintf("%d at the start, %d at the peak and %d at the end, launching and terminating ones included.", s.StartingNodes, s.PeakNodes, s.FinalNodes)
	cost := c.chart("Cost over time", 0.01, dollars, curve{"cost an hour", t.USDPerHour})
	cost.Caption = fmt.Sprintf("%s over the whole run of %s.", dollars(s.CostUSD), span(s.SimulatedSeconds))
	v.Figures = append(v.Figures, flight, nodes, cost)
}

func lastChange(t *result.Timeline) (last float64) {
	all := []result.Steps{t.NodeCount, t.Outdated, t.USDPerHour}
	for _, pods := range t.Workloads {
		all = append(all, pods.Wanted, pods.Ready, pods.Warm)
	}
	for _, steps := range all {
		if len(steps) > 0 {
			last = max(last, steps[len(steps)-1].Seconds)
		}
	}
	for _, n := range t.Nodes {
		last = max(last, n.Spans[len(n.Spans)-1].From)
	}
	return last
}

// nodesIn counts the nodes in a phase. A span that lasts to the run's end has not ended.
func nodesIn(nodes []result.NodeLife, phase result.Phase, end float64) result.Steps {
	changes := result.Steps{}
	for _, n := range nodes {
		for _, s := range n.Spans {
			if s.Phase == phase {
				changes = append(changes, result.Step{Seconds: s.From, Value: 1})
			}
			if s.Phase == phase && s.To < end {
				changes = append(changes, result.Step{Seconds: s.To, Value: -1})
			}
		}
	}
	slices.SortFunc(changes, func(a, b result.Step) int { return cmp.Compare(a.Seconds, b.Seconds) })
	steps := result.Steps{{}}
	for _, change := range changes {
		if last := &steps[len(steps)-1]; last.Seconds == change.Seconds {
			last.Value += change.Value
		} else {
			steps = append(steps, result.Step{Seconds: change.Seconds, Value: last.Value + change.Value})
		}
	}
	return steps
}

// phaseLooks differ in thickness, lightness and pattern as well as in hue.
var phaseLooks = [...]struct {
	name, class string
	thickness   float64
}{
	result.Launching:   {"launching", "launching", 0.8},
	result.Current:     {"up to date", "current", 0.2},
	result.Outdated:    {"outdated, awaiting its turn", "outdated", 0.45},
	result.Waiting:     {"waiting for a replacement", "waiting", 0.8},
	result.Draining:    {"draining", "draining", 0.8},
	result.Terminating: {"terminating", "terminating", 0.8},
}

// nodeRows has the starting nodes in the order in which they left, then the new ones.
func (c clock) nodeRows(nodes []result.NodeLife) *figure {
	var starting, launched []result.NodeLife
	for _, n := range nodes {
		if n.Starting {
			starting = append(starting, n)
		} else {
			launched = append(launched, n)
		}
	}
	leaves := func(n result.NodeLife) float64 {
		if i := slices.IndexFunc(n.Spans, func(s result.Span) bool { return s.Phase >= result.Waiting }); i >= 0 {
			return n.Spans[i].From
		}
		return c.end
	}
	slices.SortStableFunc(starting, func(a, b result.NodeLife) int { return cmp.Compare(leaves(a), leaves(b)) })
	old, fresh := sample(starting), sample(launched)
	rows := slices.Concat(old, []result.NodeLife{{}}, fresh)

	f := &figure{Title: "Timeline of nodes", Height: len(rows) * min(18, max(8, 480/len(rows))), X: c.ticks(), XTitle: clockTitle}
	f.Caption = fmt.Sprintf("A row for each node: %d at the start, in the order in which they left, then %d launched.", len(starting), len(launched))
	if len(old)+len(fresh) < len(nodes) {
		f.Caption = fmt.Sprintf("A row for each of an even sample: %d of the %d starting nodes, in the order in which they left, then %d of the %d launched. "+
			"The other charts count every node.", len(old), len(starting), len(fresh), len(launched))
	}
	row := 1 / float64(len(rows))
	if len(old) > 0 {
		f.Y = append(f.Y, tick{At: row / 2, Label: "starting", Class: "bare"})
	}
	if len(fresh) > 0 {
		f.Y = append(f.Y, tick{At: row * (float64(len(old)) + 1.5), Label: "new", Class: "bare"})
	}
	for i, n := range rows {
		for _, s := range n.Spans {
			look := phaseLooks[s.Phase]
			tip := fmt.Sprintf("%s: %s for %s, from %s", n.Name, look.name, span(s.To-s.From), span(s.From))
			if s.HeldBy.Cause != "" {
				tip += "; at times held by " + causePhrase(s.HeldBy.Cause, s.HeldBy.Object)
			}
			f.Boxes = append(f.Boxes, region{
				X: c.x(s.From), Width: max(c.x(s.To)-c.x(s.From), 0.002),
				Y: row * (float64(i) + (1-look.thickness)/2), Height: row * look.thickness, Class: look.class, Tip: tip,
			})
		}
	}
	for _, look := range phaseLooks {
		f.Legend = append(f.Legend, key{Text: look.name, Box: look.class})
	}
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
