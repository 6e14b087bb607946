package tainteviction

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

// Controller has a timer for each pod whose toleration will run out.
type Controller struct {
	c      *cluster.Cluster
	timers map[*cluster.Pod]*engine.Timer
}

// Start watches all nodes. The tolerations of the starting cluster's pods count from 0s.
func Start(c *cluster.Cluster) *Controller {
	t := &Controller{c: c, timers: map[*cluster.Pod]*engine.Timer{}}
	for _, n := range c.Joined {
		t.reviewNode(n)
	}
	c.On(func(e cluster.Event) {
		// Waiting for the instant's other changes makes a swap of taints one update.
		if e.Taint.Effect == corev1.TaintEffectNoExecute && len(e.Node.Pods) > 0 {
			c.Loop.After(0, func() { t.reviewNode(e.Node) })
		}
	}, cluster.TaintAdded, cluster.TaintRemoved)
	c.On(func(e cluster.Event) { t.review(e.Pod) }, cluster.PodBound)
	c.On(func(e cluster.Event) { t.cancel(e.Pod) }, cluster.PodEvicted, cluster.PodDeleted)
	return t
}

// Counting reports whether any pod is due to be deleted.
func (t *Controller) Counting() bool { return len(t.timers) > 0 }

func (t *Controller) reviewNode(n *cluster.Node) {
	for _, p := range n.Pods {
		if !p.Terminating {
			t.review(p)
		}
	}
}

func (t *Controller) review(p *cluster.Pod) {
	stay, tolerated := Stay(p.Workload, p.Node.Taints.List)
	switch {
	case stay == engine.Never:
		t.cancel(p)
	case tolerated && t.timers[p] != nil: // a running timer is neither shortened nor extended
	default:
		t.cancel(p)
		t.timers[p] = t.c.Loop.At(max(t.c.Now(), 0)+stay, func() { t.c.DeleteAs(cluster.TaintManager, p, p.Workload.Grace) })
	}
}

func (t *Controller) cancel(p *cluster.Pod) {
	t.timers[p].Cancel()
	delete(t.timers, p)
}

// Stay is how long a workload's pods may remain under some taints, or Never,
// and whether they tolerate all that are NoExecute. For each taint, only the
// first toleration that matches counts.
func Stay(w *cluster.Workload, taints []corev1.Taint) (stay time.Duration, tolerated bool) {
	// Half the clock's range, so that a sum with the time cannot overflow.
	const longestSeconds = int64(engine.Never / time.Second / 2)
	stay = engine.Never
	tolerations := w.Admitted.Spec.Tolerations
	for i := range taints {
		if taints[i].Effect != corev1.TaintEffectNoExecute {
			continue
		}
		first := slices.IndexFunc(tolerations, func(t corev1.Toleration) bool {
			return t.ToleratesTaint(klog.Logger{}, &taints[i], true)
		})
		if first < 0 {
			return 0, false
		}
		if seconds := tolerations[first].TolerationSeconds; seconds != nil && *seconds < longestSeconds {
			stay = min(stay, time.Duration(max(*seconds, 0))*time.Second)
		}
	}
	return stay, true
}
