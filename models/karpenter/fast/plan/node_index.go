package plan

import (
	"slices"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
)

// nodeIndex follows a cluster's events, and keeps its nodes filed by what plans ask of them. An event only notes
// what has changed, and refresh does the work.
type nodeIndex struct {
	*catalog // nil after a pool, class or workload has changed

	fleet       *karpenter.Fleet
	c           *cluster.Cluster
	noShortcuts bool

	byID  []*Node
	nodes nodeSet // the known ones

	stale    bool
	allStale bool    // a PDB has been added, edited or deleted
	changed  []*Node // the dirty ones
	// shapesVersion moves on when a shape gets its first Node or loses its last.
	shapesVersion int
	blockers

	// As of the last refresh:
	version     int
	unavailable nodeSet // leaving or not Ready, so they use up the budget
	anyMayStay  bool    // see podClass.mayStay
	// The initialized nodes that are not leaving, by the methods that may want them:
	drifted, emptied, underused nodeSet
	vacancyLog
	waitingPods
}

// filing is where the index has a node.
type filing struct {
	sets    [4]bool           // whether it is in unavailable, drifted, emptied and underused
	active  bool              // it is among its pool's active nodes
	counted cluster.Resources // what it then adds to the pool's use
	vacancy *vacancy          // nil if no pod can go to it
}

func newNodeIndex(fleet *karpenter.Fleet, noShortcuts bool) *nodeIndex {
	c := fleet.Cluster
	ix := &nodeIndex{fleet: fleet, c: c, noShortcuts: noShortcuts}
	for _, n := range c.Nodes {
		ix.add(n).IdleSince = n.SettledAt
		if ix.byID[n.ID].known() {
			ix.nodes = append(ix.nodes, ix.byID[n.ID])
			ix.byID[n.ID].indexed = true
		}
	}
	slices.SortFunc(ix.nodes, byName)
	ix.followCatalog()
	ix.followBlockers()
	ix.followPending()
	c.On(func(e cluster.Event) { ix.add(e.Node) }, cluster.ClaimCreated)
	c.On(ix.follow, cluster.Launched, cluster.NodeCreated, cluster.Registered,
		cluster.Initialized, cluster.ConditionChanged, cluster.TaintAdded, cluster.TaintRemoved,
		cluster.DriftedChanged, cluster.ConsolidatableChanged,
		cluster.ClaimDeleting, cluster.NodeGone, cluster.ClaimGone,
		cluster.PodBound, cluster.PodEvicted, cluster.PodDeleted, cluster.PodGone)
	return ix
}

func (ix *nodeIndex) followCatalog() {
	ix.fleet.OnChange(func() { ix.catalog = nil })
	ix.fleet.OnLearned(func() { ix.catalog = nil })
	ix.fleet.OnHidden(func() {
		if ix.catalog != nil {
			ix.forgetOfferings()
			for _, n := range ix.nodes {
				n.stranded = nil
			}
		}
	})
	ix.c.On(func(e cluster.Event) {
		if e.Type == cluster.WorkloadAdded || e.Workload.Deleted {
			ix.catalog = nil
		}
	}, cluster.WorkloadAdded, cluster.WorkloadScaled)
}

func (ix *nodeIndex) add(n *cluster.Node) *Node {
	node := &Node{Node: n, NominatedUntil: -engine.Never, uid: n.UID}
	if !n.Grouped {
		node.Spec = &ix.fleet.Pool(n.Pool).Object.Spec.Template
	}
	node.target = target{node: node}
	ix.byID = cluster.Grown(ix.byID, n.ID)
	ix.byID[n.ID] = node
	return node
}

func (ix *nodeIndex) follow(e cluster.Event) {
	if e.Node == nil {
		return
	}
	n := ix.byID[e.Node.ID]
	ix.touch(n)
	if e.Type <= cluster.ClaimGone && n.indexed != n.known() { // a milestone
		n.indexed = n.known()
		ix.nodes.set(n, n.indexed)
	}
	if e.Type == cluster.NodeCreated && n.Shape.Nodes == 1 || e.Type == cluster.NodeGone && n.Shape.Nodes == 0 {
		ix.shapesVersion++
	}
}

