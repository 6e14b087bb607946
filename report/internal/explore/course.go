package explore

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/html"
	"github.com/driftsim/driftsim/report/internal/narrative"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// course numbers the things of one run, so that each can refer to the others.
type course struct {
	*result.Run
	pools, workloads *index[string]
	causes           *index[result.Blocker]
	offerings        *index[result.Offering]
}

// Course lays out a run that has a Timeline. Its series are whole.
func Course(title string, run *result.Run) html.Course {
	workloads := workloadsOf(run)
	c := course{
		Run:       run,
		pools:     indexOf(narrative.PoolNames(run)),
		workloads: indexOf(lo.Map(workloads, func(w digest.Workload, _ int) string { return w.Name })),
		causes:    indexOf(lo.Map(run.Waits, func(w result.Wait, _ int) result.Blocker { return blockerOf(w) })),
		offerings: indexOf[result.Offering](nil),
	}
	laidOut := html.Course{
		Title: words.Printable(title), Start: calendar(run.Timeline.Start),
		Seconds: run.Summary.SimulatedSeconds, ActiveSeconds: activeSeconds(run),
		Summary: paragraphsOf(narrative.RunSummary(run)), Tables: tablesOf(narrative.RunTables(run)),
		Charts: clusterCharts(run), Events: eventsOf(run.Timeline.Script), Findings: findingsOf(run.Findings),
		Pools: lo.Map(c.pools.all, c.pool), PoolTable: poolTable(run),
		Workloads: lo.Map(workloads, c.workload), WorkloadTable: workloadTable("Workloads", workloads),
		Nodes: lo.Map(inOrderOfLeaving(run.Timeline.Nodes), c.node), Phases: words.Phases[:],
	}
	// The pools and nodes have added to these.
	laidOut.Causes, laidOut.Offerings = lo.Map(c.causes.all, c.cause), lo.Map(c.offerings.all, offeringOf)
	return laidOut
}

func calendar(start time.Time) string {
	if start.IsZero() {
		return ""
	}
	return start.UTC().Format(time.RFC3339Nano)
}

// activeSeconds leaves out a long wait for the timeout, which would squeeze all that happened into a sliver.
func activeSeconds(run *result.Run) float64 {
	t, last := run.Timeline, 60.0
	all := []result.Steps{t.NodeCount, t.Outdated, t.USDPerHour}
	for _, w := range t.Workloads {
		all = append(all, w.Wanted, w.Ready, w.Warm, w.LoadCores)
	}
	for _, steps := range all {
		last = max(last, lo.LastOrEmpty(steps).Seconds)
	}
	for _, n := range t.Nodes {
		last = max(last, lo.LastOrEmpty(n.Spans).From)
	}
	last = max(last, lo.LastOrEmpty(t.Script).Seconds)
	if last < run.Summary.SimulatedSeconds/2 {
		return last * 1.25
	}
	return run.Summary.SimulatedSeconds
}

func eventsOf(script []result.Event) []html.Event {
	moments := lo.PartitionBy(script, func(e result.Event) float64 { return e.Seconds })
	return lo.Map(moments, func(moment []result.Event, _ int) html.Event {
		what := words.List(lo.Map(moment, func(e result.Event, _ int) string { return e.Detail }))
		return html.Event{Seconds: moment[0].Seconds, Text: words.Printable(what)}
	})
}

func findingsOf(findings []result.Finding) []html.Finding {
	return lo.Map(findings, func(f result.Finding, _ int) html.Finding {
		point := narrative.Finding(f)
		told := html.Finding{Harm: string(f.Harm), Text: words.Printable(point.Text)}
		for _, fix := range point.Options {
			told.Fixes = append(told.Fixes, html.Fix{Text: words.Printable(fix.Text), Command: words.Printable(fix.Command)})
		}
		return told
	})
}

// findingsAbout gives the indexes of the findings that pass a test.
func findingsAbout(findings []result.Finding, test func(result.Finding) bool) []int {
	return lo.FilterMap(findings, func(f result.Finding, i int) (int, bool) { return i, test(f) })
}

