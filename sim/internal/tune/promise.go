package tune

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/sim/internal/measure"
	"github.com/driftsim/driftsim/sim/result"
)

// promise is the goal as a result states it: the user's, with a plain share for each workload that has the default,
// and without those of them that no setting protects.
type promise struct {
	result.Goal
	asked    goal
	closings closings
	// unprotected has the share that each such workload should have kept, whether it is still in the goal or not.
	unprotected map[string]float64
	overlap     map[string]float64 // as in floors
}

// promiseOf is the promise for a cell, as all runs so far have it.
func (p *planner) promiseOf(c *cell) promise {
	g := p.goal
	out := promise{
		Goal:  result.Goal{MinAvailable: map[string]float64{}, DeadlineSeconds: g.deadlineSeconds, MaxExtraNodes: g.maxExtraNodes},
		asked: g, unprotected: map[string]float64{}, overlap: maps.Clone(p.overlap),
	}
	out.Freezes, out.closings = freezeTexts(p.freezes), c.closings
	byChance := false
	for _, key := range g.workloads {
		share, eased := g.shares[key], below(p.overlap[key], g.shares[key])
		dips := func(t *trial) bool { return below(g.unpacedShare(t, key), g.shares[key]) }
		if !g.byDefault[key] {
			out.MinAvailable[key] = share
			if eased || lo.CountBy(c.searched(), dips) > spareSeeds(p.Seeds) {
				out.unprotected[key] = share
			}
			continue
		}
		evidence := p.asGentleAs(c, key)
		share, dipped := p.plainShare(key, evidence), lo.CountBy(evidence, dips)
		byChance = byChance || dipped > 0 && dipped < len(evidence)/2
		if eased || share == 0 || dipped > 0 {
			out.unprotected[key] = share
		} else {
			out.MinAvailable[key] = share
		}
	}
	// Where some workloads fall on a few seeds only, others like them would on seeds that were not run.
	for _, w := range p.subjects {
		if share, promised := out.MinAvailable[w.Key()]; promised && byChance && g.byDefault[w.Key()] && w.leftToChance() {
			out.unprotected[w.Key()] = share
			delete(out.MinAvailable, w.Key())
		}
	}
	out.ByDefault = lo.Filter(g.workloads, func(key string, _ int) bool { return g.byDefault[key] && out.MinAvailable[key] > 0 })
	return out
}

// plainShare is a default goal as one share: 90%, or what one lost pod leaves of the fewest replicas that some runs had.
func (p *planner) plainShare(workload string, trials []*trial) float64 {
	share := defaultShare
	for _, t := range trials {
		if dip := t.dips[workload]; dip != nil {
			share = min(share, dip.OnePod)
		}
	}
	if w, found := lo.Find(p.subjects, func(w subject) bool { return w.Key() == workload }); found && w.Replicas > 1 {
		share = min(share, float64(w.Replicas-1)/float64(w.Replicas))
	}
	return share
}

// asGentleAs lists a cell's runs, and the others in which the pools that a workload lost pods in went about as slowly.
// Some dips are rare, and the cell's own runs would show too few of them.
func (p *planner) asGentleAs(c *cell, workload string) (trials []*trial) {
	alike := func(pick *candidate, _ int) bool {
		own, found := lo.Find(c.picks, func(own *candidate) bool { return own.group == pick.group })
		return found && (pick.asGentleAs(own) || !pick.failed() && pick.nodes <= own.nodes)
	}
	for _, other := range p.cells {
		harsher := lo.Reject(other.picks, alike)
		for _, t := range other.allTrials() {
			hit := func(pick *candidate) bool { return lo.Some(t.dips[workload].Pools, pick.group.pools) }
			if other == c || t.dips[workload] != nil && !slices.ContainsFunc(harsher, hit) {
				trials = append(trials, t)
			}
		}
	}
	return trials
}

// spareSeeds is how many of so many seeds may miss, for 95% to hold.
func spareSeeds(seeds int) int { return seeds * 5 / 100 }

func sortedFigures(trials []*trial, figure func(*trial) float64) []float64 {
	return slices.Sorted(slices.Values(lo.Map(trials, func(t *trial, _ int) float64 { return figure(t) })))
}

// p95 and median are nearest-rank.
func p95(trials []*trial, figure func(*trial) float64) float64 {
	return sortedFigures(trials, figure)[len(trials)-1-spareSeeds(len(trials))]
}

func median(trials []*trial, figure func(*trial) float64) float64 {
	return sortedFigures(trials, figure)[(len(trials)-1)/2]
}

// finite is nil for the time of a run that did not finish.
func finite(seconds float64) *float64 { return lo.Ternary(seconds < perNodeLeft, &seconds, nil) }

func rolloutTime(t *trial) float64 {
	return lo.FromPtrOr(t.Summary.RolloutSeconds, perNodeLeft*float64(max(t.Summary.NodesOutdated, 1)))
}

