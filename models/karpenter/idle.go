package karpenter

import (
	"time"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/engine"
)

// IdleTracker finds the periods, called epochs, in which no controller can decide differently from last time. Polls
// within one are skipped, and a stuck run is recognised by them. An epoch ends at any change, and at the next edge:
// a time at which a rule that reads the clock, such as a scheduled budget, gives another answer.
type IdleTracker struct {
	Epoch int

	fleet     *Fleet
	everyPoll bool
	horizon   time.Duration
	deadline  func(after time.Duration) time.Duration

	since     time.Duration
	edge      time.Duration
	edgeKnown bool

	lastChange time.Duration
	tried      map[string]bool // the sets of active budgets that whole passes have seen since
	untried    time.Duration   // when the next other set begins, as last computed
}

// NewIdleTracker takes a function that gives the engine's own next edge after a time.
// Budget windows, cooldowns and do-not-disrupt durations are known here.
func NewIdleTracker(f *Fleet, opts Options, deadline func(after time.Duration) time.Duration) *IdleTracker {
	q := &IdleTracker{fleet: f, everyPoll: opts.EveryPoll, horizon: opts.Horizon, deadline: deadline, tried: map[string]bool{}}
	q.Changed()
	return q
}

// Changed begins a new epoch.
func (q *IdleTracker) Changed() {
	now := q.fleet.Cluster.Now()
	q.Epoch, q.since, q.edgeKnown, q.lastChange, q.untried = q.Epoch+1, now, false, now, now
	if len(q.tried) > 0 {
		clear(q.tried)
	}
}

// Since reports whether an epoch still lasts.
func (q *IdleTracker) Since(epoch int) bool {
	if q.everyPoll || epoch != q.Epoch {
		return false
	}
	if !q.edgeKnown {
		// Some rules flip just after their edge, so one at the epoch's very start counts.
		q.edge, q.edgeKnown = min(q.nextDeadline(q.since-1), q.fleet.NextWindowEdge(q.since)), true
	}
	if now := q.fleet.Cluster.Now(); now >= q.edge {
		q.Epoch, q.since, q.edgeKnown = q.Epoch+1, now, false
		return false
	}
	return true
}

func (q *IdleTracker) nextDeadline(after time.Duration) time.Duration {
	return min(q.deadline(after), q.fleet.NextProtectionEnd(after), q.fleet.NextCooldownEnd(after))
}

// noteEmptyPass notes a disruption pass that began at the given time and chose nothing.
func (q *IdleTracker) noteEmptyPass(began time.Duration) {
	if began > q.lastChange {
		q.tried[q.activeBudgets(began)] = true
	}
}

// Exhausted reports whether Karpenter will do nothing more
// unless the world changes: every polling loop has had its look, under every
// set of budgets that is to come, and no deadline is ahead.
func (q *IdleTracker) Exhausted() bool {
	f, horizon := q.fleet, q.horizon
	// The slowest loops are the drift recheck and consolidation's cache.
	lookedAt := f.Cluster.Now() - max(f.RecheckInterval, ConsolidationMemory) - 2*f.PollInterval - f.BatchMax - time.Minute
	if q.untried > lookedAt {
		return false
	}
	if deadline := q.nextDeadline(lookedAt); deadline != engine.Never {
		q.untried = deadline
		return false
	}
	for t := f.Cluster.Now(); t < horizon; t = f.NextWindowEdge(t) {
		if !q.tried[q.activeBudgets(t)] {
			q.untried = t
			return false
		}
	}
	// A budget that does not change once before the horizon may still do so after it.
	for _, pool := range f.Pools {
		for i := range pool.budgets {
			if _, edge := pool.budgets[i].at(f.Cluster.Loop, q.lastChange); edge >= horizon && edge != engine.Never {
				q.untried = edge
				return false
			}
		}
	}
	return true
}

func (q *IdleTracker) activeBudgets(t time.Duration) string {
	var set []byte
	for _, pool := range q.fleet.Pools {
		for i := range pool.budgets {
			active, _ := pool.budgets[i].at(q.fleet.Cluster.Loop, t)
			set = append(set, lo.Ternary[byte](active, '1', '0'))
		}
	}
	return string(set)
}
