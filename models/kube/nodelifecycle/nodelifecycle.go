package nodelifecycle

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

// The taints of a node whose Ready condition is False, and Unknown.
var (
	NotReadyNoSchedule    = corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule}
	NotReadyNoExecute     = corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoExecute}
	UnreachableNoSchedule = corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule}
	UnreachableNoExecute  = corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute}
)

// InstanceGone is the reason for which the cloud controller asks for a Node's removal.
const InstanceGone = "instance-gone"

// The defaults of the kubelet and the controller.
const (
	leasePeriod = 10 * time.Second
	passPeriod  = 5 * time.Second
	// gracePeriod counts from the pass that saw the last heartbeat. Real passes
	// are a little over 5 s apart, so the tenth finds it exceeded.
	gracePeriod = 50 * time.Second
)

type controller struct {
	c     *cluster.Cluster
	pass  *engine.Timer
	phase time.Duration
	// watched are the nodes that a pass has not yet seen sound and Ready.
	watched []*watch
	watches map[*cluster.Node]*watch
	zones   []*zone
	// fullDisruption is set while no zone has a Ready node: the controller then suspects itself.
	fullDisruption bool
}

type watch struct {
	*cluster.Node
	graceEnds time.Duration // Never while it has heartbeats
	queued    bool          // for its NoExecute taint
	removed   bool          // by the cloud controller
}

// Start manages the conditions and taints of all nodes. Those that exist are Ready.
func Start(c *cluster.Cluster) {
	l := &controller{c: c, phase: c.Seed.For("node-lifecycle").Phase(passPeriod), watches: map[*cluster.Node]*watch{}}
	l.pass = c.Loop.NewTimer(l.monitor)
	for _, n := range c.Joined {
		l.zone(n).nodes += weight(n)
	}
	c.On(func(e cluster.Event) {
		l.zone(e.Node).nodes += weight(e.Node)
		l.watch(e.Node)
		l.wake()
	}, cluster.NodeCreated)
	c.On(func(e cluster.Event) {
		if e.Node.Present() {
			l.watch(e.Node)
			c.Loop.After(0, func() { l.applyStatus(e.Node) })
			l.wake()
		}
	}, cluster.NodeReady, cluster.FailureChanged)
	c.On(func(e cluster.Event) {
		if n := e.Node; n.Present() && !n.Retired() {
			if w := l.watch(n); n.Ready() {
				l.pass.SetBy(w.graceEnds)
			} else {
				l.wake()
			}
		}
	}, cluster.InstanceTerminating, cluster.InstanceGone)
	c.On(func(e cluster.Event) {
		l.zone(e.Node).nodes -= weight(e.Node)
		l.wake()
	}, cluster.NodeGone)
}

// NoScheduleFor is the taint that keeps new pods off a node with a fault.
func NoScheduleFor(fault cluster.NodeFailure) corev1.Taint {
	if fault == cluster.Unreachable {
		return UnreachableNoSchedule
	}
	return NotReadyNoSchedule
}

// FailNoticed breaks a node for good, as of the moment at which the controller notices.
func FailNoticed(c *cluster.Cluster, n *cluster.Node, fault cluster.NodeFailure) {
	c.Fail(n, fault)
	c.Taint(n, NoScheduleFor(fault))
	if fault == cluster.NotReady {
		c.SetUnhealthy(n, corev1.ConditionFalse)
		return
	}
	c.SetUnhealthy(n, corev1.ConditionUnknown)
	for _, p := range n.Pods {
		c.MarkNotReady(p)
	}
}

// wake runs the next pass. Passes with nothing new to see are slept through.
func (l *controller) wake() {
	if len(l.watched) > 0 {
		l.pass.SetBy(engine.NextTick(l.c.Now(), l.phase, passPeriod))
	}
}

// watch follows a node, and notes whether its heartbeats have stopped.
func (l *controller) watch(n *cluster.Node) *watch {
	w := l.watches[n]
	if w == nil {
		w = &watch{Node: n, graceEnds: engine.Never}
		l.watches[n], l.watched = w, append(l.watched, w)
	}
	if !n.Down() {
		w.graceEnds = engine.Never
	} else if w.graceEnds == engine.Never {
		renewed := engine.NextTick(l.c.Now()-leasePeriod, engine.Seed(n.UID).For("lease").Phase(leasePeriod), leasePeriod)
		w.graceEnds = engine.NextTick(renewed, l.phase, passPeriod) + gracePeriod
	}
	return w
}

