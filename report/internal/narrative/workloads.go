package narrative

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// unhealthyPods names the workloads that are unhealthy from the start, or is empty. Those that a remedy names come first.
func unhealthyPods(run result.Run) string {
	const shown = 3
	var blocking, others []string
	for _, u := range run.Unhealthy {
		if slices.ContainsFunc(run.Remedies, func(remedy string) bool { return strings.Contains(remedy, u.String()) }) {
			blocking = append(blocking, u.String())
		} else {
			others = append(others, u.String())
		}
	}
	all := slices.Concat(blocking, others)
	if len(all) == 0 {
		return ""
	}
	if len(all) > shown {
		all = append(all[:shown], words.Count(len(all)-shown, "other workload")+" too")
	}
	return "Unhealthy throughout: " + strings.Join(all, "; ") + ". Such pods count against their PDBs."
}

// crashLoops names the workloads whose containers a probe killed, or is empty.
func crashLoops(runs ...result.Run) string {
	var names []string
	for _, w := range digest.WorstWorkloads(runs...) {
		if w.Restarts > 0 {
			names = append(names, fmt.Sprintf("%s (%s)", w.Name, words.Count(w.Restarts, "restart")))
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "Crash loop: a probe killed starting containers of " + words.List(names) + "."
}

func (p *story) workloads(heading string, runs ...result.Run) {
	all := digest.WorstWorkloads(runs...)
	if len(all) > p.rows() {
		heading += fmt.Sprintf(" (the %d hardest hit of %d; JSON and CSV have all)", p.rows(), len(all))
	}
	p.Section(heading, WorkloadTable(capped(p.rows(), all)))
	p.jobs(runs...)
}

// WorkloadTable has a row for each workload. Of a Job, it has only the evictions.
func WorkloadTable(workloads []digest.Workload) page.Table {
	table := page.NewTable("NAME", "REPLICAS", "FEWEST READY", "FEWEST WARM", "BELOW TARGET", "OUTAGE", "EVICTIONS",
		"RESTARTS")
	for _, w := range workloads {
		if w.Job != nil {
			table.Add(w.Name, "-", "-", "-", "-", "-", strconv.Itoa(w.Evictions), "-")
			continue
		}
		below := spanOrNone(w.BelowTargetSeconds)
		if w.BelowTargetSeconds > 0 {
			below += fmt.Sprintf(" (<%.4g%%)", lo.FromPtrOr(w.MinAvailable, 1)*100)
		}
		table.Add(w.Name, strconv.Itoa(w.Replicas), strconv.Itoa(w.MinReady),
			fmt.Sprintf("%d (%s)", w.MinWarm, result.Percent(w.MinWarmShare)),
			below, spanOrNone(w.OutageSeconds),
			fmt.Sprintf("%d (%.3g each)", w.Evictions, w.EvictionsPerReplica), strconv.Itoa(w.Restarts))
	}
	return table
}

func spanOrNone(seconds float64) string {
	if seconds == 0 {
		return "none"
	}
	return units.Rounded(seconds)
}
