package plan

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/driftsim/driftsim/engine"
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

	fleet       *karpenter.Fleet
	c           *cluster.Cluster
	noShortcuts bool // take no shortcuts

	byID    []*Node
	nodes   []*Node // the known ones, by name
	pending []*cluster.Pod

	*catalog // nil after a pool, class or workload has changed
	view
	sim      simulation
	sortKeys []sortKey
	sorted   [karpenter.Methods]struct{ from, to []sortKey } // the last sort for each method
	ties
}

// view is the indexes that simulations share until the cluster changes.
type view struct {
	stale         bool
	version       int
	nodesWithRoom []*Node     // those that some pod might fit on, in the order that Karpenter tries them
	waiting       []queuedPod // pending pods and those of leaving nodes, in the order that it places them
	unavailable   []*Node     // leaving or not Ready, so they use up the budget
}

// Node is a claim as the planner knows it. A node group's node has no Spec and no pool.
type Node struct {
	*cluster.Node
	// Spec is the template that it was made from, whose taints, annotations and
	// terminationGracePeriod stay with it when the pool changes.
	Spec *karpv1.NodeClaimTemplate

	// Price is what Karpenter takes the node to cost, which hides the price on its bill.
	Price float64

	NominatedUntil time.Duration
	DriftedAt      time.Duration
	IdleSince      time.Duration // consolidateAfter counts from here
	marked         bool          // a disruption command is removing it
	seenCost       float64       // its disruption cost in the real cluster state, if a DecisionChecker was shown that

	target
	pool    *Template
	dirty   bool
	room    cluster.Resources // what is free, less the requests of DaemonSet pods yet to come
	movable []queuedPod       // in the order of placing; replaced, never changed
	listed  []queuedPod       // movable, when it was last listed as a candidate
	cost    float64           // of disrupting its pods
}

// New returns a planner for the fleet's cluster as it stands. Tests set noShortcuts to show that the caches and
// bounds change no result.
func New(fleet *karpenter.Fleet, noShortcuts bool) *Planner {
	c := fleet.Cluster
	p := &Planner{fleet: fleet, c: c, noShortcuts: noShortcuts}
	for _, n := range c.Nodes {
		p.add(n).IdleSince = n.SettledAt
		if p.byID[n.ID].known() {
			p.nodes = append(p.nodes, p.byID[n.ID])
		}
	}
	slices.SortFunc(p.nodes, byName)
	for _, w := range c.Workloads {
		for _, pod := range w.Pods {
			if pod.Unschedulable && !w.Daemon() {
				p.pending = append(p.pending, pod)
			}
		}
	}
	fleet.OnChange(func() { p.catalog = nil })
	fleet.OnLearned(func() { p.catalog = nil })
	fleet.OnHidden(p.ForgetOfferings)
	c.On(func(cluster.Event) { p.catalog = nil }, cluster.WorkloadAdded)
	c.On(func(e cluster.Event) {
		if e.Workload.Deleted {
			p.catalog = nil
		}
	}, cluster.WorkloadScaled)
	known := map[*cluster.PDB]bool{}
	c.On(func(e cluster.Event) {
		if !known[e.PDB] { // an edit makes a new one
			known[e.PDB], p.stale = true, true
		}
	}, cluster.PDBChanged)
	c.On(func(cluster.Event) { p.stale = true }, cluster.PDBDeleted, cluster.PodNominated)
	c.On(func(e cluster.Event) { p.add(e.Node) }, cluster.ClaimCreated)
	c.On(p.follow, cluster.Launched, cluster.NodeCreated, cluster.Registered,
		cluster.Initialized, cluster.ConditionChanged, cluster.TaintAdded, cluster.TaintRemoved,
		cluster.ClaimDeleting, cluster.NodeGone, cluster.ClaimGone, cluster.PodUnschedulable,
		cluster.PodBound, cluster.PodEvicted, cluster.PodDeleted, cluster.PodGone)
	return p
}

func byName(a, b *Node) int { return strings.Compare(a.Name, b.Name) }

func (p *Planner) add(n *cluster.Node) *Node {
	node := &Node{Node: n, NominatedUntil: -engine.Never, dirty: true}
	if !n.Grouped {
		node.Spec = &p.fleet.Pool(n.Pool).Object.Spec.Template
	}
	node.target = target{node: node}
	p.byID = cluster.Grown(p.byID, n.ID)
	p.byID[n.ID] = node
	return node
}

func (p *Planner) follow(e cluster.Event) {
	p.stale = true
	if e.Node == nil {
		if e.Type == cluster.PodUnschedulable && !e.Workload.Daemon() {
			p.pending = append(p.pending, e.Pod)
		}
		return
	}
	n := p.byID[e.Node.ID]
	n.dirty = true
	if e.Type <= cluster.ClaimGone { // a milestone
		switch i, there := slices.BinarySearchFunc(p.nodes, n, byName); {
		case !there && n.known():
			p.nodes = slices.Insert(p.nodes, i, n)
		case there && !n.known():
			p.nodes = slices.Delete(p.nodes, i, i+1)
		}
	}
}

