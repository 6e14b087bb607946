package workloads

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/samber/lo"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

// deployment shares a Deployment's replicas among its ReplicaSets.
type deployment struct {
	*cluster.Owner
	c *cluster.Cluster
	// sizedFor is the replicas at the last sync, and ceiling is those with their surge.
	sizedFor, ceiling int
}

func startDeployments(c *cluster.Cluster, lag time.Duration) {
	var list *worklist[*deployment]
	list = newWorklist(c.Loop, engine.Bucket{}, func(d *deployment) func() {
		list.addAt(d, d.sync())
		return nil
	})
	list.lag = lag
	deployments := map[*cluster.Owner]*deployment{}
	watch(c, cluster.Deployment, func(w *cluster.Workload) {
		if len(w.Revisions) == 1 {
			return
		}
		if deployments[w.Owner] == nil {
			deployments[w.Owner] = &deployment{Owner: w.Owner, c: c, sizedFor: w.Revisions[0].Size}
		}
		list.add(deployments[w.Owner])
	}, cluster.PodReady, cluster.PodNotReady, cluster.PodEvicted, cluster.PodDeleted, cluster.PodGone)
}

// sync resizes the ReplicaSets, and returns when the clock alone will call for another look.
func (d *deployment) sync() time.Duration {
	surge, unavailable := d.limits()
	if d.sizedFor != d.Wanted {
		d.scale(surge)
	}
	d.sizedFor, d.ceiling = d.Wanted, d.Wanted+surge
	old := slices.DeleteFunc(slices.Clone(d.Revisions), func(w *cluster.Workload) bool {
		return w == d.Latest || w.Size+len(w.Pods) == 0
	})
	if len(old) == 0 {
		d.c.Resize(d.Latest, d.Wanted)
		return engine.Never
	}
	if d.Latest.Strategy.Recreate {
		for _, w := range old {
			d.c.Resize(w, 0)
		}
		if !slices.ContainsFunc(old, func(w *cluster.Workload) bool { return len(w.Pods) > 0 }) {
			d.c.Resize(d.Latest, d.Wanted)
		}
		return engine.Never
	}
	for d.grow() || d.shrink(old, d.Wanted-unavailable) {
	}
	next := engine.Never
	for _, w := range d.Revisions {
		next = min(next, nextAvailable(w, d.c.Now()))
	}
	return next
}

// limits rounds maxSurge up and maxUnavailable down, and lets one pod go if that leaves no way forward.
func (d *deployment) limits() (surge, unavailable int) {
	strategy := &d.Latest.Strategy
	// Both are validated on the way in.
	surge, _ = intstr.GetScaledValueFromIntOrPercent(&strategy.MaxSurge, d.Wanted, true)
	unavailable, _ = intstr.GetScaledValueFromIntOrPercent(&strategy.MaxUnavailable, d.Wanted, false)
	if surge == 0 {
		unavailable = max(unavailable, 1)
	}
	return surge, min(unavailable, d.Wanted)
}

// total leaves out terminating pods, which is why a rollout can need more room than its surge.
func (d *deployment) total() int {
	return lo.SumBy(d.Revisions, func(w *cluster.Workload) int { return w.Size })
}

// available leaves out the pods that a ReplicaSet is about to delete.
func (d *deployment) available(w *cluster.Workload) int {
	if d.Latest.MinReady == 0 {
		return min(w.Healthy, w.Size)
	}
	return min(lo.CountBy(w.Pods, func(p *cluster.Pod) bool { return available(p, d.c.Now()) }), w.Size)
}

func (d *deployment) grow() (changed bool) {
	before := d.Latest.Size
	d.c.Resize(d.Latest, min(before+max(0, d.ceiling-d.total()), d.Wanted))
	return d.Latest.Size != before
}

// shrink takes from the oldest ReplicaSets first: pods that are not available, and then those that can be spared.
func (d *deployment) shrink(old []*cluster.Workload, floor int) (changed bool) {
	before, spare := d.total(), d.available(d.Latest)-floor
	room := before - d.Latest.Size + spare
	if room <= 0 {
		return false
	}
	for _, w := range old {
		serving := d.available(w)
		cut := min(room, w.Size-serving)
		d.c.Resize(w, w.Size-cut)
		room, spare = room-cut, spare+serving
	}
	for _, w := range old {
		cut := min(max(spare, 0), w.Size)
		d.c.Resize(w, w.Size-cut)
		spare -= cut
	}
	return d.total() != before
}

// scale follows a change of replicas. In mid-rollout, each ReplicaSet takes its proportion.
func (d *deployment) scale(surge int) {
	active := slices.DeleteFunc(slices.Clone(d.Revisions), func(w *cluster.Workload) bool { return w.Size == 0 })
	if len(active) == 1 {
		d.c.Resize(active[0], d.Wanted)
	}
	if len(active) <= 1 || d.Latest.Strategy.Recreate ||
		d.Latest.Size == d.Wanted && d.Wanted > 0 && d.available(d.Latest) == d.Wanted {
		return
	}
	ceiling := d.Wanted + surge
	if d.Wanted == 0 {
		ceiling = 0
	}
	left := ceiling - d.total()
	if left > 0 { // among equals, the newer gains first and the older loses first
		slices.Reverse(active)
	}
	slices.SortStableFunc(active, func(a, b *cluster.Workload) int { return cmp.Compare(b.Size, a.Size) })
	for _, w := range active {
		step := int(math.Round(float64(w.Size*ceiling)/float64(d.ceiling))) - w.Size
		step = min(max(step, min(left, 0)), max(left, 0))
		d.c.Resize(w, w.Size+step)
		left -= step
	}
	d.c.Resize(active[0], max(0, active[0].Size+left))
}
