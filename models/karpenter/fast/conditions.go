package fast

import (
	"cmp"
	"slices"
	"time"

	"github.com/driftsim/driftsim/models/cluster"
)

// podEventGap is the least time between two updates of a claim's last pod event.
const podEventGap = 10 * time.Second

// startConditions keeps each claim's Drifted and Consolidatable conditions. The
// real controller also rechecks every five minutes, and finds nothing new.
func (e *Engine) startConditions() {
	updateAll := func() {
		for n := range e.fleet.Claims {
			e.soon(e.claims[n.ID].conditions)
		}
	}
	updateAll()
	e.fleet.OnChange(updateAll)
	e.fleet.OnOwn(func(ev cluster.Event) {
		if ev.Node == nil || ev.Workload.Daemon() {
			return
		}
		if c := e.claims[ev.Node.ID]; ev.At+e.c.APIDelay-c.lastPodEvent >= podEventGap {
			c.podEvents = append(c.podEvents, ev.Pod)
			e.soon(c.conditions)
		}
	}, cluster.PodBound, cluster.PodEvicted, cluster.PodDeleted)
}

func (e *Engine) updateConditions(c *claim) {
	n, now := c.Node.Node, e.loop.Now()
	// A pod that is gone before the controller looks leaves no trace.
	if slices.ContainsFunc(c.podEvents, func(p *cluster.Pod) bool { return !p.Gone }) {
		c.lastPodEvent = cluster.Second(now)
		c.IdleSince = c.lastPodEvent
		e.state.written(&c.claimReads)
		if !n.Reached(cluster.Initialized) {
			e.wake(c) // as any write to the claim does
		}
	}
	c.podEvents = c.podEvents[:0]
	if !n.Reached(cluster.Launched) || n.Reached(cluster.ClaimDeleting) {
		return
	}
	e.idle.Changed()
	pool := e.fleet.Pool(n.Pool)
	if n.Drifted == "" {
		c.DriftedAt = cluster.Second(now)
	}
	e.c.SetDrifted(n, cmp.Or(pool.DriftOf(n), pool.Class.Seen.DriftOf(n)))

	after := pool.Object.Spec.Disruption.ConsolidateAfter.Duration
	eligible := after != nil && !pool.Static() && n.Reached(cluster.Initialized)
	if eligible && now < c.IdleSince+*after {
		eligible = false
		c.conditions.Set(c.IdleSince + *after)
	}
	e.c.SetConsolidatable(n, eligible)
}