// Node returns the planner's record of a claim.
func (p *Planner) Node(n *cluster.Node) *Node { return p.byID[n.ID] }

// Mark records whether a disruption command is removing the node.
func (p *Planner) Mark(n *Node, marked bool) {
	if n.marked != marked {
		n.marked, p.stale = marked, true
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

// refresh brings the view up to date.
func (p *Planner) refresh() {
	rebuilt := p.catalog == nil
	if rebuilt {
		p.catalog = newCatalog(p)
	} else if !p.stale && !p.noShortcuts {
		return
	}
	p.stale, p.nodesWithRoom, p.waiting, p.unavailable = false, p.nodesWithRoom[:0], p.waiting[:0], p.unavailable[:0]
	p.version++
	for _, t := range p.pools {
		t.used, t.active = cluster.Resources{}, 0
	}
	for _, k := range p.podClasses {
		k.mayStay = p.noShortcuts || k.protection > 0 || len(k.PDBs) > 1 || len(k.PDBs) == 1 && k.PDBs[0].Forbids
		k.mayStay = k.mayStay && !p.fleet.Behavior.LaunchesForPodsThatStay
	}
	var booting []*Node
	for _, n := range p.nodes {
		if n.dirty || rebuilt || p.noShortcuts {
			p.refreshNode(n)
		}
		if n.Leaving() || n.Unhealthy != "" {
			p.unavailable = append(p.unavailable, n)
		}
		if n.Leaving() {
			for _, e := range n.movable {
				e.origin = leavingNode
				p.waiting = append(p.waiting, e)
			}
			continue
		}
		if !n.Grouped {
			n.pool.active++
			if n.pool.limited {
				n.pool.used.Add(n.knownCapacity())
			}
		}
		switch {
		case !p.smallest.Fits(&n.room) && !p.noShortcuts:
		case n.initialized():
			p.nodesWithRoom = append(p.nodesWithRoom, n)
		default:
			booting = append(booting, n)
		}
	}
	p.nodesWithRoom = append(p.nodesWithRoom, booting...)

	p.pending = slices.DeleteFunc(p.pending, func(pod *cluster.Pod) bool { return pod.Node != nil || pod.Gone })
	for _, pod := range p.pending {
		if k := p.podClasses[pod.Workload.ID]; !k.ignored && pod.Nominated == nil {
			p.waiting = append(p.waiting, queuedPod{pod: pod, class: k, origin: unbound, workload: int32(k.ID)})
		}
	}
	slices.SortFunc(p.waiting, placingOrder)
}

// refreshNode recomputes the free room, the movable pods and the disruption cost of one node.
func (p *Planner) refreshNode(n *Node) {
	n.dirty, n.cost, n.Price = false, 1, p.fleet.Quote(n.Node)
	if !n.Grouped {
		n.pool = p.Template(n.Pool)
	}
	n.base = p.reqsOfShape(n.Shape)
	n.taints = n.Taints
	if !n.initialized() {
		n.taints = p.c.InternTaints(n.lastingTaints())
	}
	owed := p.daemonRequests(n)
	n.movable = nil
	for _, pod := range n.Pods {
		switch k := p.podClasses[pod.Workload.ID]; {
		case k.Daemon():
			owed.Sub(&k.Requests)
		case karpenter.NeedsRoom(pod) && n.Present():
			if n.movable == nil {
				n.movable = make([]queuedPod, 0, len(n.Pods))
			}
			n.movable = append(n.movable, queuedPod{pod: pod, class: k, origin: candidateNode, workload: int32(k.ID)})
			n.cost += k.evictionCost
		}
	}
	slices.SortFunc(n.movable, placingOrder)
	for r := range owed {
		n.room[r] = n.Free[r] - max(owed[r], 0)
	}
	if !n.Reached(cluster.NodeCreated) {
		n.room.Sub(&n.Allocatable)
		n.room.Add(&n.Planned.Allocatable)
	}
}

// knownCapacity is the claim's until the Node exists.
func (n *Node) knownCapacity() *cluster.Resources {
	if n.Reached(cluster.NodeCreated) {
		return &n.Capacity
	}
	return &n.Planned.Capacity
}

// origin is why a pod is in a simulation.
type origin uint8

const (
	unbound origin = iota
	candidateNode
	leavingNode
)

type queuedPod struct {
	pod      *cluster.Pod
	class    *podClass
	origin   origin
	workload int32 // its ID, to save following the pointers
}

// placingOrder is largest first, then oldest, then by UID.
func placingOrder(a, b queuedPod) int {
	if a.class.size != b.class.size {
		return a.class.size - b.class.size
	}
	if a.pod.CreatedAt != b.pod.CreatedAt {
		return cmp.Compare(a.pod.CreatedAt, b.pod.CreatedAt)
	}
	return cmp.Compare(a.pod.UID, b.pod.UID)
}