func blockerOf(w result.Wait) result.Blocker { return result.Blocker{Cause: w.Cause, Object: w.Object} }

// cause relies on the run's waits being the first of the causes.
func (c course) cause(b result.Blocker, i int) html.Cause {
	cause := html.Cause{
		Kind: b.Cause, Object: words.Printable(b.Object), Text: words.Printable(words.CausePhrase(b.Cause, b.Object)),
	}
	if i < len(c.Waits) {
		cause.Seconds = c.Waits[i].Seconds
		if len(c.Waits[i].During) > 0 {
			cause.Wait = words.Printable(words.WaitPhrase(c.Waits[i]))
		}
		cause.Time = timeAndShare(cause.Seconds, digest.TotalSeconds(c.Waits))
	}
	cause.Workloads = c.workloads.find(lo.Filter(c.workloads.all, func(name string, _ int) bool {
		return slices.Contains(c.courseOf(name).Objects, b.Object)
	}))
	return cause
}

func timeAndShare(seconds, total float64) string {
	return units.Rounded(seconds) + ", " + words.Percent(seconds/cmp.Or(total, 1))
}

func (c course) addSpan(spans *html.Spans, from, to float64, b result.Blocker) {
	cause := html.None
	if b.Cause != "" {
		cause = c.causes.add(b)
	}
	spans.From, spans.To, spans.Causes = append(spans.From, from), append(spans.To, to), append(spans.Causes, cause)
}

func (c course) pool(name string, _ int) html.Pool {
	over := lo.FromPtr(c.Timeline.Pools[name])
	pool := html.Pool{
		Name: words.Printable(name), Charts: poolCharts(c.Run, name, over),
		Summary: printable(narrative.PoolSummary(c.Run, name, waitsOf(over.Waits))),
	}
	waitedOn := map[string]bool{"nodepool/" + name: true}
	for _, span := range over.Waits {
		c.addSpan(&pool.Waits, span.From, span.To, span.Blocker)
		waitedOn[span.Object] = true
	}
	pool.Findings = findingsAbout(c.Findings, func(f result.Finding) bool { return waitedOn[f.Object] })
	return pool
}

// waitsOf sums spans by their cause, the longest first.
func waitsOf(spans []result.WaitSpan) []result.Wait {
	byCause := lo.PartitionBy(spans, func(span result.WaitSpan) result.Blocker { return span.Blocker })
	waits := lo.Map(byCause, func(alike []result.WaitSpan, _ int) result.Wait {
		seconds := lo.SumBy(alike, func(span result.WaitSpan) float64 { return span.To - span.From })
		return result.Wait{Cause: alike[0].Cause, Object: alike[0].Object, Seconds: math.Round(seconds*1000) / 1000}
	})
	slices.SortStableFunc(waits, func(a, b result.Wait) int { return cmp.Compare(b.Seconds, a.Seconds) })
	return waits
}

func poolTable(run *result.Run) html.Table {
	return sortable("Pools", narrative.PoolTable(run), narrative.PoolNames(run), sortKeys[string]{
		"FINISHED AFTER":  func(name string) *float64 { return run.Pools[name].RolloutSeconds },
		"REPLACED":        func(name string) *float64 { return number(run.Pools[name].NodesReplaced) },
		"FAILED LAUNCHES": func(name string) *float64 { return number(run.Pools[name].FailedLaunches) },
		"COST":            func(name string) *float64 { return number(run.Usage.ByPool[name].CostUSD) },
		"NODE-HOURS":      func(name string) *float64 { return number(run.Usage.ByPool[name].NodeHours) },
		"PEAK NODES":      func(name string) *float64 { return number(run.Usage.ByPool[name].PeakNodes) },
		"PEAK VCPUS":      func(name string) *float64 { return number(run.Usage.ByPool[name].PeakVCPUs) },
	})
}

