package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/driftsim/driftsim/sim/result"
)

func (p *page) demand(run *result.Run) {
	p.loads(run)
	if len(run.HPAs) == 0 {
		return
	}
	hpas := slices.SortedStableFunc(slices.Values(run.HPAs), func(a, b result.HPA) int { return cmp.Compare(b.CappedSeconds, a.CappedSeconds) })
	rows := [][]string{{"NAME", "REPLICAS", "MAX", "UPS", "DOWNS", "WANTED MORE THAN MAX"}}
	for _, h := range hpas[:min(len(hpas), tableRows)] {
		rows = append(rows, []string{
			h.Name, fmt.Sprintf("%d to %d", h.FewestReplicas, h.MostReplicas), strconv.Itoa(h.MaxReplicas),
			strconv.Itoa(h.ScaleUps), strconv.Itoa(h.ScaleDowns), spanOrNone(h.CappedSeconds),
		})
	}
	p.heading("HPAs" + shownOf(len(hpas)))
	p.table(rows)
}

func (p *page) loads(run *result.Run) {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(run.Workloads)), func(name string) bool {
		return run.Workloads[name].Load == nil || run.Workloads[name].Load.MinLoadCover == nil
	})
	if len(names) == 0 {
		return
	}
	slices.SortStableFunc(names, func(a, b string) int {
		return cmp.Compare(*run.Workloads[a].Load.MinLoadCover, *run.Workloads[b].Load.MinLoadCover)
	})
	rows := [][]string{{"NAME", "PEAK CORES", "LOWEST COVER", "AT", "OVERLOADED"}}
	for _, name := range names[:min(len(names), tableRows)] {
		load := run.Workloads[name].Load
		rows = append(rows, []string{
			name, number(load.PeakCores), number(math.Floor(*load.MinLoadCover*100+1e-6)) + "%", span(load.MinLoadCoverAtSeconds), spanOrNone(load.OverloadSeconds),
		})
	}
	p.heading("CPU load and how far the requests of warm pods cover it" + shownOf(len(names)))
	p.table(rows)
}

// shownOf ends the heading of a table that is cut short.
func shownOf(rows int) string {
	if rows <= tableRows {
		return ""
	}
	return fmt.Sprintf(" (the worst %d of %d)", tableRows, rows)
}
