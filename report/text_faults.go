package report

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/driftsim/driftsim/sim/result"
)

// faults lists what went wrong in a run, if anything did.
func (p *page) faults(f result.Faults) {
	var rows [][]string
	for _, row := range []struct {
		n    int
		what string
	}{
		{f.NodeFailures, agree(f.NodeFailures, "node failure", "node failures")},
		{f.Interruptions, agree(f.Interruptions, "spot interruption", "spot interruptions")},
		{f.FailedLaunches, agree(f.FailedLaunches, "launch", "launches") + " that EC2 refused"},
		{f.WastedLaunches, agree(f.WastedLaunches, "instance", "instances") + " that never came into service, at a cost of " + dollars(f.WastedCostUSD)},
		{f.TaintDeletions, agree(f.TaintDeletions, "pod", "pods") + " deleted by a NoExecute taint, which no PDB holds back"},
		{f.Preemptions, agree(f.Preemptions, "pod", "pods") + " preempted"},
	} {
		if row.n > 0 {
			rows = append(rows, []string{strconv.Itoa(row.n), row.what})
		}
	}
	if len(rows) > 0 {
		p.heading("Faults")
		p.table(rows)
	}
}

// pools gives each pool's own finish, where there are several.
func (p *page) pools(pools map[string]result.Pool) {
	if len(pools) < 2 {
		return
	}
	rows := [][]string{{"POOL", "FINISHED AFTER", "REPLACED", "FAILED LAUNCHES"}}
	for _, name := range slices.Sorted(maps.Keys(pools)) {
		pool, finished := pools[name], "no rollout"
		if pool.RolloutSeconds != nil {
			finished = span(*pool.RolloutSeconds)
		} else if pool.NodesOutdated > 0 {
			finished = "unfinished"
		}
		rows = append(rows, []string{name, finished, fmt.Sprintf("%d of %d", pool.NodesReplaced, pool.NodesReplaced+pool.NodesOutdated), strconv.Itoa(pool.FailedLaunches)})
	}
	p.heading("Rollout by pool")
	p.table(rows)
}
