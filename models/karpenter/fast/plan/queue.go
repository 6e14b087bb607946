package plan

import (
	"cmp"
	"slices"

	"github.com/driftsim/driftsim/models/cluster"
)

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

// appendMerged appends two lists that are each in placingOrder, in that order. It is quick if the first is short.
func appendMerged(to, few, many []queuedPod) []queuedPod {
	for next, e := range few {
		if len(many) == 0 {
			return append(to, few[next:]...)
		}
		i, _ := slices.BinarySearchFunc(many, e, placingOrder)
		to = append(append(to, many[:i]...), e)
		many = many[i:]
	}
	return append(to, many...)
}

// deleteAt removes, in place, the pods at some indices, which are in order.
func deleteAt(pods []queuedPod, indices []int) []queuedPod {
	for deleted, i := range indices {
		end := len(pods)
		if deleted+1 < len(indices) {
			end = indices[deleted+1]
		}
		copy(pods[i-deleted:], pods[i+1:end])
	}
	return pods[:len(pods)-len(indices)]
}

// waitingPods are those that every simulation must place. Each list is in placingOrder, as of the last refresh.
type waitingPods struct {
	pending []queuedPod
	leaving []queuedPod // those of leaving nodes
	waiting []queuedPod // both

	changedPods []*cluster.Pod // since then, these may have begun or ceased to be pending
}

func (ix *nodeIndex) followPending() {
	ix.c.On(func(e cluster.Event) {
		bound := e.Node != nil && e.Type != cluster.PodBound
		if !bound && !e.Workload.Daemon() {
			ix.stale = true
			ix.changedPods = append(ix.changedPods, e.Pod)
		}
	}, cluster.PodUnschedulable, cluster.PodNominated, cluster.PodBound, cluster.PodGone)
}

// forgetPending has the next refresh list the pending pods anew.
func (ix *nodeIndex) forgetPending() {
	ix.pending, ix.changedPods = ix.pending[:0], ix.changedPods[:0]
	for _, w := range ix.c.Workloads {
		for _, pod := range w.Pods {
			if pod.Unschedulable && !w.Daemon() {
				ix.changedPods = append(ix.changedPods, pod)
			}
		}
	}
}

func (ix *nodeIndex) listWaiting() {
	ix.updatePending()
	ix.leaving = ix.leaving[:0]
	for _, n := range ix.unavailable {
		if !n.Leaving() {
			continue
		}
		for _, e := range n.movable {
			e.origin = leavingNode
			ix.leaving = append(ix.leaving, e)
		}
	}
	slices.SortFunc(ix.leaving, placingOrder)
	ix.waiting = appendMerged(ix.waiting[:0], ix.leaving, ix.pending)
}

func (ix *nodeIndex) updatePending() {
	var added []queuedPod
	var dropped []int
	for _, pod := range ix.changedPods {
		k := ix.podClasses[pod.Workload.ID]
		e := queuedPod{pod: pod, class: k, origin: unbound, workload: int32(k.ID)}
		waits := pod.Unschedulable && pod.Node == nil && !pod.Gone && pod.Nominated == nil && !k.ignored
		i, listed := slices.BinarySearchFunc(ix.pending, e, placingOrder)
		switch {
		case waits && !listed:
			added = append(added, e)
		case listed && !waits:
			dropped = append(dropped, i)
		}
	}
	ix.changedPods = ix.changedPods[:0]
	slices.Sort(dropped)
	ix.pending = deleteAt(ix.pending, slices.Compact(dropped))
	if len(added) > 0 {
		slices.SortFunc(added, placingOrder)
		// The list of waiting pods is about to be made anew, so the two can swap their memory.
		ix.pending, ix.waiting = appendMerged(ix.waiting[:0], slices.Compact(added), ix.pending), ix.pending
	}
}
