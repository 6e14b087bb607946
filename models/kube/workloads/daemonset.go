package workloads

import (
	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

type placement struct {
	daemonSet *cluster.Workload
	node      *cluster.Node
}

// startDaemonSets creates a pod wherever labels and taints allow one. Whether
// it fits is the scheduler's concern.
func startDaemonSets(c *cluster.Cluster, limit engine.Bucket) {
	var daemonSets []*cluster.Workload
	pods := map[placement]*cluster.Pod{}
	list := newWorklist(c.Loop, limit, func(at placement) func() {
		p := pods[at]
		switch {
		case p == nil && at.node.Present() && at.node.Admits(at.daemonSet):
			return func() { pods[at] = c.CreatePod(at.daemonSet, at.node, c.Now()) }
		case p != nil && p.Node == nil && !at.node.Present():
			return func() { c.Delete(p, 0) }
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
		if at := (placement{e.Workload, e.Pod.Target}); at.node != nil {
			delete(pods, at)
			list.add(at)
		}
	}, cluster.PodGone)
}
