package plan

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/driftsim/driftsim/models/cluster"
)

// Node is a claim as the planner knows it. A node group's node has no Spec and no pool.
type Node struct {
	// What each pass reads of each candidate comes first, to lie together in memory.
	*cluster.Node
	NominatedUntil  time.Duration
	DriftedAt       time.Duration
	Price           float64 // what Karpenter takes the node to cost, which hides the price on its bill
	cost            float64 // of disrupting its pods
	pool            *Template
	movable         []queuedPod // in the order of placing; replaced, never changed
	listed          []queuedPod // movable, when it was last listed as a candidate
	stranded        []queuedPod // some of listed, which no cheaper node could hold; see cannotBeCheaper
	uid             cluster.UID
	listedIsMovable bool
	spot            bool
	blockKnown      bool
	block           cluster.Block // what keeps it from being a candidate, if blockKnown

	// Spec is the template that it was made from, whose taints, annotations and
	// terminationGracePeriod stay with it when the pool changes.
	Spec *karpv1.NodeClaimTemplate

	IdleSince time.Duration // consolidateAfter counts from here
	marked    bool          // a disruption command is removing it
	seenCost  float64       // its disruption cost in the real cluster state, if a DecisionChecker was shown that

	target
	indexed bool // it is in nodeIndex.nodes
	dirty   bool
	room    cluster.Resources // what is free, less the requests of DaemonSet pods yet to come
	guarded []guardedPod
	filing
}

// list notes the pods that the node has as it becomes a candidate.
func (n *Node) list() {
	if !n.listedIsMovable {
		n.listed, n.listedIsMovable, n.stranded = n.movable, true, n.stranded[:0]
	}
}

// Leaving reports whether the node's pods count as needing a new place.
// Karpenter cannot tell that a node group is ending one.
func (n *Node) Leaving() bool { return n.marked || n.Reached(cluster.ClaimDeleting) && !n.Grouped }

// known reports whether the node is in Karpenter's cluster state.
func (n *Node) known() bool {
	if n.Grouped {
		return n.Present()
	}
	return n.Reached(cluster.Launched) && !n.Reached(cluster.ClaimGone)
}

// initialized reports whether the Node exists and has Karpenter's initialized label. A node group's node needs no
// label.
func (n *Node) initialized() bool {
	return (n.Reached(cluster.Initialized) || n.Grouped) && n.Present()
}

// lastingTaints leaves out those that Karpenter expects a booting node to lose.
func (n *Node) lastingTaints() []corev1.Taint {
	taints := n.Spec.Spec.Taints
	if n.Reached(cluster.Registered) && n.Present() {
		taints = n.Taints.List
	}
	return slices.DeleteFunc(slices.Clone(taints), func(t corev1.Taint) bool {
		return scheduling.IsKnownEphemeralTaint(&t) ||
			slices.ContainsFunc(n.Spec.Spec.StartupTaints, func(s corev1.Taint) bool { return s.MatchTaint(&t) })
	})
}

// knownCapacity is the claim's until the Node exists.
func (n *Node) knownCapacity() *cluster.Resources {
	if n.Reached(cluster.NodeCreated) {
		return &n.Capacity
	}
	return &n.Planned.Capacity
}

func byName(a, b *Node) int { return strings.Compare(a.Name, b.Name) }

// nodeSet is some nodes, in order of name.
type nodeSet []*Node

// set adds or removes a node.
func (s *nodeSet) set(n *Node, member bool) {
	i, there := slices.BinarySearchFunc(*s, n, byName)
	switch {
	case member && !there:
		*s = slices.Insert(*s, i, n)
	case there && !member:
		*s = slices.Delete(*s, i, i+1)
	}
}
