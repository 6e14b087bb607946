package workloads

import (
	"slices"
	"time"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

func startStatefulSets(c *cluster.Cluster, limit engine.Bucket, lag time.Duration, instant bool) {
	var list *worklist[*cluster.Workload]
	list = newWorklist(c.Loop, limit, func(w *cluster.Workload) func() {
		ordered := !w.Stateful.Parallel && !instant && !w.Deleted
		call := nextForStatefulSet(c, w, ordered)
		if call == nil && ordered {
			list.addAt(w, nextAvailable(w, c.Now()))
		}
		return call
	})
	// One delay to see a pod go and one to write the next, so that other watchers see the name vacant.
	list.lag = 2 * lag
	watch(c, cluster.StatefulSet, list.add, cluster.PodReady, cluster.PodGone)
}

// nextForStatefulSet fills vacant ordinals from the lowest, and then removes
// surplus ones from the highest. An ordinal is vacant only once its pod is gone.
func nextForStatefulSet(c *cluster.Cluster, w *cluster.Workload, ordered bool) func() {
	now := c.Now()
	for i := range w.Wanted {
		if i >= len(w.Slots) || w.Slots[i].Pod == nil {
			return func() { c.CreateStatefulPod(w, i, now) }
		}
		if ordered && !available(w.Slots[i].Pod, now) {
			return nil
		}
	}
	surplus := w.Slots[w.Wanted:]
	firstUnready := slices.IndexFunc(surplus, func(s *cluster.Slot) bool { return s.Pod != nil && !available(s.Pod, now) })
	for i, slot := range slices.Backward(surplus) {
		switch p := slot.Pod; {
		case p == nil:
		case ordered && (p.Terminating || !available(p, now) && i != firstUnready):
			return nil
		case !p.Terminating:
			return func() { c.Delete(p, w.Grace) }
		}
	}
	return nil
}