// workloadsOf has those that the worst news names, then the others that serve, the hardest hit first, and then the Jobs.
func workloadsOf(run *result.Run) []digest.Workload {
	harm := digest.HarmOf(*run)
	workloads := lo.UniqBy(slices.Concat(harm.Down, harm.Overloaded, harm.Cold, digest.WorstWorkloads(*run)),
		func(w digest.Workload) string { return w.Name })
	for _, name := range slices.Sorted(maps.Keys(run.Workloads)) {
		if w := run.Workloads[name]; w.Job != nil {
			workloads = append(workloads, digest.Workload{Name: name, Workload: w})
		}
	}
	return workloads
}

func (c course) courseOf(workload string) result.WorkloadCourse {
	return lo.FromPtr(c.Timeline.Workloads[workload])
}

func (c course) workload(w digest.Workload, _ int) html.Workload {
	over := c.courseOf(w.Name)
	return html.Workload{
		Name: words.Printable(w.Name), Charts: workloadCharts(w, over), Pools: c.pools.find(over.Pools),
		Findings: findingsAbout(c.Findings, func(f result.Finding) bool {
			return slices.Contains(f.Workloads, w.Name) || slices.Contains(over.Objects, f.Object)
		}),
	}
}

func workloadTable(title string, workloads []digest.Workload) html.Table {
	ifServing := func(value func(digest.Workload) float64) func(digest.Workload) *float64 {
		return func(w digest.Workload) *float64 { return lo.Ternary(w.Job == nil, number(value(w)), nil) }
	}
	return sortable(title, narrative.WorkloadTable(workloads), workloads, sortKeys[digest.Workload]{
		"REPLICAS":     ifServing(func(w digest.Workload) float64 { return float64(w.Replicas) }),
		"FEWEST READY": ifServing(func(w digest.Workload) float64 { return float64(w.MinReady) }),
		"FEWEST WARM":  ifServing(func(w digest.Workload) float64 { return w.MinWarmShare }),
		"BELOW TARGET": ifServing(func(w digest.Workload) float64 { return w.BelowTargetSeconds }),
		"OUTAGE":       ifServing(func(w digest.Workload) float64 { return w.OutageSeconds }),
		"RESTARTS":     ifServing(func(w digest.Workload) float64 { return float64(w.Restarts) }),
		"EVICTIONS":    func(w digest.Workload) *float64 { return number(w.Evictions) },
	})
}

// inOrderOfLeaving has the starting nodes that left, then those that stayed, and then the rest as they were launched.
func inOrderOfLeaving(nodes []result.NodeLife) []result.NodeLife {
	starting, launched := lo.FilterReject(nodes, func(n result.NodeLife, _ int) bool { return n.Starting })
	slices.SortStableFunc(starting, digest.ByLeaving)
	return append(starting, launched...)
}

func (c course) node(n result.NodeLife, _ int) html.Node {
	node := html.Node{
		Name: words.Printable(n.Name), Pool: c.pools.add(n.Pool), Offering: html.None,
		Starting: n.Starting, Gone: n.Gone, Went: n.Removal,
	}
	if n.InstanceType != "" {
		node.Offering = c.offerings.add(n.Offering)
	}
	for _, span := range n.Spans {
		c.addSpan(&node.Spans, span.From, span.To, span.HeldBy)
		node.Phases = append(node.Phases, int(span.Phase))
	}
	node.Evicted = c.workloads.find(lo.Keys(n.Evictions))
	slices.Sort(node.Evicted)
	node.Evictions = lo.Map(node.Evicted, func(workload, _ int) int { return n.Evictions[c.workloads.all[workload]] })
	return node
}

func offeringOf(o result.Offering, _ int) html.Offering {
	return html.Offering{
		InstanceType: words.Printable(o.InstanceType), Zone: words.Printable(o.Zone), CapacityType: o.CapacityType,
		USDPerHour: o.USDPerHour, Price: "$" + words.Number(math.Round(o.USDPerHour*1e4)/1e4) + " an hour",
	}
}
