package plan

import (
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
)

// Planner follows a cluster's events to keep the indexes that its plans are made from.
type Planner struct {
	// Round varies how ties are broken. The same round gives the same plans.
	Round int
	// Simulations counts the scheduling simulations that the real Karpenter would have run.
	Simulations int
	// CostKnown reports whether Karpenter's cluster state holds a bound pod's eviction cost now. The Balanced
	// policy needs it.
	CostKnown func(*cluster.Pod) bool

	*nodeIndex
	ties
	sim simulation

	// These are kept only to reuse their memory.
	openPools []openPool
	stranded  []queuedPod
	eligible  []*Node
	sortKeys  []sortKey
}

// New returns a planner for the fleet's cluster as it stands. Tests set noShortcuts to show that the caches and
// bounds change no result.
func New(fleet *karpenter.Fleet, noShortcuts bool) *Planner {
	p := &Planner{nodeIndex: newNodeIndex(fleet, noShortcuts)}
	p.sim = simulation{nodeIndex: p.nodeIndex, ties: &p.ties}
	return p
}

// Node returns the planner's record of a claim.
func (p *Planner) Node(n *cluster.Node) *Node { return p.byID[n.ID] }

// Template returns a pool as it is now.
func (p *Planner) Template(pool string) *Template {
	if p.catalog == nil {
		p.refresh()
	}
	return p.template(pool)
}

// Mark records whether a disruption command is removing the node.
func (p *Planner) Mark(n *Node, marked bool) {
	if n.marked != marked {
		n.marked = marked
		p.touch(n)
	}
}