func unfinished(t *trial) bool { return t.Summary.RolloutSeconds == nil }

func extraNodes(t *trial) float64 { return float64(t.Summary.PeakNodes - t.Summary.StartingNodes) }

func warmShare(t *trial, workload string) float64 {
	if w, measured := t.Workloads[workload]; measured {
		return w.MinWarmShare
	}
	return 1 // the run ended before the event that adds it
}

// leastWarm is the warm share that a workload keeps on 95% of the runs.
func leastWarm(trials []*trial, workload string) float64 {
	return -p95(trials, func(t *trial) float64 { return -warmShare(t, workload) })
}

// shortfall sums over the workloads, so that one that nothing can save does not hide what becomes of the rest.
func (g promise) shortfall(t *trial) (sum float64) {
	for _, key := range g.asked.workloads {
		gap := g.MinAvailable[key] - warmShare(t, key)
		// A default goal asks more than its plain share while the workload is scaled up, and the search's floor of one
		// that is unprotected. The real controllers' runs have no dips to show either.
		if dip := t.dips[key]; dip != nil && g.asked.byDefault[key] {
			for _, o := range dip.Overlaps {
				gap = max(gap, g.overlap[key]-o.Share)
			}
		}
		if gap > shareSlack {
			sum += gap
		}
	}
	return math.Round(sum/shareSlack) * shareSlack
}

func (g promise) overCap(t *trial) float64 {
	if g.MaxExtraNodes == nil {
		return 0
	}
	return max(0, extraNodes(t)-float64(*g.MaxExtraNodes))
}

func (g promise) keptBy(t *trial) bool {
	inTime := g.DeadlineSeconds == nil || rolloutTime(t) <= *g.DeadlineSeconds
	return !unfinished(t) && inTime && g.shortfall(t) == 0 && g.overCap(t) == 0 && g.closings.keptBy(t)
}

// metBy reports whether every run finished, and 95% kept to the goal.
func (g promise) metBy(trials []*trial) bool {
	return !slices.ContainsFunc(trials, unfinished) && len(trials)-lo.CountBy(trials, g.keptBy) <= spareSeeds(len(trials))
}

// standing judges some runs of a cell.
func (g promise) standing(c *cell, trials []*trial) result.Standing {
	s := result.Standing{
		Settings: c.Values, Verdict: lo.Ternary(g.metBy(trials), result.Meets, result.Misses),
		FirstSeed: trials[0].Seed, Seeds: len(trials), Kept: lo.CountBy(trials, g.keptBy),
		RolloutSeconds: finite(p95(trials, rolloutTime)), MedianSeconds: finite(median(trials, rolloutTime)),
		ExtraNodes: int(p95(trials, extraNodes)), WarmShare: 1, BrokeFreeze: len(trials) - lo.CountBy(trials, g.closings.keptBy),
	}
	margin := math.Inf(1)
	for _, workload := range slices.Sorted(maps.Keys(g.MinAvailable)) {
		share := leastWarm(trials, workload)
		if spare := share - g.MinAvailable[workload]; spare < margin {
			s.Workload, s.WarmShare, margin = workload, share, spare
		}
	}
	return s
}

// nearest is the goal that some finished runs all keep, eased from this one no more than it must be.
func (g promise) nearest(trials []*trial) *result.Goal {
	near := g.Goal
	near.MinAvailable = lo.MapValues(g.MinAvailable, func(share float64, key string) float64 {
		return min(share, sortedFigures(trials, func(t *trial) float64 { return warmShare(t, key) })[0])
	})
	if g.DeadlineSeconds != nil {
		near.DeadlineSeconds = new(max(*g.DeadlineSeconds, 60*math.Ceil(lo.Max(sortedFigures(trials, rolloutTime))/60)))
	}
	if g.MaxExtraNodes != nil {
		near.MaxExtraNodes = new(max(*g.MaxExtraNodes, int(lo.Max(sortedFigures(trials, extraNodes)))))
	}
	return &near
}

// listUnprotected puts first those that fall furthest.
func (p *planner) listUnprotected(g promise, c *cell) (list []result.Unprotected) {
	for key, share := range g.unprotected {
		u := result.Unprotected{Workload: key, Replicas: c.searched()[0].Workloads[key].Replicas, Goal: share, WarmShare: 1}
		for _, t := range c.allTrials() {
			u.WarmShare = min(u.WarmShare, warmShare(t, key))
		}
		for _, t := range p.asGentleAs(c, key) {
			u.WarmShare = min(u.WarmShare, lo.FromPtrOr(t.dips[key], measure.Dip{OneNode: 1}).OneNode)
		}
		list = append(list, u)
	}
	slices.SortFunc(list, func(a, b result.Unprotected) int {
		return cmp.Or(cmp.Compare(a.WarmShare, b.WarmShare), b.Replicas-a.Replicas, cmp.Compare(a.Workload, b.Workload))
	})
	return list
}
