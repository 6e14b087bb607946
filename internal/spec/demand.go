package spec

import (
	"time"

	"github.com/driftsim/driftsim/models/kube/hpa"
)

// Demand is what a run must know of the loads as a whole. Each is in its workload's manifest.
type Demand struct {
	// Until is the last point of the loads that do not repeat. A run does not settle before it.
	Until time.Duration
}

// DemandObjects are the manifests that turn demand into pods.
type DemandObjects struct {
	HPAs []*hpa.Spec // at most one for each target
}
