package tune

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/sim/internal/measure"
)

// floors are what the search holds a setting to: the goal, eased where no setting can keep it.
type floors struct {
	// overlap is the least warm share to which several drifted nodes together may take each workload.
	overlap map[string]float64
	// excused are the workloads whose other dips count against no setting.
	excused       map[string]bool
	maxExtraNodes *int

	missesOnSeed map[int]int
}

// miss is one way in which a run broke the goal.
type miss struct {
	workload string   // "" for the cap on extra nodes
	share    float64  // that the workload fell to
	pools    []string // whose drift was to blame, or may have been
	overlap  bool
	trial    *trial
}

func newFloors(g goal) floors {
	return floors{overlap: maps.Clone(g.shares), excused: maps.Clone(g.byDefault), maxExtraNodes: g.maxExtraNodes}
}

// setFloors takes from slow runs what one node's drain does to each workload.
func (p *planner) setFloors(slow []*trial) {
	for key, share := range p.goal.shares {
		alone := lo.Map(slow, func(t *trial, _ int) float64 { return p.goal.unpacedShare(t, key) })
		slices.Sort(alone)
		p.overlap[key] = min(share, alone[len(alone)/2])
		// One seed may be the one that the goal spares.
		p.excused[key] = p.excused[key] || below(alone[1], share)
	}
}

func (p *planner) missesOf(t *trial) (misses []miss) {
	for _, key := range p.goal.workloads {
		dip := t.dips[key]
		if dip == nil { // the run ended before the event that adds it
			continue
		}
		overlaps := lo.Filter(dip.Overlaps, func(o measure.Overlap, _ int) bool { return below(o.Share, p.overlap[key]) })
		inOnePool := lo.Filter(overlaps, func(o measure.Overlap, _ int) bool { return len(o.Pools) == 1 })
		for _, o := range lo.CoalesceSliceOrEmpty(inOnePool, overlaps) {
			misses = append(misses, miss{key, o.Share, o.Pools, true, t})
		}
		if share := p.goal.unpacedShare(t, key); len(overlaps) == 0 && !p.excused[key] && below(share, p.goal.shares[key]) {
			misses = append(misses, miss{key, share, dip.Pools, false, t})
		}
	}
	if p.maxExtraNodes != nil && extraNodes(t) > float64(*p.maxExtraNodes) {
		misses = append(misses, miss{pools: slices.Sorted(maps.Keys(p.poolNodes)), trial: t})
	}
	return misses
}

// suspects are the picks of the pools that had a part in a miss.
func (c *cell) suspects(m miss) []*candidate {
	suspects := lo.Filter(c.picks, func(pick *candidate, _ int) bool { return lo.Some(pick.group.pools, m.pools) })
	return lo.CoalesceSliceOrEmpty(suspects, c.picks)
}

// harshest is the candidate that starts the most nodes in an hour.
func harshest(candidates []*candidate) *candidate {
	rate := func(c *candidate) float64 { return float64(c.nodes) / max(c.interval, time.Minute).Hours() }
	return slices.MaxFunc(candidates, func(a, b *candidate) int { return cmp.Compare(rate(a), rate(b)) })
}

// judge blames each miss on a candidate, easing the floors or joining groups where no slower setting would help.
func (p *planner) judge() {
	for again := true; again; {
		again = p.blame() || slices.ContainsFunc(p.groups, p.concede)
	}
}

// blame works out every candidate's misses anew. It stops, and reports so, if it has changed the floors or groups.
func (p *planner) blame() (changed bool) {
	p.missesOnSeed = map[int]int{}
	for _, c := range p.cells {
		for _, pick := range c.picks {
			pick.misses = nil
		}
	}
	for _, c := range p.cells {
		for _, t := range c.allTrials() {
			blamed := map[*candidate][]miss{}
			for _, m := range p.missesOf(t) {
				suspects := c.suspects(m)
				if m.overlap && lo.EveryBy(suspects, p.isSlow) && (p.join(suspects) || p.easeForUnprotected(m)) {
					return true
				}
				blamed[harshest(suspects)] = append(blamed[harshest(suspects)], m)
			}
			for pick, misses := range blamed {
				pick.misses = append(pick.misses, misses)
				p.missesOnSeed[t.nthSeed]++
			}
		}
	}
	return false
}

// isSlow reports whether a candidate of a present group is at least as gentle as its slow one.
func (p *planner) isSlow(c *candidate) bool {
	return slices.Contains(p.groups, c.group) && c.asGentleAs(c.group.slow)
}

// join makes one group of several whose openings have come too close together, and reports whether there were several.
func (p *planner) join(picks []*candidate) bool {
	if len(picks) < 2 || picks[0].interval == 0 {
		return false
	}
	parts := lo.Map(picks, func(c *candidate, _ int) *poolGroup { return c.group })
	pools := lo.FlatMap(parts, func(g *poolGroup, _ int) []string { return g.pools })
	slices.Sort(pools)
	joined := p.newGroup(pools...)
	if len(joined.candidates) == 0 {
		return false
	}
	p.groups = append(lo.Without(p.groups, parts...), joined)
	slices.SortFunc(p.groups, func(a, b *poolGroup) int { return cmp.Compare(a.pools[0], b.pools[0]) })
	return true
}

// easeForUnprotected lowers the floor of a workload that misses its goal in any case. It is not worth a longer rollout.
func (p *planner) easeForUnprotected(m miss) bool {
	if !below(p.overlap[m.workload], p.goal.shares[m.workload]) {
		return false
	}
	p.overlap[m.workload] = m.share
	return true
}

// concede eases what is asked of a group that has no candidate left, and reports whether it could. First it spares
// the misses that the goal does, and then it takes what the gentlest candidate gave.
func (p *planner) concede(g *poolGroup) bool {
	if len(g.open()) > 0 {
		return false
	}
	if g.spareMisses < spareSeeds(p.Seeds) {
		g.spareMisses = spareSeeds(p.Seeds)
		return true
	}
	misses := lo.Flatten(g.gentlestTried().misses)
	for _, m := range misses {
		switch {
		case m.workload == "":
			p.maxExtraNodes = new(max(*p.maxExtraNodes, int(extraNodes(m.trial))))
		case m.overlap:
			p.overlap[m.workload] = min(p.overlap[m.workload], m.share)
		default:
			p.excused[m.workload] = true
		}
	}
	return len(misses) > 0
}
