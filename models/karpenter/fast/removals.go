package fast

import (
	"slices"
	"time"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
)

// startRemovals deletes the claims that no budget protects: on request, when
// their instances have vanished, and for repair.
func (e *Engine) startRemovals() {
	e.fleet.OnOwn(func(ev cluster.Event) {
		e.loop.After(0, func() {
			if ev.Node.Reached(cluster.ClaimGone) {
				return
			}
			c := e.claims[ev.Node.ID]
			// The provider keeps a deadline that the claim already has.
			if e.fleet.Forces(ev) && (!c.Reached(cluster.ClaimDeleting) || c.deadline() == engine.Never) {
				c.forcedAt = new(cluster.Second(ev.At))
				e.stepAtNextPoll(c, ev.At)
			}
			e.delete(c)
		})
	}, cluster.RemovalRequested)

	phase := e.loop.Now() + e.c.APIDelay
	collect := e.loop.NewTimer(func() {
		for n := range e.fleet.Claims {
			if orphaned(n) {
				e.c.RequestRemoval(n, karpenter.GarbageCollected)
			}
		}
	})
	e.fleet.OnOwn(func(ev cluster.Event) {
		if orphaned(ev.Node) {
			collect.SetBy(engine.NextTick(ev.At, phase, karpenter.CollectionPoll))
		}
	}, cluster.InstanceGone, cluster.ConditionChanged, cluster.NodeGone, cluster.Registered)

	if e.fleet.NodeRepair {
		e.startRepairs()
	}
}

// orphaned is false while the Node is Ready, which Karpenter trusts above EC2's word.
func orphaned(n *cluster.Node) bool {
	return n.Reached(cluster.InstanceGone) && n.Reached(cluster.Registered) && !n.Reached(cluster.ClaimDeleting) &&
		(!n.Present() || !n.Ready())
}

func (e *Engine) startRepairs() {
	var timers []*engine.Timer // by node ID
	e.fleet.OnOwn(func(ev cluster.Event) {
		n := ev.Node
		timers = cluster.Grown(timers, n.ID)
		if timers[n.ID] == nil {
			timers[n.ID] = e.loop.NewTimer(func() {
				if !e.repair(n) {
					timers[n.ID].Poll = true
					timers[n.ID].Set(e.loop.Now() + karpenter.RepairPoll)
				}
			})
		}
		t := timers[n.ID]
		if n.Ready() || !n.Present() {
			t.Cancel()
		} else { // a node that is booting is not Ready either
			t.Poll = false
			t.Set(cluster.Second(ev.At) + karpenter.RepairAfter)
		}
	}, cluster.NodeCreated, cluster.NodeReady, cluster.ConditionChanged, cluster.NodeGone)
}

// repair ends a node without regard for its pods, unless too many of its pool are as unhealthy.
func (e *Engine) repair(n *cluster.Node) bool {
	pool := slices.DeleteFunc(slices.Clone(e.c.Joined), func(other *cluster.Node) bool { return other.Pool != n.Pool })
	allowed := (len(pool)*karpenter.RepairablePercent + 99) / 100
	if unhealthy := slices.DeleteFunc(pool, (*cluster.Node).Ready); len(unhealthy) > allowed {
		return false
	}
	c, now := e.claims[n.ID], e.loop.Now()
	c.forcedAt = new(cluster.Second(now))
	e.stepAtNextPoll(c, now)
	if !n.Reached(cluster.ClaimDeleting) {
		e.c.RequestRemoval(n, karpenter.Repair)
	}
	return true
}

// deadline is when a deleted claim's pods must be gone, or Never.
func (c *claim) deadline() time.Duration {
	deadline := engine.Never
	if grace := c.Spec.Spec.TerminationGracePeriod; grace != nil {
		deadline = cluster.Second(c.deletedAt + grace.Duration)
	}
	if c.forcedAt != nil {
		deadline = min(deadline, *c.forcedAt)
	}
	return deadline
}
