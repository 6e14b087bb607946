package nodelifecycle

import (
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

// The controller's defaults.
const (
	normalPace       = 10 * time.Second // between NoExecute taints in one zone
	disruptedPace    = 100 * time.Second
	largeZone        = 50
	unhealthyPercent = 55
	unhealthyNodes   = 3

	excludeLabel = "node.kubernetes.io/exclude-disruption"
)

// zone rations NoExecute taints. When its pace changes, a real one may wait one
// whole interval from then; this one counts from its last taint.
type zone struct {
	name           string
	nodes, unready int
	queue          []*watch      // waiting for the NoExecute taint
	pace           time.Duration // 0: none is given
	lastTaint      time.Duration
	timer          *engine.Timer
}

// weight is what a node adds to its zone's tally.
func weight(n *cluster.Node) int {
	return lo.Ternary(lo.HasKey(n.Shape.Labels, excludeLabel), 0, 1)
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

// allowedPace slows or stops tainting in a zone where most, but not all, nodes are unready.
func (z *zone) allowedPace() time.Duration {
	switch {
	case z.unready == z.nodes || z.unready < unhealthyNodes || 100*z.unready < unhealthyPercent*z.nodes:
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
	w := z.queue[0]
	z.queue, z.lastTaint, w.queued = z.queue[1:], l.c.Now(), false
	if w.Present() && !w.Ready() {
		l.retaint(w.Node, corev1.TaintEffectNoExecute, true)
	}
	z.schedule()
}
