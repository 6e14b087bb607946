package narrative

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// faults lists what went wrong in a run, if anything did.
func (p *story) faults(f result.Faults) {
	var table page.Table
	add := func(n int, noun, rest string) {
		if n > 0 {
			table.Add(strconv.Itoa(n), english.PluralWord(n, noun, "")+rest)
		}
	}
	add(f.NodeFailures, "node failure", "")
	add(f.Interruptions, "spot interruption", "")
	add(f.FailedLaunches, "launch", " that EC2 refused")
	add(f.WastedLaunches, "instance", " that never came into service, at a cost of "+words.Dollars(f.WastedCostUSD))
	add(f.ForcedDeletions, "pod", " deleted past a PDB or do-not-disrupt")
	add(f.TaintDeletions, "pod", " deleted by a NoExecute taint, which no PDB holds back")
	add(f.Preemptions, "pod", " preempted")
	p.Section("Faults", table)
}

// pools gives each pool's own finish, where there are several.
func (p *story) pools(pools map[string]result.Pool) {
	if len(pools) < 2 {
		return
	}
	table := page.NewTable(append([]string{"POOL"}, rolloutHeaders...)...)
	for _, name := range slices.Sorted(maps.Keys(pools)) {
		table.Add(append([]string{name}, rolloutCells(pools[name])...)...)
	}
	p.Section("Rollout by pool", table)
}

var rolloutHeaders = []string{"FINISHED AFTER", "REPLACED", "FAILED LAUNCHES"}

func rolloutCells(pool result.Pool) []string {
	replaced := fmt.Sprintf("%d of %d", pool.NodesReplaced, pool.NodesReplaced+pool.NodesOutdated)
	return []string{finishedAfter(pool), replaced, strconv.Itoa(pool.FailedLaunches)}
}

func finishedAfter(pool result.Pool) string {
	switch {
	case pool.RolloutSeconds != nil:
		return units.Rounded(*pool.RolloutSeconds)
	case pool.NodesOutdated > 0:
		return "unfinished"
	}
	return "no rollout"
}
