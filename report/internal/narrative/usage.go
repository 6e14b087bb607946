package narrative

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/driftsim/driftsim/internal/units"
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

func capacityRows(run *result.Run) [][]string {
	s, removals := run.Summary, run.Usage.Removals
	rows := [][]string{{"Capacity",
		fmt.Sprintf("%s node-hours; %d vCPUs at the peak; pods requested %s of the CPU and %s of the memory",
			nodeHours(s.NodeHours), s.PeakVCPUs, words.Percent(s.CPUUtilization), words.Percent(s.MemoryUtilization))}}
	if s.PendingMaxSeconds >= 1 {
		rows = append(rows, []string{"Waiting",
			fmt.Sprintf("new pods had a node after %s at the median, %s at p95 and %s at most",
				units.Rounded(s.PendingP50Seconds), units.Rounded(s.PendingP95Seconds), units.Rounded(s.PendingMaxSeconds))})
	}
	if s.NodesRemoved > removals["Drifted"] {
		var reasons []string
		for _, reason := range slices.Sorted(maps.Keys(removals)) {
			reasons = append(reasons, fmt.Sprintf("%d %s", removals[reason], reason))
		}
		rows = append(rows, []string{"Churn", words.Count(s.NodesRemoved, "node") + " removed: " +
			words.Joined(", ", reasons...)})
	}
	return rows
}

// usage has a table for each way of dividing the bill that does divide it.
func (p *story) usage(u result.Usage) {
	for _, by := range []struct {
		what, column string
		uses         map[string]result.Use
	}{{"pool", "POOL", u.ByPool}, {"instance type", "TYPE", u.ByInstanceType}, {"capacity type", "CAPACITY",
		u.ByCapacityType}} {
		if len(by.uses) < 2 {
			continue
		}
		names := slices.SortedFunc(maps.Keys(by.uses), func(a, b string) int {
			return cmp.Or(cmp.Compare(by.uses[b].CostUSD, by.uses[a].CostUSD), cmp.Compare(a, b))
		})
		heading := "Cost by " + by.what
		if len(names) > tableRows {
			heading += fmt.Sprintf(" (the %d dearest of %d; JSON has all)", tableRows, len(names))
		}
		table := page.NewTable(by.column, "COST", "NODE-HOURS", "PEAK NODES", "PEAK VCPUS")
		for _, name := range capped(names) {
			use := by.uses[name]
			table.Add(name, words.Dollars(use.CostUSD), nodeHours(use.NodeHours), strconv.Itoa(use.PeakNodes),
				strconv.Itoa(use.PeakVCPUs))
		}
		p.Section(heading, table)
	}
}
