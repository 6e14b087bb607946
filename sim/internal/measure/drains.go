package measure

import (
	"time"

	"github.com/driftsim/driftsim/models/cluster"
)

// Drains has the drains for drift of each NodePool in which a node drifted.
type Drains map[string]PoolDrains

// PoolDrains says when one pool's drains came, by the calendar, and how long they took.
type PoolDrains struct {
	// FirstDrifted is when Karpenter first saw that a node had drifted, and LastChosen when it last chose one.
	FirstDrifted, LastChosen time.Time
	// Longest is the most time from a node being chosen to an eviction from it.
	Longest   time.Duration
	Evictions []time.Time // without those of DaemonSets
}

// FollowDrains returns Drains that fill as the run goes on.
func (m *Meter) FollowDrains() Drains {
	drains, chosenAt := Drains{}, map[*cluster.Node]time.Duration{}
	m.c.On(func(e cluster.Event) {
		if e.Type == cluster.DisruptionChanged && !forDrift(e.Node) {
			return
		}
		pool, now := drains[e.Node.Pool], m.c.Loop.Calendar(e.At)
		if pool.FirstDrifted.IsZero() {
			pool.FirstDrifted = now
		}
		if e.Type == cluster.DisruptionChanged {
			chosenAt[e.Node], pool.LastChosen = e.At, now
		}
		drains[e.Node.Pool] = pool
	}, cluster.DriftedChanged, cluster.DisruptionChanged)
	m.c.On(func(e cluster.Event) {
		n := e.Pod.Node
		if e.Workload.Daemon() || !forDrift(n) {
			return
		}
		pool := drains[n.Pool]
		pool.Longest = max(pool.Longest, e.At-chosenAt[n])
		pool.Evictions = append(pool.Evictions, m.c.Loop.Calendar(e.At))
		drains[n.Pool] = pool
	}, cluster.PodEvicted)
	return drains
}
