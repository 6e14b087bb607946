package explore

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/html"
	"github.com/driftsim/driftsim/report/internal/narrative"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// mostParts is how many series of one chart can be told apart.
const mostParts = 6

// seriesOf starts at 0s, with nothing if the steps begin later.
func seriesOf(name string, steps result.Steps) html.Series {
	if len(steps) == 0 || steps[0].Seconds > 0 {
		steps = append(result.Steps{{}}, steps...)
	}
	return html.Series{
		Name:    words.Printable(name),
		Seconds: lo.Map(steps, func(s result.Step, _ int) float64 { return s.Seconds }),
		Values:  lo.Map(steps, func(s result.Step, _ int) float64 { return s.Value }),
	}
}

func chartOf(title, note string, unit html.Unit, series ...html.Series) html.Chart {
	return html.Chart{Title: words.Printable(title), Note: words.Printable(note), Unit: unit, Series: series}
}

// sum has one step for each instant at which the total changes.
func sum(all []result.Steps) (total result.Steps) {
	var changes result.Steps
	for _, steps := range all {
		before := 0.0
		for _, s := range steps {
			changes = append(changes, result.Step{Seconds: s.Seconds, Value: s.Value - before})
			before = s.Value
		}
	}
	slices.SortStableFunc(changes, func(a, b result.Step) int { return cmp.Compare(a.Seconds, b.Seconds) })
	level := 0.0
	for i, change := range changes {
		level = math.Round((level+change.Value)*1e6)/1e6 + 0 // the addition turns -0 into 0
		lastOfInstant := i == len(changes)-1 || changes[i+1].Seconds > change.Seconds
		if lastOfInstant && level != lo.LastOrEmpty(total).Value {
			total = append(total, result.Step{Seconds: change.Seconds, Value: level})
		}
	}
	return total
}

func clusterCharts(run *result.Run) (charts []html.Chart) {
	t, s := run.Timeline, run.Summary
	charts = append(charts, totalLoad(run)...)

	nodes := chartOf("Nodes over time",
		fmt.Sprintf("%d at the start, %d at the peak and %d at the end, launching and terminating ones included.",
			s.StartingNodes, s.PeakNodes, s.FinalNodes), html.InCount, seriesOf("all nodes", t.NodeCount))
	if s.Triggered {
		nodes.Series = append(nodes.Series, seriesOf("outdated", t.Outdated))
	}
	cost := costChart("Cost over time", run, s.CostUSD, t.USDPerHour)
	if pools := lo.Keys(run.Usage.ByPool); len(pools) == 1 {
		cost.Note += " All of it is of pool " + words.Printable(pools[0]) + "."
	}
	if types := lo.Keys(run.Usage.ByCapacityType); len(types) == 1 {
		cost.Note += " The only capacity type is " + types[0] + "."
	}
	charts = append(charts, nodes, cost)

	byPool := lo.MapValues(t.Pools, func(pool *result.PoolCourse, _ string) result.Steps { return pool.USDPerHour })
	charts = append(charts, costBy("pool", run.Usage.ByPool, byPool)...)
	charts = append(charts, costBy("capacity type", run.Usage.ByCapacityType, t.USDPerHourByCapacityType)...)

	charts = append(charts, chartOf("CPU cores over time",
		fmt.Sprintf("Pods requested %s of the allocatable CPU over the run.", words.Percent(s.CPUUtilization)),
		html.InCount, seriesOf("allocatable", t.AllocatableCores), seriesOf("requested", t.RequestedCores)))
	if s.PendingMaxSeconds >= 1 {
		charts = append(charts, chartOf("Pods waiting for a node",
			fmt.Sprintf("The longest wait was %s.", units.Rounded(s.PendingMaxSeconds)),
			html.InCount, seriesOf("Pending", t.PendingPods)))
	}
	return charts
}

func costChart(title string, run *result.Run, usd float64, perHour result.Steps) html.Chart {
	note := fmt.Sprintf("%s over the whole run of %s.", words.Dollars(usd), units.Rounded(run.Summary.SimulatedSeconds))
	return chartOf(title, note, html.InUSD, seriesOf("cost an hour", perHour))
}

