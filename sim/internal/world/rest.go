package world

import (
	"slices"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/kube/hpa"
	"github.com/driftsim/driftsim/models/nodegroup"
)

// atRest reports whether nothing is outdated or in flight, and every pod is Ready and warm that can be.
// A Job need not have finished, but must have a node for each pod that it wants.
// A cordoned or tainted node can be at rest, and a broken one cannot.
func (w *World) atRest() bool {
	if !w.demandAtRest() || w.Autoscaler != nil && !w.Autoscaler.AtRest() {
		return false
	}
	if w.taints != nil && w.taints.Counting() || w.Drains != nil && len(w.Drains.Nodes()) > 0 {
		return false
	}
	for _, workload := range w.Workloads {
		if !workloadAtRest(workload) {
			return false
		}
	}
	size := map[string]int64{}
	for _, n := range w.Nodes {
		if w.LostItsNode(n) && len(n.Pods) == 0 {
			continue
		}
		working := n.Present() && n.Reached(cluster.Initialized) && !n.Stalled()
		leaving := n.Disruption != "" || n.Reached(cluster.ClaimDeleting) || w.Fleet.Cloud.HasNotice(n)
		if n.Outdated || !working || leaving {
			return false
		}
		for _, p := range n.Pods {
			if !p.Warm && p.Unhealthy == "" && p.Workload.Kind != cluster.Job {
				return false
			}
		}
		size[n.Pool]++
	}
	for _, pool := range w.Fleet.Pools {
		if pool.Static() && size[pool.Name] != *pool.Object.Spec.Replicas {
			return false
		}
	}
	return !slices.ContainsFunc(w.Groups, func(g *nodegroup.Group) bool { return g.Missing() > 0 })
}

// LostItsNode reports whether a node group's instance runs on after its Node was deleted.
func (w *World) LostItsNode(n *cluster.Node) bool {
	return n.Grouped && n.Reached(cluster.NodeGone) && !n.Reached(cluster.ClaimDeleting) && !w.Fleet.Cloud.HasNotice(n)
}

func workloadAtRest(w *cluster.Workload) bool {
	switch {
	case w.Daemon():
		return true
	case w.Kind == cluster.Job:
		return len(w.Pods) == w.Size && !slices.ContainsFunc(w.Pods, leavingOrUnbound)
	case w != w.Latest:
		return len(w.Pods) == 0
	}
	unhealthy := w.UnhealthyPods()
	return w.Warm == w.Attainable() && len(w.Pods) == w.Warm+len(unhealthy) && !slices.ContainsFunc(unhealthy, leavingOrUnbound)
}

// leavingOrUnbound reports whether a pod is leaving, or has yet to get the node that it could have.
func leavingOrUnbound(p *cluster.Pod) bool {
	return p.Terminating || p.Node == nil && p.Unhealthy.Binds()
}

// Unschedulable lists the workloads that have a pod which no node takes.
func (w *World) Unschedulable() (found []*cluster.Workload) {
	for _, workload := range w.Workloads {
		if slices.ContainsFunc(workload.Pods, func(p *cluster.Pod) bool { return p.Unschedulable }) {
			found = append(found, workload.Latest)
		}
	}
	return lo.Uniq(found)
}

// demandAtRest waits for the loads that end, and for their HPAs to follow them. Demand that repeats holds nothing up.
func (w *World) demandAtRest() bool {
	if w.instant {
		return true
	}
	following := func(a *hpa.Autoscaler) bool { return a.Busy && !a.Endless() }
	return max(w.Now(), 0) >= w.Scenario.DemandUntil && (w.HPAs == nil || !slices.ContainsFunc(w.HPAs.All, following))
}
