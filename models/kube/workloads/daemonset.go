package workloads

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

// placement is a DaemonSet's place on one node.
type placement struct {
	daemonSet *cluster.Workload
	node      *cluster.Node
	pod       *cluster.Pod // nil while it has none
}

// placements are by node ID.
type placements [][]*placement

func (all *placements) of(daemonSet *cluster.Workload, n *cluster.Node) *placement {
	*all = cluster.Grown(*all, n.ID)
	for _, at := range (*all)[n.ID] {
		if at.daemonSet == daemonSet {
			return at
		}
	}
	at := &placement{daemonSet: daemonSet, node: n}
	(*all)[n.ID] = append((*all)[n.ID], at)
	return at
}

// startDaemonSets creates a pod wherever labels and taints allow one. Whether
// it fits is the scheduler's concern. Of the pods that a NoExecute taint rules
// out, it deletes the unbound ones; the taint manager is taken to get to the rest first.
func startDaemonSets(c *cluster.Cluster, limit engine.Bucket) {
	var daemonSets []*cluster.Workload
	var places placements
	list := newWorklist(c.Loop, limit, func(at *placement) func() {
		p, w := at.pod, at.daemonSet
		switch {
		case p == nil:
			if !w.Deleted && at.node.Present() && at.node.Admits(w) {
				return func() { at.pod = c.CreatePod(w, at.node, c.Now()) }
			}
		case p.Terminating:
		case w.Deleted, p.Node == nil && (!at.node.Present() || expels(at.node, w)):
			return func() { c.Delete(p, w.Grace) }
		}
		return nil
	})
	adopt := func(w *cluster.Workload) {
		if !w.Daemon() {
			return
		}
		daemonSets = append(daemonSets, w)
		for _, p := range w.Pods {
			places.of(w, p.Target).pod = p
		}
		for _, n := range c.Joined {
			list.add(places.of(w, n))
		}
	}
	for _, w := range c.Workloads {
		adopt(w)
	}
	c.On(func(e cluster.Event) { adopt(e.Workload) }, cluster.WorkloadAdded)
	c.On(func(e cluster.Event) {
		for _, w := range daemonSets {
			list.add(places.of(w, e.Node))
		}
	}, cluster.NodeCreated, cluster.TaintRemoved, cluster.NodeGone)
	c.On(func(e cluster.Event) {
		for _, w := range daemonSets {
			if at := places.of(w, e.Node); at.pod != nil && at.pod.Node == nil {
				list.add(at)
			}
		}
	}, cluster.TaintAdded)
	c.On(func(e cluster.Event) {
		if w := e.Workload; w.Daemon() && w.Deleted {
			for _, p := range w.Pods {
				list.add(places.of(w, p.Target))
			}
		}
	}, cluster.WorkloadScaled)
	c.On(func(e cluster.Event) {
		if e.Pod.Target != nil {
			at := places.of(e.Workload, e.Pod.Target)
			at.pod = nil
			list.add(at)
		}
	}, cluster.PodGone)
}

func expels(n *cluster.Node, w *cluster.Workload) bool {
	return slices.ContainsFunc(n.Taints.List, func(t corev1.Taint) bool {
		return t.Effect == corev1.TaintEffectNoExecute && !w.Tolerates(t)
	})
}