// touch has the next refresh look at a node.
func (ix *nodeIndex) touch(n *Node) {
	ix.stale = true
	if !n.dirty {
		n.dirty = true
		ix.changed = append(ix.changed, n)
	}
}

// refresh brings the index up to date.
func (ix *nodeIndex) refresh() {
	if ix.catalog == nil || ix.allStale || ix.noShortcuts {
		ix.startOver()
	}
	if !ix.stale {
		return
	}
	ix.stale = false
	ix.version++
	for _, n := range ix.changed {
		n.dirty, n.blockKnown = false, false
		if n.active {
			n.pool.active--
			n.pool.used.Sub(&n.counted)
			n.active = false
		}
		if n.known() {
			ix.refreshNode(n)
		}
		ix.file(n)
	}
	ix.changed = ix.changed[:0]
	ix.listWaiting()
}

// startOver empties the index, and has every node filed anew.
func (ix *nodeIndex) startOver() {
	if ix.catalog == nil {
		ix.catalog = newCatalog(ix.fleet)
	}
	ix.stale, ix.allStale = true, false
	ix.unavailable, ix.drifted, ix.emptied, ix.underused = nil, nil, nil, nil
	ix.dropVacancyLog()
	ix.forgetPending()
	for _, t := range ix.pools {
		t.used, t.active = cluster.Resources{}, 0
	}
	ix.anyMayStay = false
	for _, k := range ix.podClasses {
		k.mayStay = ix.noShortcuts || k.protection > 0 || len(k.PDBs) > 1 || len(k.PDBs) == 1 && k.PDBs[0].Forbids
		k.mayStay = k.mayStay && !ix.fleet.Behavior.LaunchesForPodsThatStay
		ix.anyMayStay = ix.anyMayStay || k.mayStay
	}
	for _, n := range ix.nodes {
		ix.touch(n)
	}
	for _, n := range ix.changed {
		n.filing = filing{}
	}
}

// file puts a node where it now belongs.
func (ix *nodeIndex) file(n *Node) {
	staying := n.known() && !n.Leaving()
	if staying && !n.Grouped {
		n.active, n.counted = true, *n.knownCapacity()
		n.pool.active++
		n.pool.used.Add(&n.counted)
	}
	settled := staying && n.initialized()
	sets := [...]bool{
		n.known() && (n.Leaving() || n.Unhealthy != ""),
		settled && n.Drifted != "",
		settled && n.Consolidatable && ix.empty(n),
		settled && n.Consolidatable && !ix.empty(n),
	}
	for i, set := range [...]*nodeSet{&ix.unavailable, &ix.drifted, &ix.emptied, &ix.underused} {
		if sets[i] != n.sets[i] {
			set.set(n, sets[i])
		}
	}
	n.sets = sets
	ix.setVacancy(n, staying && (ix.smallest.Fits(&n.room) || ix.noShortcuts))
}

// refreshNode recomputes the free room, the movable pods and the disruption cost of one node.
func (ix *nodeIndex) refreshNode(n *Node) {
	n.cost, n.Price, n.spot = 1, ix.fleet.Quote(n.Node), n.CapacityType == karpv1.CapacityTypeSpot
	if !n.Grouped {
		n.pool = ix.template(n.Pool)
	}
	n.base = ix.reqsOfShape(n.Shape)
	n.taints = n.Taints
	if !n.initialized() {
		n.taints = ix.c.InternTaints(n.lastingTaints())
	}
	owed := ix.daemonRequests(n)
	n.movable, n.listedIsMovable, n.stranded = nil, false, n.stranded[:0]
	n.guarded = n.guarded[:0]
	for _, pod := range n.Pods {
		k := ix.podClasses[pod.Workload.ID]
		n.guard(pod, k)
		switch {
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
