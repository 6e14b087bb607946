// Package nodelifecycle is the node lifecycle controller, as far as it concerns
// booting nodes. Its NoExecute taint goes only on the next 5 s pass, and
// Karpenter waits for that before it calls a node initialized. Nodes that fail
// later are not modelled.
//
// It is not part of driftsim's public API.
package nodelifecycle

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

// The taints of a node that is not Ready.
var (
	NotReadyNoSchedule = corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule}
	NotReadyNoExecute  = corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoExecute}
)

// The controller's defaults.
const (
	passPeriod       = 5 * time.Second
	normalPace       = 10 * time.Second // between NoExecute taints in one zone
	disruptedPace    = 100 * time.Second
	largeZone        = 50
	unhealthyPercent = 55
	unhealthyNodes   = 3
)

type controller struct {
	c       *cluster.Cluster
	pass    *engine.Timer
	phase   time.Duration
	booting []*cluster.Node // joined, and not yet seen Ready by a pass
	zones   []*zone
}

type zone struct {
	name         string
	nodes, ready int
	queue        []*cluster.Node // waiting for the NoExecute taint
	pace         time.Duration   // 0: none is given
	lastTaint    time.Duration
	timer        *engine.Timer
}

// Start manages the not-ready taints of nodes that join from now on.
func Start(c *cluster.Cluster) {
	l := &controller{c: c, phase: c.Seed.For("node-lifecycle").Phase(passPeriod)}
	l.pass = c.Loop.NewTimer(l.monitor)
	for _, n := range c.Joined {
		l.zone(n).nodes++
		l.zone(n).ready++
	}
	c.On(func(e cluster.Event) {
		l.zone(e.Node).nodes++
		l.booting = append(l.booting, e.Node)
		l.wake()
	}, cluster.NodeCreated)
	c.On(func(e cluster.Event) {
		l.zone(e.Node).ready++
		c.Loop.After(0, func() { c.Untaint(e.Node, NotReadyNoSchedule) })
		l.wake()
	}, cluster.NodeReady)
	c.On(func(e cluster.Event) {
		l.zone(e.Node).nodes--
		if e.Node.Reached(cluster.NodeReady) {
			l.zone(e.Node).ready--
		}
		l.wake()
	}, cluster.NodeGone)
}

// wake runs the next pass. Passes with nothing new to see are slept through.
func (l *controller) wake() {
	if len(l.booting) > 0 {
		l.pass.SetBy(engine.NextTick(l.c.Now(), l.phase, passPeriod))
	}
}

func (l *controller) zone(n *cluster.Node) *zone {
	for _, z := range l.zones {
		if z.name == n.Zone {
			return z
		}
	}
	z := &zone{name: n.Zone, lastTaint: l.c.Now() - disruptedPace}
	z.timer = l.c.Loop.NewTimer(func() { l.taintNext(z) })
	l.zones = append(l.zones, z)
	return z
}

func (l *controller) monitor() {
	// With no Ready node anywhere, the controller suspects itself and taints nothing.
	blind := !slices.ContainsFunc(l.zones, func(z *zone) bool { return z.ready > 0 })
	for _, z := range l.zones {
		z.queue, z.pace = z.queue[:0], 0
		if !blind {
			z.pace = z.allowedPace()
		}
	}
	l.booting = slices.DeleteFunc(l.booting, func(n *cluster.Node) bool {
		up := n.Reached(cluster.NodeReady)
		switch {
		case !n.Present():
			return true
		case up || blind:
			l.c.Untaint(n, NotReadyNoExecute)
		case !n.Taints.Has(NotReadyNoExecute):
			l.zone(n).queue = append(l.zone(n).queue, n)
		}
		return up
	})
	for _, z := range l.zones {
		z.schedule()
	}
}

// allowedPace slows or stops tainting in a zone where most, but not all, nodes are unready.
func (z *zone) allowedPace() time.Duration {
	unready := z.nodes - z.ready
	switch {
	case z.ready == 0 || unready < unhealthyNodes || 100*unready < unhealthyPercent*z.nodes:
		return normalPace
	case z.nodes > largeZone:
		return disruptedPace
	}
	return 0
}

func (z *zone) schedule() {
	z.timer.Cancel()
	if len(z.queue) > 0 && z.pace > 0 {
		z.timer.Set(z.lastTaint + z.pace)
	}
}

func (l *controller) taintNext(z *zone) {
	n := z.queue[0]
	z.queue, z.lastTaint = z.queue[1:], l.c.Now()
	if n.Present() && !n.Reached(cluster.NodeReady) {
		l.c.Taint(n, NotReadyNoExecute)
	}
	z.schedule()
}
