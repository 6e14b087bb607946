package cluster

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/engine"
)

// Node is one machine through its whole life: the NodeClaim that asks for it,
// the instance, and the Node object. All three go by the claim's name.
type Node struct {
	// The first four fields lie together in memory, since the scheduler reads them of hundreds of nodes for each pod.

	ID        int     // counts all claims from 0, and is never reused
	JoinOrder int     // counts all Node objects from 0, so it rises along Cluster.Joined
	Taints    *Taints // nil until NodeCreated
	*Machine          // nil until Launched

	// Free is what pods may still request. Terminating pods keep their share.
	Free Resources
	// ScoredCPU and ScoredMemory sum the pods' requests as kube-scheduler scores them.
	ScoredCPU, ScoredMemory int64
	Pods                    []*Pod
	Finished                []*Pod // of Jobs; they take no room

	Ordinal   int // counts the pool's claims
	Name      string
	UID       UID
	Pool      string // its NodePool, or its node group
	Grouped   bool   // it is a node group's, so no NodeClaim stands behind its milestones
	PoolHash  string
	CreatedAt time.Duration
	ExpiresAt time.Duration // Never if it does not
	SettledAt time.Duration // when a starting node last saw a pod come or go
	// DetachedAt is when the volumes of the pods that have left it are all detached.
	DetachedAt time.Duration

	// DoNotDisrupt is that annotation on a starting node itself, rather than in its pool's template.
	DoNotDisrupt bool
	// Outdated is set as soon as the node differs from what its pool would launch; Drifted, when Karpenter notices.
	Outdated       bool
	Drifted        string // the condition's reason, or ""
	Consolidatable bool
	Disruption     string // why Karpenter chose to remove it, or ""
	DrainBlock     Block
	Health

	reached uint16
}

// Machine is what a launch yields.
type Machine struct {
	Shape *Shape
	// Allocatable and Capacity are what the Node reports.
	Allocatable, Capacity Resources
	// Planned is what the NodeClaim says, and so what Karpenter goes by until the Node exists.
	Planned Size
	// Addresses is how many pods the CNI can give an address, or 0 for all that fit.
	Addresses int

	InstanceType string
	Zone         string
	CapacityType string
	Price        float64 // USD an hour
	Image        Image
	// StartupTaints are those that it registers with and something else removes.
	StartupTaints []corev1.Taint
}

// Size is a node's capacity, and the part of it that pods may request.
type Size struct{ Capacity, Allocatable Resources }

// Image is what a node took from its node class at launch.
type Image struct {
	ClassHash, AMI, SecurityGroups, Subnet string
}

func (n *Node) String() string { return "node " + n.Name }

// Reached reports whether the node has passed a milestone.
func (n *Node) Reached(milestone EventType) bool { return n.reached&(1<<milestone) != 0 }

// Present reports whether the Node object exists.
func (n *Node) Present() bool { return n.Reached(NodeCreated) && !n.Reached(NodeGone) }

// PoolRef is "nodepool/name" or "nodegroup/name".
func (n *Node) PoolRef() string {
	if n.Grouped {
		return "nodegroup/" + n.Pool
	}
	return "nodepool/" + n.Pool
}

// LaunchOrder sorts nodes by pool, and within one by age.
func LaunchOrder(a, b *Node) int { return cmp.Or(cmp.Compare(a.Pool, b.Pool), a.Ordinal-b.Ordinal) }

// NewNode names a pool's next claim, which exists once passed to CreateClaim.
// Names are random because Karpenter tries nodes in order of name.
func (c *Cluster) NewNode(pool string) *Node {
	n := &Node{Pool: pool, Ordinal: c.poolClaims[pool], DetachedAt: -engine.Never}
	c.poolClaims[pool]++
	stream := c.Seed.For("node-name", pool).Stream(n.Ordinal)
	n.UID = UID(stream.Uint64())
	for n.Name == "" || c.names[n.Name] {
		n.Name = pool + "-" + suffix(stream.Uint64())
	}
	c.names[n.Name] = true
	return n
}

