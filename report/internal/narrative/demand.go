package narrative

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

func (p *story) demand(run *result.Run) {
	p.loads(run)
	hpas := slices.SortedStableFunc(slices.Values(run.HPAs),
		func(a, b result.HPA) int { return cmp.Compare(b.CappedSeconds, a.CappedSeconds) })
	table := page.NewTable("NAME", "REPLICAS", "MAX", "UPS", "DOWNS", "WANTED MORE THAN MAX")
	for _, h := range capped(p.rows(), hpas) {
		table.Add(h.Name, fmt.Sprintf("%d to %d", h.FewestReplicas, h.MostReplicas), strconv.Itoa(h.MaxReplicas),
			strconv.Itoa(h.ScaleUps), strconv.Itoa(h.ScaleDowns), spanOrNone(h.CappedSeconds))
	}
	p.Section("HPAs"+shownOf(p.rows(), len(hpas)), table)
}

func (p *story) loads(run *result.Run) {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(run.Workloads)), func(name string) bool {
		return run.Workloads[name].Load == nil || run.Workloads[name].Load.MinLoadCover == nil
	})
	slices.SortStableFunc(names, func(a, b string) int {
		return cmp.Compare(*run.Workloads[a].Load.MinLoadCover, *run.Workloads[b].Load.MinLoadCover)
	})
	table := page.NewTable("NAME", "PEAK CORES", "LOWEST COVER", "AT", "OVERLOADED")
	for _, name := range capped(p.rows(), names) {
		load := run.Workloads[name].Load
		table.Add(name, words.Number(load.PeakCores), words.Number(math.Floor(*load.MinLoadCover*100+1e-6))+"%",
			units.Rounded(load.MinLoadCoverAtSeconds), spanOrNone(load.OverloadSeconds))
	}
	p.Section("CPU load and how far the requests of warm pods cover it"+shownOf(p.rows(), len(names)), table)
}

// LoadSentence tells a workload's row of the table of loads.
func LoadSentence(load result.Load) string {
	if load.MinLoadCover == nil {
		return "It never had a load."
	}
	overload := "It was never overloaded."
	if load.OverloadSeconds > 0 {
		overload = fmt.Sprintf("It was overloaded for %s.", units.Rounded(load.OverloadSeconds))
	}
	return fmt.Sprintf("The load peaks at %s CPU cores. At worst, %s into the run, warm pods cover %s of it. %s",
		words.Number(load.PeakCores), units.Rounded(load.MinLoadCoverAtSeconds), result.Percent(*load.MinLoadCover), overload)
}

// shownOf ends the heading of a table that is cut short.
func shownOf(most, rows int) string {
	if rows <= most {
		return ""
	}
	return fmt.Sprintf(" (the worst %d of %d)", most, rows)
}
