package scheduler

import (
	"math"
	"math/bits"
	"slices"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

// Each plugin scores from 0 to fullScore. The resource plugins have weight 1.
const (
	fullScore          = 100
	taintWeight        = 3
	nodeAffinityWeight = 2
	spreadWeight       = 2
	podAffinityWeight  = 2
)

// best scores the feasible nodes and picks one of the highest at random.
func (s *Scheduler) best(p *cluster.Pod, r *rules) *cluster.Node {
	w, nodes := p.Workload, s.feasible
	s.totals, s.raw = slices.Grow(s.totals[:0], len(nodes))[:len(nodes)], slices.Grow(s.raw[:0], len(nodes))[:len(nodes)]

	var mostDislikes, mostPreference int64
	for i, n := range nodes {
		s.totals[i] = leastAllocated(w, n) + balancedAllocation(w, n)
		mostDislikes = max(mostDislikes, w.OnTaints(n.Taints).Dislikes)
		mostPreference = max(mostPreference, w.OnShape(n.Shape).Preference)
	}
	for i, n := range nodes {
		if mostDislikes > 0 {
			s.totals[i] += taintWeight * (fullScore - fullScore*w.OnTaints(n.Taints).Dislikes/mostDislikes)
		}
		if mostPreference > 0 {
			s.totals[i] += nodeAffinityWeight * (fullScore * w.OnShape(n.Shape).Preference / mostPreference)
		}
	}
	s.scoreSpread(r)
	s.scorePodAffinity(r)

	highest, ties := slices.Max(s.totals), nodes[:0]
	for i, n := range nodes {
		if s.totals[i] == highest {
			ties = append(ties, n)
		}
	}
	draws := engine.Seed(p.UID).For("bind").Stream(0)
	return ties[draws.IntN(len(ties))]
}

// leastAllocated favours emptier nodes: the scheduler spreads where Karpenter packs.
func leastAllocated(w *cluster.Workload, n *cluster.Node) int64 {
	left := func(used, of int64) int64 { return max(0, of-used) * fullScore / max(of, 1) }
	cpu := left(n.ScoredCPU+w.ScoredCPU, n.Allocatable[cluster.CPU])
	return (cpu + left(n.ScoredMemory+w.ScoredMemory, n.Allocatable[cluster.Memory])) / 2
}

func balancedAllocation(w *cluster.Workload, n *cluster.Node) int64 {
	if w.Requests[cluster.CPU] == 0 && w.Requests[cluster.Memory] == 0 {
		return 0
	}
	used := func(r cluster.Resource) float64 {
		return float64(n.Allocatable[r]-n.Free[r]+w.Requests[r]) / float64(max(n.Allocatable[r], 1))
	}
	return int64((1 - math.Abs(used(cluster.CPU)-used(cluster.Memory))/2) * fullScore)
}

func (s *Scheduler) scoreSpread(r *rules) {
	if len(r.soft) == 0 {
		return
	}
	// A node that lacks one of the labels scores nothing.
	const unscored = -1
	for i, n := range s.feasible {
		s.raw[i] = 0
		if !r.soft[0].includesShape(r.w, n.Shape) {
			s.raw[i] = unscored
		}
	}
	weights := make([]float64, 0, 4)
	for _, c := range r.soft {
		c.count(r)
		weights = append(weights, math.Log(float64(s.domainsAmongFeasible(c.topology)+2)))
	}
	lowest, highest := int64(math.MaxInt64), int64(0)
	for i, n := range s.feasible {
		if s.raw[i] == unscored {
			continue
		}
		crowding := 0.0
		for j, c := range r.soft {
			crowding += float64(float64(c.around(n))*weights[j]) + float64(c.maxSkew-1)
		}
		s.raw[i] = int64(math.Round(crowding))
		lowest, highest = min(lowest, s.raw[i]), max(highest, s.raw[i])
	}
	for i, raw := range s.raw {
		switch {
		case raw == unscored:
		case highest == 0:
			s.totals[i] += spreadWeight * fullScore
		default:
			s.totals[i] += spreadWeight * (fullScore * (highest + lowest - raw) / highest)
		}
	}
}

func (s *Scheduler) domainsAmongFeasible(t *cluster.Topology) (domains int) {
	seen := make([]uint64, 1, 4)
	for i, n := range s.feasible {
		switch domain := t.Domain(n); {
		case s.raw[i] < 0 || domain == cluster.NoDomain:
		case t.Hostname:
			domains++
		default:
			seen = cluster.Grown(seen, domain/64)
			seen[domain/64] |= 1 << (domain % 64)
		}
	}
	for _, word := range seen {
		domains += bits.OnesCount64(word)
	}
	return domains
}

func (s *Scheduler) scorePodAffinity(r *rules) {
	if len(r.preferred) == 0 {
		return
	}
	clear(s.raw)
	for _, t := range r.preferred {
		t.count(s.c)
		for i, n := range s.feasible {
			s.raw[i] += t.weight * int64(t.around(n))
		}
	}
	lowest, highest := slices.Min(s.raw), slices.Max(s.raw)
	if highest == lowest {
		return
	}
	for i := range s.raw {
		s.totals[i] += podAffinityWeight * (fullScore * (s.raw[i] - lowest) / (highest - lowest))
	}
}