// CreateClaim adds a claim made at the given time from the pool template with the given hash.
func (c *Cluster) CreateClaim(n *Node, poolHash string, at time.Duration, expireAfter *time.Duration) {
	n.ID, n.PoolHash, n.CreatedAt, n.ExpiresAt = c.claimsMade, poolHash, Second(at), engine.Never
	if expireAfter != nil {
		n.ExpiresAt = n.CreatedAt + *expireAfter
	}
	c.claimsMade++
	c.Nodes = append(c.Nodes, n)
	c.Reach(n, ClaimCreated)
}

// Launch gives a claim its instance.
func (c *Cluster) Launch(n *Node, m *Machine) {
	n.Machine, n.Free = m, m.Allocatable
	c.Reach(n, Launched)
}

// Join creates the Node object, with the taints that it registers with.
func (c *Cluster) Join(n *Node, taints []corev1.Taint) {
	n.Taints = c.InternTaints(nil)
	n.Shape.Nodes++
	n.JoinOrder = c.joins
	c.joins++
	c.Joined = append(c.Joined, n)
	c.Reach(n, NodeCreated)
	c.SetTaints(n, taints)
}

// Reach passes a milestone, unless the node has already. NodeReady waits for a fault to end.
func (c *Cluster) Reach(n *Node, milestone EventType) {
	if n.Reached(milestone) {
		return
	}
	if milestone == NodeReady && n.Stalled() {
		n.readyHeld = true
		return
	}
	n.reached |= 1 << milestone
	switch milestone {
	case NodeGone:
		n.Shape.Nodes--
		c.Joined = without(c.Joined, n)
		for _, p := range n.Pods {
			p.Workload.tally(n, -1, p.Terminating)
		}
	case ClaimGone:
		c.Nodes = without(c.Nodes, n)
	}
	c.emit(Event{Type: milestone, Node: n})
}

// SetTaints replaces a node's taints.
func (c *Cluster) SetTaints(n *Node, taints []corev1.Taint) {
	before := n.Taints
	n.Taints = c.InternTaints(taints)
	c.emitMissing(TaintAdded, n, n.Taints, before)
	c.emitMissing(TaintRemoved, n, before, n.Taints)
}

func (c *Cluster) emitMissing(t EventType, n *Node, these, from *Taints) {
	for i := range these.List {
		if !from.Has(these.List[i]) {
			c.emit(Event{Type: t, Node: n, Taint: &these.List[i]})
		}
	}
}

// Taint adds a taint, unless one with its key and effect is there.
func (c *Cluster) Taint(n *Node, taint corev1.Taint) {
	if !n.Taints.Has(taint) {
		c.SetTaints(n, append(slices.Clone(n.Taints.List), taint))
	}
}

// Untaint removes the taint with this key and effect, if any.
func (c *Cluster) Untaint(n *Node, taint corev1.Taint) {
	if n.Taints.Has(taint) {
		c.SetTaints(n,
			slices.DeleteFunc(slices.Clone(n.Taints.List), func(t corev1.Taint) bool { return t.MatchTaint(&taint) }))
	}
}

// SetOutdated records whether a node differs from what its pool would launch now.
func (c *Cluster) SetOutdated(n *Node, outdated bool) {
	set(c, n, &n.Outdated, outdated, OutdatedChanged)
}

// SetDrifted records the reason of the claim's Drifted condition.
func (c *Cluster) SetDrifted(n *Node, reason string) { set(c, n, &n.Drifted, reason, DriftedChanged) }

// SetConsolidatable records the claim's Consolidatable condition.
func (c *Cluster) SetConsolidatable(n *Node, is bool) {
	set(c, n, &n.Consolidatable, is, ConsolidatableChanged)
}

// SetDisruption records why the autoscaler is removing a node, or with "" that it gave up.
func (c *Cluster) SetDisruption(n *Node, reason string) {
	set(c, n, &n.Disruption, reason, DisruptionChanged)
}

func set[T comparable](c *Cluster, n *Node, field *T, value T, t EventType) {
	if *field != value {
		*field = value
		c.emit(Event{Type: t, Node: n})
	}
}
