package scheduler

import (
	"slices"
	"sort"

	"github.com/driftsim/driftsim/models/cluster"
)

// maxPodSizes bounds the memory of a roomIndex.
const maxPodSizes = 1024

// roomIndex knows which nodes have room for each size of pod, so that a search passes over the full ones.
type roomIndex struct {
	c *cluster.Cluster
	// changed are the nodes that have come or gone, or whose pods have, since bySize was last cleared.
	changed []*cluster.Node
	bySize  map[podSize]*nodesWithRoom
}

// podSize is all that decides whether a node's resources and labels suit a pod, and how the resources score.
type podSize struct {
	requests                cluster.Resources
	scoredCPU, scoredMemory int64
	placement               *cluster.Placement
}

type nodesWithRoom struct {
	nodes []nodeWithRoom // in order of joining
	seen  int            // how many of roomIndex.changed it reflects
}

type nodeWithRoom struct {
	*cluster.Node
	shape *cluster.Shape // the node's own, kept here to save following the pointers
	score int64          // for resources, or unscored until it is needed
}

func newRoomIndex(c *cluster.Cluster) *roomIndex {
	x := &roomIndex{c: c, bySize: map[podSize]*nodesWithRoom{}}
	c.On(func(e cluster.Event) {
		// Starting afresh now and then costs little, and drops the sizes that are no longer asked for.
		if len(x.changed) > 8*len(c.Joined) {
			x.clear()
		}
		if e.Node != nil {
			x.changed = append(x.changed, e.Node)
		}
	}, cluster.NodeCreated, cluster.NodeGone, cluster.PodBound, cluster.PodGone)
	return x
}

func (x *roomIndex) clear() {
	x.changed = x.changed[:0]
	clear(x.bySize)
}

// nodesFor lists the nodes whose free resources and labels suit the workload's pods, in order of joining.
func (x *roomIndex) nodesFor(w *cluster.Workload) []nodeWithRoom {
	size := podSize{w.Requests, w.ScoredCPU, w.ScoredMemory, w.Placement}
	list := x.bySize[size]
	switch {
	case list == nil:
		if len(x.bySize) == maxPodSizes {
			x.clear()
		}
		list = &nodesWithRoom{}
		x.bySize[size] = list
		list.rebuild(w, x.c.Joined)
	case len(x.changed)-list.seen > len(x.c.Joined)/4:
		list.rebuild(w, x.c.Joined)
	default:
		for _, n := range x.changed[list.seen:] {
			list.update(w, n)
		}
	}
	list.seen = len(x.changed)
	return list.nodes
}

func hasRoom(n *cluster.Node, w *cluster.Workload) bool {
	return w.Requests.Fits(&n.Free) && w.OnShape(n.Shape).Allowed
}

func (l *nodesWithRoom) rebuild(w *cluster.Workload, joined []*cluster.Node) {
	l.nodes = l.nodes[:0]
	for _, n := range joined {
		if hasRoom(n, w) {
			l.nodes = append(l.nodes, nodeWithRoom{n, n.Shape, unscored})
		}
	}
}

func (l *nodesWithRoom) update(w *cluster.Workload, n *cluster.Node) {
	if !w.OnShape(n.Shape).Allowed {
		return
	}
	i := firstFrom(l.nodes, n)
	listed := i < len(l.nodes) && l.nodes[i].Node == n
	belongs := n.Present() && hasRoom(n, w)
	switch {
	case listed && belongs:
		l.nodes[i].score = unscored
	case listed:
		l.nodes = slices.Delete(l.nodes, i, i+1)
	case belongs:
		l.nodes = slices.Insert(l.nodes, i, nodeWithRoom{n, n.Shape, unscored})
	}
}

// firstFrom finds the first of the nodes that joined no earlier than n.
func firstFrom(nodes []nodeWithRoom, n *cluster.Node) int {
	return sort.Search(len(nodes), func(i int) bool { return nodes[i].JoinOrder >= n.JoinOrder })
}
