package plan

import (
	"slices"

	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

// ties holds what decides the choices that the real Karpenter leaves to Go's map order.
type ties struct {
	round int  // Planner.Round, as of this search
	try   int  // counts the repeats of a search, from 0
	tied  bool // the last simulation had a choice
	// hints give the requirements of the claim that a pod went to upstream.
	hints map[*cluster.Pod]scheduling.Requirements
	// accept, if set, says whether a plan is one that the search was for.
	accept func(candidates []*Node, plan *Plan) bool
	// firstPool, if set, has the first turn in single-node consolidation.
	firstPool *Template
}

// oneOf picks one of several equally good domains. Like upstream it picks anew for each attempt, but the pick is a
// function of the attempt and the round, so repeating a simulation gives the same result.
func (s *simulation) oneOf(domains []int, try attempt, c *domainCounts, nth int) []int {
	if len(domains) <= 1 {
		return domains
	}
	s.tied = true
	pod, where := try.pod, 0
	if len(try.at.placed) > 0 {
		where = -1 - try.at.placed[0].order
	} else if t := try.at.reqs; try.at.node == nil {
		where = t.template.index
	} else if c.key.unknown != nil { // each node is a fresh choice, since its own domain is not seen
		where = try.at.node.ID
	}
	key := uint64(pod.UID)
	// Identities are numbered as they are first needed, which depends on where earlier simulations stopped.
	rule := slices.IndexFunc(try.v.groups, func(g *topologyGroup) bool { return g.identity == c.identity })
	for _, part := range [...]int{rule, nth, try.v.relaxations, len(s.placements), where} {
		key = key*1_000_003 + uint64(part)
	}
	stream := engine.Seed(key).Stream(s.round<<20 + s.try)
	i := stream.IntN(len(domains))
	if hint, ok := s.hints[pod]; ok && (s.try < 2 || stream.IntN(4) > 0) {
		for range domains {
			if hint.Get(c.key.label).Has(c.key.values[domains[i]]) {
				break
			}
			i = (i + 1) % len(domains)
		}
	}
	return domains[i : i+1]
}
