package diagnose

import (
	"slices"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/sim/internal/world"
)

// maxLooks bounds how often a run is looked into before its end, since each look leaves a planner listening.
const maxLooks = 3

// Watch keeps what the end of a run no longer shows: why pods were Pending through a peak of load that has passed.
type Watch struct {
	starved []unplaced
	looks   int
}

// StartWatch follows a world. It leaves one with the Cluster Autoscaler alone, which a question could wake.
func StartWatch(w *world.World) *Watch {
	watch := &Watch{}
	if w.Autoscaler != nil {
		return watch
	}
	w.On(func(e cluster.Event) {
		if watch.looks == maxLooks || !starves(w, e.Workload) || whyPending(watch.starved, e.Workload) != "" {
			return
		}
		watch.looks++
		for _, u := range (&diagnosis{World: w}).pendingPods() {
			if starves(w, u.workload) && whyPending(watch.starved, u.workload) == "" {
				u.seenAt = e.At
				watch.starved = append(watch.starved, u)
			}
		}
	}, cluster.WorkloadScaled)
	return watch
}

// starves reports whether a workload has too few warm pods for its peak, and one that has long waited for a node.
func starves(w *world.World, workload *cluster.Workload) bool {
	load := workload.Loads[cluster.CPULoad]
	if load == nil || workload.Warm == len(workload.Pods) {
		return false
	}
	return slices.ContainsFunc(workload.Pods, func(p *cluster.Pod) bool {
		return p.Unschedulable && p.Node == nil && w.Now()-p.CreatedAt > karpenter.RegistrationTimeout
	}) && 1000*load.Peak() > float64(int64(workload.Warm)*workload.Requests[cluster.CPU])
}

// with adds the pods that were Pending earlier, of the workloads that have none now.
func (watch *Watch) with(pending []unplaced) []unplaced {
	all := slices.Clone(pending)
	for _, u := range watch.starved {
		if whyPending(pending, u.workload) == "" {
			all = append(all, u)
		}
	}
	return all
}
