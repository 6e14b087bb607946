package karpenter

import "time"

// Karpenter's own running time. kubernetes-sigs/karpenter#3320 reports one drift
// evaluation in production at 0.3 s for 20 nodes, 3.8 s for 1,700 and 26.8 s for
// 5,100. These are the terms, in seconds, of the parabola through those points.
const (
	thinkFixed          = 0.29
	thinkPerNode        = 4.97e-4
	thinkPerNodeSquared = 9.22e-7
	// listingShare is the part of an evaluation's size-dependent time that goes
	// to listing candidates. The rest is one scheduling simulation: the two cost
	// about the same in a CPU profile of the real controllers at 100 nodes.
	listingShare = 0.5
)

// Each method of a pass lists candidates anew.
const (
	listingsUpToDrift  = 3 // emptiness, static drift, drift
	listingsAfterDrift = 2 // multi- and single-node consolidation
)

const (
	// SingleNodeTimeout is when Karpenter abandons a search for single-node
	// consolidation. Here it caps the time charged, and the search goes to its end.
	SingleNodeTimeout = 3 * time.Minute
	// ConsolidationMemory is how long a fruitless search stands if nothing changes.
	ConsolidationMemory = 5 * time.Minute
)

// Think is the virtual time that the steps of a disruption pass take.
type Think struct {
	BeforeDrift time.Duration // listing candidates, up to and including drift's
	AfterDrift  time.Duration // listing consolidation's, in a pass that gets that far
	Simulation  time.Duration // each scheduling simulation
	Start       time.Duration // making a drifted node's replacement: the part that does not grow with the cluster
}

// DriftEvaluation is the reported time of one drift evaluation at this size.
func DriftEvaluation(nodes int) time.Duration {
	return micros(thinkFixed + sizedThinking(nodes))
}

func sizedThinking(nodes int) float64 {
	n := float64(nodes)
	return float64(thinkPerNode*n) + float64(thinkPerNodeSquared*n*n)
}

func micros(seconds float64) time.Duration { return time.Duration(seconds*1e6) * time.Microsecond }

// Think gives the times for the cluster's present size.
func (f *Fleet) Think() Think {
	sized := f.ThinkScale * sizedThinking(len(f.Cluster.Nodes))
	listing := micros(sized * listingShare)
	return Think{
		BeforeDrift: listingsUpToDrift * listing, AfterDrift: listingsAfterDrift * listing,
		Simulation: micros(sized * (1 - listingShare)), Start: micros(f.ThinkScale * thinkFixed),
	}
}
