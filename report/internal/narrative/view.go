package narrative

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// View says how much of a run, or of its seeds, a terminal gets. By default that of a large cluster is summed up.
type View struct {
	All      bool   // every row, finding and name
	Workload string // only what bears on the workload of this key
}

const (
	// A cluster is large from either of these.
	manyWorkloads, manyNodes = 50, 200
	// summaryLines is the most that the summary of a large cluster takes, with a line for each warning.
	summaryLines = 50
	// summaryRows caps its tables.
	summaryRows = 3
)

// Run tells a run, and its assumptions.
func (v View) Run(run *result.Run) *page.Page {
	return v.tell([]result.Run{*run}, run.Warnings, run.Assumptions, func(p *story) { p.run(run) })
}

// Sweep tells a sweep, and its assumptions.
func (v View) Sweep(sweep *result.Sweep) *page.Page {
	if sweep.Tuning == nil && len(sweep.Axes) == 0 {
		return v.tell(digest.RunsOf(sweep), sweep.Warnings, sweep.Assumptions, func(p *story) { p.sweep(sweep) })
	}
	p := &story{all: v.All}
	p.sweep(sweep)
	runs := digest.RunsOf(sweep)
	if sweep.Tuning != nil && !v.All && isLarge(runs) {
		p.Paragraph("--all also shows the %s.", words.Count(len(sweep.Assumptions), "assumption"))
	} else {
		p.List("Assumptions", sweep.Assumptions)
	}
	return &p.Page
}

func isLarge(runs []result.Run) bool {
	return len(runs) > 0 && (len(runs[0].Workloads) >= manyWorkloads || runs[0].Summary.StartingNodes >= manyNodes)
}

func (v View) tell(runs []result.Run, warnings, assumptions []string, topics func(*story)) *page.Page {
	p := &story{all: v.All}
	switch {
	case v.Workload != "":
		p.oneWorkload(v.Workload, runs)
	case isLarge(runs) && !v.All:
		return summary(summaryLines-len(warnings), assumptions, topics)
	default:
		topics(p)
		p.List("Assumptions", assumptions)
	}
	return &p.Page
}

// summary gives the findings all the room that they need, and the assumptions what is left. It keeps the worst
// findings even if warnings have taken their room.
func summary(room int, assumptions []string, topics func(*story)) *page.Page {
	const leastFindings = 2
	told := func(findings, assumed int) *page.Page {
		p := &story{summedUp: true, mostFindings: findings}
		topics(p)
		p.List("Assumptions", assumptions[:assumed])
		left := ""
		if assumed < len(assumptions) {
			left = " and the " + words.Count(len(assumptions)-assumed, "assumption") + " left out"
		}
		p.Paragraph("--all shows every finding and table%s; --workload NAME shows one workload.", left)
		return &p.Page
	}
	findings, assumed := tableRows, 0
	for findings > leastFindings && len(told(findings, 0).Lines()) > room {
		findings--
	}
	for assumed < len(assumptions) && len(told(findings, assumed+1).Lines()) <= room {
		assumed++
	}
	return told(findings, assumed)
}

// rows is how many rows of a table that grows with the cluster are shown.
func (p *story) rows() int { return lo.Ternary(p.all, math.MaxInt, tableRows) }

// overview stands for a large cluster's tables.
func (p *story) overview(run *result.Run) {
	if len(run.Waits) > 0 {
		p.Paragraph("%s", waitsByCause(run.Waits))
	}
	s := run.Summary
	p.Paragraph("%s at the start, %d at the peak and %d at the end; %s; cost %s over %s.",
		words.Count(s.StartingNodes, "node"), s.PeakNodes, s.FinalNodes, words.Count(s.Evictions, "eviction"),
		words.Dollars(s.CostUSD), units.Rounded(s.SimulatedSeconds))
	p.slowestPools(run)
	p.failures(run.Checks)
}

func (p *story) failures(checks []result.Check) {
	failed := result.Failures(checks)
	p.Section("Checks that failed", checkTable(failed[:min(len(failed), summaryRows)]))
}

// causeNouns name a cause of waiting apart from its object, where its own name does not.
var causeNouns = map[string]string{
	"budget": "budgets", "schedule": "budgets' schedules", "interval": "the drift interval", "pdb": "PDBs",
	"doNotDisrupt": "do-not-disrupt", "replacement": "new nodes starting", "drain": "old nodes draining",
	"capacity": "EC2 capacity", "unhealthy": "unhealthy nodes", "unschedulable": "pods with nowhere to go",
	"startupTaint": "startup taints", "detection": "Karpenter noticing the drift", "controller": "Karpenter's polling",
}

