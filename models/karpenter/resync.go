package karpenter

import (
	"slices"
	"time"

	"github.com/driftsim/driftsim/models/cluster"
)

// StateResync is how often Karpenter's cluster state reads an unchanged NodeClaim, Node or pod again.
const StateResync = time.Minute

// HasBalancedPool reports whether a pool consolidates under the Balanced policy. Its verdicts can change while the
// cluster does not, since they depend on what Karpenter's cluster state has read last.
func (f *Fleet) HasBalancedPool() bool {
	return slices.ContainsFunc(f.Pools, func(p *Pool) bool {
		return p.Consolidates() && p.Object.Spec.Disruption.ConsolidationPolicy.IsBalanced()
	})
}

// SpreadResyncs gives each starting NodeClaim, Node and pod a seeded moment of the minute at which it is read. In a
// cluster that has run for a while, their resyncs are not in step. Only the Balanced policy can tell.
func (f *Fleet) SpreadResyncs(readClaim, readNode func(*cluster.Node), readPod func(*cluster.Pod)) {
	if !f.HasBalancedPool() {
		return
	}
	loop, moments := f.Cluster.Loop, f.Cluster.Seed.For("resync").Stream(0)
	sometime := func(read func(), exists func() bool) {
		visit := func() {
			if exists() { // Karpenter would take the read of a missing object for its deletion
				read()
			}
		}
		share := moments.Float64()
		// The reads of the minute before 0s are made in the same order, in the second half of the time that is left.
		loop.At(time.Duration(float64(loop.Now())/2*(1-share)), visit)
		loop.At(time.Duration(share*float64(StateResync)), visit)
	}
	for n := range f.Claims {
		sometime(func() { readClaim(n) }, n.Present)
		sometime(func() { readNode(n) }, n.Present)
		for _, p := range n.Pods {
			sometime(func() { readPod(p) }, func() bool { return !p.Gone })
		}
	}
}