// costBy charts one way of dividing the bill, if that does divide it. The cheapest of many parts share a series.
func costBy(what string, uses map[string]result.Use, perHour map[string]result.Steps) []html.Chart {
	if len(uses) < 2 {
		return nil
	}
	chart := html.Chart{Title: "Cost an hour by " + what, Unit: html.InUSD, Parts: true}
	var totals []string
	add := func(label string, names []string) {
		steps := sum(lo.Map(names, func(name string, _ int) result.Steps { return perHour[name] }))
		chart.Series = append(chart.Series, seriesOf(label, steps))
		usd := lo.SumBy(names, func(name string) float64 { return uses[name].CostUSD })
		totals = append(totals, label+" "+words.Dollars(usd))
	}
	names := digest.DearestFirst(uses)
	own := lo.Ternary(len(names) > mostParts, mostParts-1, len(names))
	for _, name := range names[:own] {
		add(name, []string{name})
	}
	if rest := names[own:]; len(rest) > 0 {
		add(words.Count(len(rest), "other "+what), rest)
	}
	chart.Note = words.Printable("Over the run: " + words.Joined(", ", totals...) + ".")
	return []html.Chart{chart}
}

// totalLoad sets the loads of all workloads against their capacity, if any has one.
func totalLoad(run *result.Run) []html.Chart {
	var loads, capacities []result.Steps
	var loaded []digest.Workload
	for _, name := range slices.Sorted(maps.Keys(run.Workloads)) {
		if w := run.Workloads[name]; w.Load != nil {
			over := lo.FromPtr(run.Timeline.Workloads[name])
			loads, capacities = append(loads, over.LoadCores), append(capacities, over.WarmCores)
			loaded = append(loaded, digest.Workload{Name: name, Workload: w})
		}
	}
	switch len(loaded) {
	case 0:
		return nil
	case 1:
		return []html.Chart{workloadLoad(loaded[0], loads[0], capacities[0])}
	}
	overloaded := lo.CountBy(loaded, func(w digest.Workload) bool { return w.Load.OverloadSeconds > 0 })
	note := fmt.Sprintf("CPU cores, summed over the %d workloads that have a load. ", len(loaded))
	if overloaded > 0 {
		note += fmt.Sprintf("A sum can hide an overload: %d of them had one.", overloaded)
	} else {
		note += "None of them was overloaded."
	}
	return []html.Chart{loadChart("Load against capacity", note, sum(loads), sum(capacities))}
}

func loadChart(title, note string, load, capacity result.Steps) html.Chart {
	chart := chartOf(title, note, html.InCount, seriesOf("requests of warm pods", capacity), seriesOf("load", load))
	chart.Watch = html.PeaksAndDips
	return chart
}

func workloadLoad(w digest.Workload, load, capacity result.Steps) html.Chart {
	return loadChart("Load against capacity of "+w.Name, narrative.LoadSentence(*w.Load), load, capacity)
}

func workloadCharts(w digest.Workload, over result.WorkloadCourse) []html.Chart {
	if w.Job != nil {
		return nil
	}
	pods := chartOf("Ready and warm pods of "+w.Name,
		fmt.Sprintf("At the fewest, %d Ready and %d warm (Ready and past warm-up).", w.MinReady, w.MinWarm),
		html.InCount, seriesOf("Ready", over.Ready), seriesOf("warm", over.Warm), seriesOf("wanted", over.Wanted))
	// Of a workload that scales, the most pods matter as much as the fewest.
	pods.Watch = lo.Ternary(len(over.Wanted) > 1, html.PeaksAndDips, html.Dips)
	if w.Load == nil {
		return []html.Chart{pods}
	}
	return []html.Chart{pods, workloadLoad(w, over.LoadCores, over.WarmCores)}
}

func poolCharts(run *result.Run, name string, over result.PoolCourse) []html.Chart {
	use := run.Usage.ByPool[name]
	nodes := chartOf("Nodes of "+name, fmt.Sprintf("%d at the peak, each from its launch until it is gone.", use.PeakNodes),
		html.InCount, seriesOf("nodes", over.Instances))
	if pool := run.Pools[name]; pool.NodesReplaced+pool.NodesOutdated > 0 {
		nodes.Series = append(nodes.Series, seriesOf("outdated", over.Outdated))
	}
	charts := []html.Chart{nodes, costChart("Cost of "+name, run, use.CostUSD, over.USDPerHour)}
	if _, drifted := run.Concurrency[name]; drifted {
		charts = slices.Insert(charts, 1, chartOf("Nodes disrupted at once in "+name,
			"A node counts from being chosen until it is drained. No more are allowed than the drifted nodes that are left.",
			html.InCount, seriesOf("disrupted", over.Disrupted), seriesOf("allowed by the budgets", over.Allowed)))
	}
	return charts
}
