package figures

import (
	"fmt"
	"strconv"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/chart"
	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/html"
	"github.com/driftsim/driftsim/report/internal/narrative"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

const (
	mostPodCharts = 6  // keeps a page small at any size of cluster
	mostEvents    = 12 // as many numbers as fit along a chart
)

// Course charts a run over time, if it has a Timeline, and where its time went.
func Course(run *result.Run) (parts []html.Part) {
	if t := run.Timeline; t != nil {
		var p page.Page
		c := chart.Clock{End: max(run.Summary.SimulatedSeconds, 1)}
		// A long wait for the timeout would squeeze all that happened into a sliver.
		if last := lastChange(t); max(last, 60) < c.End/2 {
			p.Say("Nothing in these charts changes from %s until the run ends at %s, so they stop early.",
				units.Rounded(last), units.Rounded(c.End))
			c.End = max(last, 60) * 1.25
		}
		workloads := digest.WorstWorkloads(*run)
		if len(workloads) > mostPodCharts {
			p.Say("Pods are charted for the %d hardest hit of %d workloads.", mostPodCharts, len(workloads))
			workloads = workloads[:mostPodCharts]
		}
		c.Events = scripted(&p, t.Script)
		parts = append([]html.Part{html.Blocks(p.Blocks())}, nodeFigures(c, t.Nodes)...)
		parts = append(parts, timelines(c, run, workloads))
	}
	waits := html.Shares{Title: "Where the time went", Caption: "Each moment of the rollout is put down to one cause."}
	if len(run.Budgets) > 1 {
		waits.Caption += " Times are summed over NodePools."
	}
	for _, w := range narrative.Waits(*run) {
		waits.Bars = append(waits.Bars,
			html.Share{Label: w.Cause, Value: units.Rounded(w.Seconds) + ", " + words.Percent(w.Share), Share: w.Share})
	}
	if len(waits.Bars) > 0 {
		parts = append(parts, waits)
	}
	return parts
}

// scripted numbers the moments of a run's script for its charts, and lists them on the page.
// A lone event at 0s is the start of the experiment, and needs no mark.
func scripted(p *page.Page, script []result.Event) (events []chart.Event) {
	if len(script) == 0 || len(script) == 1 && script[0].Seconds == 0 {
		return nil
	}
	moments := lo.PartitionBy(script, func(e result.Event) float64 { return e.Seconds })
	table := page.NewTable("MARK", "TIME", "SCRIPTED EVENT")
	for i, moment := range moments[:min(len(moments), mostEvents)] {
		at, what := moment[0].Seconds, words.List(lo.Map(moment, func(e result.Event, _ int) string { return e.Detail }))
		table.Add(strconv.Itoa(i+1), units.Rounded(at), what)
		events = append(events, chart.Event{X: at, Label: strconv.Itoa(i + 1), Tip: units.Rounded(at) + ": " + what})
	}
	p.Add(table)
	if more := len(moments) - mostEvents; more > 0 {
		p.Say("Events at %s are not marked; the event log has them.", words.Count(more, "later time"))
	}
	return events
}

func timelines(c chart.Clock, run *result.Run, workloads []digest.Workload) (figures html.Figures) {
	t, s := run.Timeline, run.Summary
	add := func(title, note string, q chart.Quantity, timelines ...chart.Timeline) {
		figures = append(figures, c.Timelines(title, note, q, timelines...))
	}
	line := func(name string, steps result.Steps) chart.Timeline { return chart.Timeline{Name: name, Steps: steps} }
	for _, w := range workloads {
		pods := t.Workloads[w.Name]
		note := fmt.Sprintf("At the fewest, %d Ready and %d warm (Ready and past warm-up).", w.MinReady, w.MinWarm)
		add("Ready and warm pods of "+w.Name, note, chart.Quantity{Unit: result.Count, LowIsBad: true},
			line("Ready", pods.Ready), line("warm", pods.Warm), line("wanted", pods.Wanted))
	}
	counted, nodes := chart.Quantity{Unit: result.Count}, []chart.Timeline{line("all nodes", t.NodeCount)}
	if s.Triggered {
		nodes = append(nodes, line("outdated", t.Outdated))
	}
	add("Nodes over time", fmt.Sprintf("%d at the start, %d at the peak and %d at the end, launching and terminating ones included.",
		s.StartingNodes, s.PeakNodes, s.FinalNodes), counted, nodes...)
	add("Cost over time", fmt.Sprintf("%s over the whole run of %s.", words.Dollars(s.CostUSD),
		units.Rounded(s.SimulatedSeconds)),
		chart.Quantity{Unit: result.USD}, line("cost an hour", t.USDPerHour))
	add("CPU cores over time", fmt.Sprintf("Pods requested %s of the allocatable CPU over the run.",
		words.Percent(s.CPUUtilization)),
		counted, line("allocatable", t.AllocatableCores), line("requested", t.RequestedCores))
	if s.PendingMaxSeconds >= 1 {
		add("Pods waiting for a node", fmt.Sprintf("The longest wait was %s.", units.Rounded(s.PendingMaxSeconds)),
			counted, line("Pending", t.PendingPods))
	}
	return figures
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
