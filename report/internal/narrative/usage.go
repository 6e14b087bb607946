package narrative

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// needs answers for a run that is about capacity rather than a rollout.
func needs(s result.Summary) string {
	return fmt.Sprintf("In %s the cluster used %s node-hours and cost %s, with %s and %d vCPUs at the peak.",
		units.Rounded(s.SimulatedSeconds), nodeHours(s.NodeHours), words.Dollars(s.CostUSD),
		words.Count(s.PeakNodes, "node"), s.PeakVCPUs)
}

func nodeHours(hours float64) string {
	if hours < 100 {
		return fmt.Sprintf("%.1f", hours)
	}
	return fmt.Sprintf("%.0f", hours)
}

func (p *story) totals(run *result.Run) {
	s, removals := run.Summary, run.Usage.Removals
	var table page.Table
	row := func(label, format string, args ...any) { table.Add(label, fmt.Sprintf(format, args...)) }
	row("Nodes", "%d at the start, %d at the peak, %d at the end; %d launched, at most %d disrupted at once",
		s.StartingNodes, s.PeakNodes, s.FinalNodes, s.NodesLaunched, s.MaxConcurrentDisruptions)
	row("Pods", "%s; %s Pending, summed over pods", words.Count(s.Evictions, "eviction"), units.Rounded(s.PendingPodSeconds))
	extra := words.Dollars(s.ExtraCostUSD) + " more than"
	switch {
	case words.Dollars(s.ExtraCostUSD) == words.Dollars(0):
		extra = "the same as"
	case s.ExtraCostUSD < 0:
		extra = words.Dollars(-s.ExtraCostUSD) + " less than"
	}
	row("Cost", "%s over %s, %s the starting nodes would have cost",
		words.Dollars(s.CostUSD), units.Rounded(s.SimulatedSeconds), extra)
	row("Capacity", "%s node-hours; %d vCPUs at the peak; pods requested %s of the CPU and %s of the memory",
		nodeHours(s.NodeHours), s.PeakVCPUs, words.Percent(s.CPUUtilization), words.Percent(s.MemoryUtilization))
	if s.PendingMaxSeconds >= 1 {
		row("Waiting", "new pods had a node after %s at the median, %s at p95 and %s at most",
			units.Rounded(s.PendingP50Seconds), units.Rounded(s.PendingP95Seconds), units.Rounded(s.PendingMaxSeconds))
	}
	if s.NodesRemoved > removals["Drifted"] {
		var reasons []string
		for _, reason := range slices.Sorted(maps.Keys(removals)) {
			reasons = append(reasons, fmt.Sprintf("%d %s", removals[reason], reason))
		}
		row("Churn", "%s removed: %s", words.Count(s.NodesRemoved, "node"), words.Joined(", ", reasons...))
	}
	p.Section("Cluster", table)
}

// costBy is a table of one way of dividing the bill, if that does divide it.
func (p *story) costBy(what, column string, uses map[string]result.Use) {
	if len(uses) < 2 {
		return
	}
	names := digest.DearestFirst(uses)
	heading := "Cost by " + what
	if len(names) > p.rows() {
		heading += fmt.Sprintf(" (the %d dearest of %d; JSON has all)", p.rows(), len(names))
	}
	table := page.NewTable(append([]string{column}, useHeaders...)...)
	for _, name := range capped(p.rows(), names) {
		table.Add(append([]string{name}, useCells(uses[name])...)...)
	}
	p.Section(heading, table)
}

var useHeaders = []string{"COST", "NODE-HOURS", "PEAK NODES", "PEAK VCPUS"}

func useCells(use result.Use) []string {
	return []string{
		words.Dollars(use.CostUSD), nodeHours(use.NodeHours), strconv.Itoa(use.PeakNodes), strconv.Itoa(use.PeakVCPUs),
	}
}
