package workloads

import (
	"cmp"
	"math/bits"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

func startReplicaSets(c *cluster.Cluster, limit engine.Bucket, lag time.Duration) {
	// A sync ranks its victims once, before it deletes any.
	victims := map[*cluster.Workload][]*cluster.Pod{}
	list := newWorklist(c.Loop, limit, func(w *cluster.Workload) func() {
		if w.Active <= w.Size {
			delete(victims, w)
			if w.Active == w.Size {
				return nil
			}
			return func() { c.CreatePod(w, nil, c.Now()) }
		}
		if victims[w] == nil {
			victims[w] = rankVictims(w, c.Now())
		}
		next := slices.IndexFunc(victims[w], func(p *cluster.Pod) bool { return !p.Terminating })
		victims[w] = victims[w][next:]
		return func() { c.Delete(victims[w][0], w.Grace) }
	})
	list.lag = lag
	// A pod is replaced when it starts to terminate, not when it is gone.
	watch(c, cluster.Deployment, list.add, cluster.PodEvicted, cluster.PodDeleted)
}

// rankVictims orders the active pods, first to be scaled away first.
func rankVictims(w *cluster.Workload, now time.Duration) []*cluster.Pod {
	pods := slices.DeleteFunc(slices.Clone(w.Pods), func(p *cluster.Pod) bool { return p.Terminating })
	onNode := map[*cluster.Node]int{}
	for _, revision := range w.Revisions {
		for _, p := range revision.Pods {
			if !p.Terminating {
				onNode[p.Node]++
			}
		}
	}
	progress := func(p *cluster.Pod) int { return lo.Count([]bool{p.Node != nil, p.Running, p.Ready}, true) }
	// Ages count only by their power of two; within one, the UID decides.
	younger := func(a, b *cluster.Pod, since func(*cluster.Pod) time.Duration) int {
		if since(a) == since(b) {
			return 0
		}
		return cmp.Or(cmp.Compare(bits.Len64(uint64(now-since(a))), bits.Len64(uint64(now-since(b)))),
			cmp.Compare(a.UID, b.UID))
	}
	readyAt := func(p *cluster.Pod) time.Duration {
		if p.Ready {
			return p.ReadyAt
		}
		return now // that it once was Ready does not count
	}
	slices.SortFunc(pods, func(a, b *cluster.Pod) int {
		return cmp.Or(
			cmp.Compare(progress(a), progress(b)),
			cmp.Compare(onNode[b.Node], onNode[a.Node]),
			younger(a, b, readyAt),
			younger(a, b, func(p *cluster.Pod) time.Duration { return p.CreatedAt }),
			cmp.Compare(a.UID, b.UID),
		)
	})
	return pods
}
