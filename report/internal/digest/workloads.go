package digest

import (
	"cmp"
	"maps"
	"slices"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/sim/result"
)

// Workload is a workload's figures with its name.
type Workload struct {
	Name string
	result.Workload
}

// WorstWorkloads gives each workload's worst figures over the runs, the hardest hit first.
func WorstWorkloads(runs ...result.Run) []Workload {
	worst := map[string]*Workload{}
	for _, run := range runs {
		for name, w := range run.Workloads {
			if w.Job != nil {
				continue
			}
			if seen, ok := worst[name]; ok {
				w.MinReady, w.MinWarm = min(w.MinReady, seen.MinReady), min(w.MinWarm, seen.MinWarm)
				w.OutageSeconds, w.Evictions = max(w.OutageSeconds, seen.OutageSeconds), max(w.Evictions, seen.Evictions)
				w.MinWarmShare = min(w.MinWarmShare, seen.MinWarmShare)
				w.BelowTargetSeconds = max(w.BelowTargetSeconds, seen.BelowTargetSeconds)
				w.EvictionsPerReplica = max(w.EvictionsPerReplica, seen.EvictionsPerReplica)
				w.Restarts = max(w.Restarts, seen.Restarts)
				if seen.overloadSeconds() > lo.FromPtr(w.Load).OverloadSeconds {
					w.Load = seen.Load
				}
			}
			worst[name] = &Workload{name, w}
		}
	}
	sorted := slices.SortedFunc(maps.Values(worst), func(a, b *Workload) int {
		return cmp.Or(cmp.Compare(b.OutageSeconds, a.OutageSeconds), cmp.Compare(a.MinWarmShare, b.MinWarmShare),
			cmp.Compare(a.Name, b.Name))
	})
	return lo.FromSlicePtr(sorted)
}

// TotalSeconds sums waits.
func TotalSeconds(waits []result.Wait) float64 {
	return lo.SumBy(waits, func(w result.Wait) float64 { return w.Seconds })
}
