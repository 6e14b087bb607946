package report

import (
	"fmt"

	"github.com/driftsim/driftsim/sim/result"
)

// mostPodCharts keeps a page small at any size of cluster.
const mostPodCharts = 6

// runView shows the course of one run.
type runView struct {
	Which         string // empty if the page has no other run
	Opening, Rest []block
	Note          string
	Script        []block
	Nodes         []figure
	Figures       []figure
	Waits         []waitBar
	WaitsCaption  string
}

type waitBar struct {
	Cause, Time string
	Share       float64
}

func newRunView(run result.Run) *runView {
	var answer, figures page // the bars stand in for the table of waits between them
	answer.runAnswer(&run)
	figures.runFigures(&run)
	v := &runView{Opening: answer.blocks, Rest: figures.blocks}
	v.addWaits(run)
	if run.Timeline != nil {
		v.addCourse(run)
	}
	return v
}

func (v *runView) addWaits(run result.Run) {
	total := totalSeconds(run.Waits)
	add := func(cause string, seconds float64) {
		v.Waits = append(v.Waits, waitBar{cause, span(seconds) + ", " + percent(seconds/total), seconds / total})
	}
	shown := run.Waits[:min(len(run.Waits), tableRows)]
	for _, w := range shown {
		add(waitPhrase(w), w.Seconds)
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
	if last := lastChange(t); max(last, minute) < c.end/2 {
		c.end = max(last, minute) * 1.25
		v.Note = fmt.Sprintf("Nothing in these charts changes from %s until the run ends at %s, so they stop early.", span(last), span(s.SimulatedSeconds))
	}
	c.script, v.Script = scriptMarks(t.Script)
	v.Nodes = c.nodeFigures(t.Nodes)

	workloads := worstWorkloads(run)
	if len(workloads) > mostPodCharts {
		v.Note = joined(" ", v.Note, fmt.Sprintf("Pods are charted for the %d hardest hit of %d workloads.", mostPodCharts, len(workloads)))
	}
	for _, w := range workloads[:min(len(workloads), mostPodCharts)] {
		pods := t.Workloads[w.name]
		caption := fmt.Sprintf("At the fewest, %d Ready and %d warm (Ready and past warm-up).", w.MinReady, w.MinWarm)
		v.Figures = append(v.Figures, c.chart("Ready and warm pods of "+w.name, caption, podCount,
			curve{"Ready", pods.Ready}, curve{"warm", pods.Warm}, curve{"wanted", pods.Wanted}))
	}
	nodes := fmt.Sprintf("%d at the start, %d at the peak and %d at the end, launching and terminating ones included.", s.StartingNodes, s.PeakNodes, s.FinalNodes)
	cost := fmt.Sprintf("%s over the whole run of %s.", dollars(s.CostUSD), span(s.SimulatedSeconds))
	counts := []curve{{"all nodes", t.NodeCount}}
	if s.Triggered {
		counts = append(counts, curve{"outdated", t.Outdated})
	}
	requested := fmt.Sprintf("Pods requested %s of the allocatable CPU over the run.", percent(s.CPUUtilization))
	v.Figures = append(v.Figures,
		c.chart("Nodes over time", nodes, nodeCount, counts...),
		c.chart("Cost over time", cost, hourlyCost, curve{"cost an hour", t.USDPerHour}),
		c.chart("CPU cores over time", requested, cores, curve{"allocatable", t.AllocatableCores}, curve{"requested", t.RequestedCores}))
	if s.PendingMaxSeconds >= 1 {
		waited := fmt.Sprintf("The longest wait was %s.", span(s.PendingMaxSeconds))
		v.Figures = append(v.Figures, c.chart("Pods waiting for a node", waited, nodeCount, curve{"Pending", t.PendingPods}))
	}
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
	for _, e := range t.Script {
		last = max(last, e.Seconds)
	}
	for _, n := range t.Nodes {
		last = max(last, n.Spans[len(n.Spans)-1].From)
	}
	return last
}
