package karpenter

import (
	"time"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/driftsim/driftsim/models/cluster"
)

// Method is a way to choose nodes for disruption.
type Method int

// The methods, in the order that a pass of the linked version tries them.
const (
	Emptiness Method = iota
	StaticDrift
	Drift
	MultiNode
	SingleNode
	Methods
)

// MethodOrder lists the methods that the release has, in the order that a pass tries them.
func (s Settings) MethodOrder() []Method {
	switch {
	case s.Behavior.DriftBeforeEmptiness:
		return driftFirst
	case s.Behavior.NoStaticDrift:
		return withoutStatic
	}
	return allMethods
}

var (
	allMethods    = []Method{Emptiness, StaticDrift, Drift, MultiNode, SingleNode}
	withoutStatic = []Method{Emptiness, Drift, MultiNode, SingleNode}
	driftFirst    = []Method{Drift, Emptiness, MultiNode, SingleNode}
)

func (m Method) String() string {
	return [...]string{"emptiness", "static drift", "drift", "multi-node consolidation", "single-node consolidation"}[m]
}

// Reason is the one whose budget the method spends.
func (m Method) Reason() karpv1.DisruptionReason {
	switch m {
	case Emptiness:
		return karpv1.DisruptionReasonEmpty
	case StaticDrift, Drift:
		return karpv1.DisruptionReasonDrifted
	}
	return karpv1.DisruptionReasonUnderutilized
}

// Drifts reports whether the method replaces drifted nodes.
func (m Method) Drifts() bool { return m == StaticDrift || m == Drift }

// RegistrationTimeout is how long Karpenter waits for a new claim's node to register.
const RegistrationTimeout = 15 * time.Minute

// ValidationDelay is how long consolidation waits before it checks a decision again.
const ValidationDelay = 15 * time.Second

// Decision is what a Karpenter means to do. The zero value is nothing.
type Decision struct {
	Remove   []*cluster.Node
	Launch   []Launch
	Nominate []*cluster.Node // the existing nodes that pods are expected on
}

// Launch is a claim that is to be made.
type Launch struct {
	Pool         string
	Types        []string
	Requirements scheduling.Requirements
	Pods         []*cluster.Pod
}

// Marks are what Karpenter knows of a node beyond what the cluster shows.
type Marks struct {
	Nominated bool
	Leaving   bool // marked for deletion, or deleting
	DriftedAt time.Duration
	IdleSince time.Duration // consolidateAfter counts from here
	// DisruptionCost is the node's weight in the Balanced policy's totals when it is no candidate.
	DisruptionCost float64
}

// DecisionObserver is shown each step of the real controllers' decisions, while the
// world stands as they saw it.
type DecisionObserver interface {
	// See comes before each of the other calls, for every launched node.
	See(n *cluster.Node, marks Marks)
	Provisioned(d Decision)
	// Listed gives a method's candidates, in the order that it tries them, and its budgets by pool.
	Listed(m Method, round int, candidates []*cluster.Node, budgets map[string]int)
	// TriedDrift gives the verdict on one of the candidates last listed.
	TriedDrift(n *cluster.Node, d Decision)
	// Proposed gives what any other method made of the candidates last listed.
	Proposed(m Method, d Decision)
	// Validated gives the nodes of the last proposal that may still go.
	Validated(m Method, nodes []*cluster.Node)
}
