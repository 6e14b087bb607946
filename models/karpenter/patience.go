package karpenter

import (
	"time"

	"github.com/driftsim/driftsim/engine"
)

// Patience decides when a cluster in which nothing changes is stuck: every
// polling loop has had its look, under every set of budgets that is to come.
type Patience struct {
	fleet      *Fleet
	lastChange time.Duration
	tried      map[string]bool // the sets of active budgets that whole passes have seen since
	untried    time.Duration   // when the next other set begins, as last computed
}

// NewPatience starts the wait now.
func NewPatience(f *Fleet) *Patience {
	p := &Patience{fleet: f, tried: map[string]bool{}}
	p.Restart()
	return p
}

// Restart is called at each change.
func (p *Patience) Restart() {
	p.lastChange = p.fleet.Cluster.Now()
	p.untried = p.lastChange
	if len(p.tried) > 0 {
		clear(p.tried)
	}
}

// Fruitless is called after a disruption pass that began at the given time and chose nothing.
func (p *Patience) Fruitless(began time.Duration) {
	if began > p.lastChange {
		p.tried[p.activeBudgets(began)] = true
	}
}

// LookedAt is the time by which everything that happened has been seen by the
// slowest loops: the drift recheck and consolidation's cache.
func (p *Patience) LookedAt() time.Duration {
	f := p.fleet
	return f.Cluster.Now() - max(f.RecheckInterval, Defaults().RecheckInterval) - 2*f.PollInterval - f.BatchMax - time.Minute
}

// RunOut reports whether waiting until the horizon would show Karpenter nothing
// new, but for deadlines, which are the engine's to know.
func (p *Patience) RunOut(horizon time.Duration) bool {
	if p.untried > p.LookedAt() {
		return false
	}
	f := p.fleet
	for t := f.Cluster.Now(); t < horizon; t = f.NextWindowEdge(t) {
		if !p.tried[p.activeBudgets(t)] {
			p.untried = t
			return false
		}
	}
	// A budget that does not change once before the horizon may still do so after it.
	for _, pool := range f.Pools {
		for i := range pool.budgets {
			if _, edge := pool.budgets[i].at(f.Cluster.Loop, p.lastChange); edge >= horizon && edge != engine.Never {
				p.untried = edge
				return false
			}
		}
	}
	return true
}

func (p *Patience) activeBudgets(t time.Duration) string {
	var set []byte
	for _, pool := range p.fleet.Pools {
		for i := range pool.budgets {
			set = append(set, '0')
			if active, _ := pool.budgets[i].at(p.fleet.Cluster.Loop, t); active {
				set[len(set)-1] = '1'
			}
		}
	}
	return string(set)
}
