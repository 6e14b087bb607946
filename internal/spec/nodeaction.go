package spec

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/models/cluster"
)

// NodeAction is something done to nodes, or that befalls them. Exactly one of
// Taint, Untaint, Fault and Drain is set. A cordon is its taint.
type NodeAction struct {
	Nodes Selection

	Taint   *corev1.Taint
	Untaint *corev1.Taint // with no effect, it matches any
	Failure cluster.NodeFailure
	Drain   bool
	// For is how long the fault lasts, or the drain of one node may take. 0 is no limit.
	For time.Duration
}