// waitsByCause gives the causes that took most of the time, whatever their objects.
func waitsByCause(waits []result.Wait) string {
	groups := lo.PartitionBy(waits, func(w result.Wait) string { return w.Cause })
	slices.SortStableFunc(groups, func(a, b []result.Wait) int {
		return cmp.Compare(digest.TotalSeconds(b), digest.TotalSeconds(a))
	})
	var parts []string
	for _, alike := range groups[:min(len(groups), summaryRows+1)] {
		cause := alike[0].Cause
		part := words.Percent(digest.TotalSeconds(alike)/max(digest.TotalSeconds(waits), 1)) + " on " +
			cmp.Or(causeNouns[cause], cause)
		if !strings.HasPrefix(alike[0].Object, "nodepool/") {
			part += " (most on " + words.ObjectName(alike[0].Object) + ")"
		}
		parts = append(parts, part)
	}
	return "Where the time went, summed over NodePools: " + strings.Join(parts, ", ") + "."
}

func (p *story) slowestPools(run *result.Run) {
	took := func(name string) float64 {
		if run.Pools[name].NodesOutdated > 0 {
			return math.Inf(1)
		}
		return lo.FromPtr(run.Pools[name].RolloutSeconds)
	}
	names := lo.Keys(run.Pools)
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(cmp.Compare(took(b), took(a)), cmp.Compare(a, b)) })
	table := page.NewTable("POOL"+shownOf(summaryRows, len(names)), "FINISHED AFTER", "REPLACED",
		"AT ONCE, ON AVERAGE", "")
	for _, name := range names[:min(len(names), summaryRows)] {
		pool, c := run.Pools[name], run.Concurrency[name]
		replaced := fmt.Sprintf("%d of %d", pool.NodesReplaced, pool.NodesReplaced+pool.NodesOutdated)
		held := ""
		if c.Gap != nil && c.Gap.Cause == "controller" {
			held = "Karpenter starts one pass at a time"
		} else if c.Gap != nil {
			held = "mostly held by " + cmp.Or(causeNouns[c.Gap.Cause], c.Gap.Cause)
		}
		table.Add(name, finishedAfter(pool), replaced, fmt.Sprintf("%.1f of %.1f allowed", c.Mean, c.MeanAllowed), held)
	}
	if len(names) > 0 {
		p.Add(table)
	}
}

// oneWorkload tells what the runs did to one workload.
func (p *story) oneWorkload(key string, all []result.Run) {
	runs := lo.Map(all, func(run result.Run, _ int) result.Run { return narrowed(run, key) })
	if len(runs) == 0 {
		return
	}
	p.worstNews(runs[0].Checks, runs...)
	p.Prose(singleReplicas(runs...))
	typical := digest.MedianRun(runs)
	p.Line(answer(&typical))
	p.Prose(settling(&typical))
	p.Say("%s, %s.", words.Simulated(typical.Scenario, typical.KarpenterVersion, typical.Engine),
		lo.Ternary(len(runs) > 1, "the median of "+words.Count(len(runs), "seed"), fmt.Sprint("seed ", typical.Seed)))
	p.findings(runs...)
	p.workloads("Workload", runs...)
	p.demand(&typical)
	var waits page.Table
	for _, w := range typical.Waits {
		waits.Add(units.Rounded(w.Seconds), words.WaitPhrase(w))
	}
	p.Section("The rollout waited on", waits)
	p.Section("Checks", checkTable(typical.Checks))
}

// narrowed keeps of a run's lists what names a workload, or an object of the same namespace and name.
func narrowed(run result.Run, key string) result.Run {
	names := func(object string) bool { return object == key || strings.HasSuffix(object, "/"+key) }
	mentions := func(text string) bool {
		return slices.ContainsFunc(strings.Fields(text), func(word string) bool { return names(strings.Trim(word, "(),.:;")) })
	}
	run.Summary.ForcedDeletions = 0 // which counts those of all workloads
	run.Workloads = lo.PickByKeys(run.Workloads, []string{key})
	run.Findings = lo.Filter(run.Findings, func(f result.Finding, _ int) bool {
		return slices.Contains(f.Workloads, key) || names(f.Object) || mentions(f.Text)
	})
	run.Remedies = lo.Filter(run.Remedies, func(remedy string, _ int) bool { return mentions(remedy) })
	run.Waits = lo.Filter(run.Waits, func(w result.Wait, _ int) bool { return names(w.Object) })
	run.HPAs = lo.Filter(run.HPAs, func(h result.HPA, _ int) bool { return h.Workload == key })
	run.Checks = lo.Filter(run.Checks, func(c result.Check, _ int) bool { return c.Workload == key })
	return run
}
