package scheduler

import (
	"math"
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

// unscored stands in place of a score.
const unscored = -1

// zeroed reuses a buffer for n zeros.
func zeroed[T any](buffer []T, n int) []T { return append(buffer[:0], make([]T, n)...) }

// best scores the feasible nodes and picks one of the highest at random.
func (s *Scheduler) best(p *cluster.Pod, r *rules) *cluster.Node {
	w, nodes := p.Workload, s.feasible
	s.raw = zeroed(s.raw, len(nodes))

	mostDislikes, mostPreference := s.mostDislikes, int64(0)
	if affinity := w.Admitted.Spec.Affinity; affinity != nil && affinity.NodeAffinity != nil {
		for _, n := range nodes {
			mostPreference = max(mostPreference, w.OnShape(n.Shape).Preference)
		}
	}
	if mostDislikes > 0 {
		for i, n := range nodes {
			s.totals[i] += taintWeight * (fullScore - fullScore*w.OnTaints(n.Taints).Dislikes/mostDislikes)
		}
	}
	if mostPreference > 0 {
		for i, n := range nodes {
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
	raw, totals := s.raw, s.totals
	for _, topology := range r.soft[0].needs {
		if topology.Hostname {
			continue
		}
		for i, shape := range s.shapes {
			if topology.ShapeDomain(shape) == cluster.NoDomain {
				raw[i] = unscored
			}
		}
	}
	s.crowding = zeroed(s.crowding, len(s.feasible))
	crowding := s.crowding
	for _, c := range r.soft {
		c.count(r)
		weight, allowance := math.Log(float64(s.countAroundFeasible(&c.term)+2)), float64(c.maxSkew-1)
		for i, pods := range s.around {
			crowding[i] += float64(float64(pods)*weight) + allowance
		}
	}
	lowest, highest := int64(math.MaxInt64), int64(0)
	for i := range crowding {
		if raw[i] != unscored {
			raw[i] = int64(crowding[i] + 0.5) // rounds, since it is 0 or at least log 2
			lowest, highest = min(lowest, raw[i]), max(highest, raw[i])
		}
	}
	for i := range raw {
		switch raw[i] {
		case unscored:
		case lowest:
			totals[i] += spreadWeight * fullScore
		default:
			totals[i] += spreadWeight * (fullScore * (highest + lowest - raw[i]) / highest)
		}
	}
}

// countAroundFeasible fills s.around with the term's count in the domain of each feasible node that is scored,
// and returns how many domains those nodes are in.
func (s *Scheduler) countAroundFeasible(t *term) (domains int) {
	s.around = zeroed(s.around, len(s.feasible))
	around, raw := s.around, s.raw
	if t.topology.Hostname {
		for i, n := range s.feasible {
			if raw[i] != unscored {
				around[i] = t.pods.OnNode(n)
				domains++
			}
		}
		return domains
	}
	seen := make([]bool, 0, 64)
	for i, shape := range s.shapes {
		domain := t.topology.ShapeDomain(shape)
		if raw[i] == unscored || domain == cluster.NoDomain {
			continue
		}
		around[i] = t.inDomain(domain)
		seen = cluster.Grown(seen, domain)
		if !seen[domain] {
			seen[domain] = true
			domains++
		}
	}
	return domains
}

func (s *Scheduler) scorePodAffinity(r *rules) {
	if len(r.preferred) == 0 {
		return
	}
	clear(s.raw)
	for _, t := range r.preferred {
		t.count()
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