// applyStatus takes the status that a kubelet posts. A Ready=False of the kubelet's own leaves its pods Ready.
func (l *controller) applyStatus(n *cluster.Node) {
	if !n.Present() || n.Down() {
		return
	}
	status := corev1.ConditionStatus("")
	if n.Failure == cluster.NotReady && (n.Reached(cluster.NodeReady) || n.Unhealthy != "") {
		status = corev1.ConditionFalse
	}
	l.c.SetUnhealthy(n, status)
	l.retaint(n, corev1.TaintEffectNoSchedule, !n.Ready())
	l.wake()
}

// retaint gives a node the not-ready or unreachable taint of this effect, as its condition calls for, and removes
// the other. If tainted is false it removes both.
func (l *controller) retaint(n *cluster.Node, effect corev1.TaintEffect, tainted bool) {
	due := corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: effect}
	other := corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: effect}
	if n.Unhealthy == corev1.ConditionUnknown {
		due, other = other, due
	}
	if tainted {
		l.c.Taint(n, due)
	} else {
		l.c.Untaint(n, due)
	}
	l.c.Untaint(n, other)
}

func (l *controller) monitor() {
	for _, z := range l.zones {
		z.unready = 0
	}
	for _, w := range l.watched {
		l.checkHeartbeat(w)
		if w.Present() && !w.Ready() {
			l.zone(w.Node).unready += weight(w.Node)
		}
	}
	wasFullDisruption := l.fullDisruption
	l.fullDisruption = slices.ContainsFunc(l.zones, func(z *zone) bool { return z.nodes > 0 }) &&
		!slices.ContainsFunc(l.zones, func(z *zone) bool { return z.nodes > z.unready })

	l.watched = slices.DeleteFunc(l.watched, func(w *watch) bool {
		if w.Present() {
			l.updateNoExecute(w)
		}
		if !w.Present() || w.Ready() && (!w.Down() || w.Retired()) {
			delete(l.watches, w.Node)
			return true
		}
		if w.graceEnds != engine.Never && w.Unhealthy != corev1.ConditionUnknown && !w.Retired() {
			if wasFullDisruption && !l.fullDisruption {
				w.graceEnds = l.c.Now() + gracePeriod
			}
			l.pass.SetBy(w.graceEnds)
		}
		return false
	})
	for _, z := range l.zones {
		z.queue = slices.DeleteFunc(z.queue, func(w *watch) bool { return !w.queued || !w.Present() })
		z.pace = z.allowedPace()
		if l.fullDisruption {
			z.pace = 0
		}
		z.schedule()
	}
}

// checkHeartbeat declares a silent node Unknown, and has its Node removed if there is no instance behind it.
func (l *controller) checkHeartbeat(w *watch) {
	n := w.Node
	if !n.Present() || n.Retired() {
		return
	}
	if l.c.Now() >= w.graceEnds && n.Unhealthy != corev1.ConditionUnknown {
		wasReady := n.Ready()
		l.c.SetUnhealthy(n, corev1.ConditionUnknown)
		// The real one too leaves the pods Ready on the way from False to Unknown.
		if wasReady {
			for _, p := range n.Pods {
				l.c.MarkNotReady(p)
			}
		}
		l.retaint(n, corev1.TaintEffectNoSchedule, true)
	}
	if n.Reached(cluster.InstanceGone) && !n.Ready() && !n.Reached(cluster.NodeDeleting) && !w.removed {
		// The autoscaler's finalizer keeps a registered Node until it lets go.
		w.removed = true
		if n.Reached(cluster.Registered) {
			l.c.RequestRemoval(n, InstanceGone)
		} else {
			l.c.Reach(n, cluster.NodeGone)
		}
	}
}

// updateNoExecute lifts or swaps a node's NoExecute taint at once, or queues it for one.
func (l *controller) updateNoExecute(w *watch) {
	switch n := w.Node; {
	case n.Ready() || l.fullDisruption:
		w.queued = false
		l.retaint(n, corev1.TaintEffectNoExecute, false)
	case n.Taints.Has(NotReadyNoExecute) || n.Taints.Has(UnreachableNoExecute):
		l.retaint(n, corev1.TaintEffectNoExecute, true)
	case !w.queued:
		z := l.zone(n)
		w.queued, z.queue = true, append(z.queue, w)
	}
}
