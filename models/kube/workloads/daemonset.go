package workloads

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

type placement struct {
	daemonSet *cluster.Workload
	node      *cluster.Node
}

// startDaemonSets creates a pod wherever labels and taints allow one. Whether
// it fits is the scheduler's concern. Of the pods that a NoExecute taint rules
// out, it deletes the unbound ones; the taint manager is taken to get to the rest first.
func startDaemonSets(c *cluster.Cluster, limit engine.Bucket) {
	var daemonSets []*cluster.Workload
	pods := map[placement]*cluster.Pod{}
	list := newWorklist(c.Loop, limit, func(at placement) func() {
		p, w := pods[at], at.daemonSet
		switch {
		case p == nil:
			if !w.Deleted && at.node.Present() && at.node.Admits(w) {
				return func() { pods[at] = c.CreatePod(w, at.node, c.Now()) }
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
			pods[placement{w, p.Target}] = p
		}
		for _, n := range c.Joined {
			list.add(placement{w, n})
		}
	}
	for _, w := range c.Workloads {
		adopt(w)
	}
	c.On(func(e cluster.Event) { adopt(e.Workload) }, cluster.WorkloadAdded)
	c.On(func(e cluster.Event) {
		for _, w := range daemonSets {
			list.add(placement{w, e.Node})
		}
	}, cluster.NodeCreated, cluster.TaintRemoved, cluster.NodeGone)
	c.On(func(e cluster.Event) {
		for _, w := range daemonSets {
			if p := pods[placement{w, e.Node}]; p != nil && p.Node == nil {
				list.add(placement{w, e.Node})
			}
		}
	}, cluster.TaintAdded)
	c.On(func(e cluster.Event) {
		if w := e.Workload; w.Daemon() && w.Deleted {
			for _, p := range w.Pods {
				list.add(placement{w, p.Target})
			}
		}
	}, cluster.WorkloadScaled)
	c.On(func(e cluster.Event) {
		if at := (placement{e.Workload, e.Pod.Target}); at.node != nil {
			delete(pods, at)
			list.add(at)
		}
	}, cluster.PodGone)
}

func expels(n *cluster.Node, w *cluster.Workload) bool {
	return slices.ContainsFunc(n.Taints.List, func(t corev1.Taint) bool {
		return t.Effect == corev1.TaintEffectNoExecute && !w.Tolerates(t)
	})
}
