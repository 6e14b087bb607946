package karpenter

import (
	"slices"
	"time"

	"gonum.org/v1/gonum/interp"
)

// Karpenter's own running time: the seconds that one drift evaluation takes in
// production clusters of these sizes, as reported in kubernetes-sigs/karpenter#3320.
var (
	reportedNodes   = []float64{20, 400, 900, 1700, 5100}
	reportedSeconds = []float64{0.3, 0.7, 2, 3.8, 26.8}

	// thinkFixed is the part that does not grow with the cluster: where the first line meets zero nodes.
	thinkFixed = reportedSeconds[0] -
		float64(reportedNodes[0]*(reportedSeconds[1]-reportedSeconds[0])/(reportedNodes[1]-reportedNodes[0]))
	reported = func() (curve interp.PiecewiseLinear) {
		// Fit never returns an error.
		_ = curve.Fit(append([]float64{0}, reportedNodes...), append([]float64{thinkFixed}, reportedSeconds...))
		return curve
	}()
)

// listingShare is the part of an evaluation's size-dependent time that goes
// to listing candidates. The rest is one scheduling simulation: the two cost
// about the same in a CPU profile of the real controllers at 100 nodes.
const listingShare = 0.5

const (
	// SingleNodeTimeout is when Karpenter abandons a search for single-node
	// consolidation. Here it caps the time charged, and the search goes to its end.
	SingleNodeTimeout = 3 * time.Minute
	// ConsolidationMemory is how long a search that found nothing stands if nothing changes.
	ConsolidationMemory = 5 * time.Minute
)

// Think is the virtual time that the steps of a disruption pass take.
type Think struct {
	BeforeDrift time.Duration // listing candidates, up to and including drift's
	AfterDrift  time.Duration // listing consolidation's, in a pass that gets that far
	Simulation  time.Duration // each scheduling simulation
	Start       time.Duration // making a drifted node's replacement: the part that does not grow with the cluster
}

// DriftEvaluation is the time of one drift evaluation at this size, on straight
// lines between the reports. Past the last it grows as they do there, about
// with the square of the size.
func DriftEvaluation(nodes int) time.Duration {
	return micros(thinkFixed + sizedThinking(nodes))
}

func sizedThinking(nodes int) float64 {
	beyond := max(1, float64(nodes)/reportedNodes[len(reportedNodes)-1])
	return float64(reported.Predict(float64(nodes))*beyond*beyond) - thinkFixed
}

func micros(seconds float64) time.Duration { return time.Duration(seconds*1e6) * time.Microsecond }

// Think gives the times for the cluster's present size.
func (f *Fleet) Think() Think {
	sized := f.ThinkScale * sizedThinking(len(f.Cluster.Nodes))
	listing := micros(sized * listingShare)
	methods := f.MethodOrder() // each lists candidates anew
	upToDrift := slices.Index(methods, Drift) + 1
	return Think{
		BeforeDrift: time.Duration(upToDrift) * listing, AfterDrift: time.Duration(len(methods)-upToDrift) * listing,
		Simulation: micros(sized * (1 - listingShare)), Start: micros(f.ThinkScale * thinkFixed),
	}
}
