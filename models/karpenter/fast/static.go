package fast

import (
	"time"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
)

// surplusPoll is how often a static pool is looked at for nodes beyond its replicas.
const surplusPoll = time.Minute

// staticPool is the two controllers that keep a pool at its replicas.
type staticPool struct {
	replicas     int64
	grow, shrink *engine.Timer
	unseen       int // failed claims that have gone too lately for the controllers to know
}

func (e *Engine) startStaticPools() {
	if !e.fleet.StaticCapacity {
		return
	}
	pools := map[string]*staticPool{}
	follow := func() {
		for _, pool := range e.fleet.Pools {
			if !pool.Static() {
				continue
			}
			if pools[pool.Name] == nil {
				pools[pool.Name] = e.newStaticPool(pool)
			}
			s := pools[pool.Name]
			e.soon(s.grow)
			if s.replicas != *pool.Object.Spec.Replicas {
				s.replicas, s.shrink.Poll = *pool.Object.Spec.Replicas, false
				e.soon(s.shrink)
			}
		}
	}
	follow()
	e.fleet.OnChange(follow)
	e.c.On(func(ev cluster.Event) {
		switch s := pools[ev.Node.Pool]; {
		case s == nil:
		case ev.Type == cluster.ClaimCreated:
			e.soon(s.shrink)
		case ev.Type == cluster.ClaimGone && !ev.Node.Reached(cluster.Launched):
			s.unseen++
			e.loop.After(e.c.APIDelay, func() { s.unseen-- })
			e.soon(s.grow)
		default: // a replacement whose command has failed is surplus, and waits for the poll
			e.soon(s.grow)
		}
	}, cluster.ClaimCreated, cluster.ClaimDeleting, cluster.ClaimGone, cluster.DisruptionChanged)
}

func (e *Engine) newStaticPool(pool *karpenter.Pool) *staticPool {
	s := &staticPool{replicas: -1}
	s.grow = e.loop.NewTimer(func() {
		t := e.planner.Template(pool.Name)
		staying, all := e.planner.Size(t)
		for range min(int(s.replicas)-staying, t.NodeLimit()-all) - s.unseen {
			e.create(e.planner.StaticOrder(t))
		}
	})
	s.shrink = e.loop.NewTimer(func() {
		t := e.planner.Template(pool.Name)
		if staying, _ := e.planner.Size(t); staying > int(s.replicas) {
			for _, n := range e.planner.Surplus(t, staying-int(s.replicas)) {
				e.delete(e.claims[n.ID])
			}
		}
		s.shrink.Poll = true
		s.shrink.Set(e.loop.Now() + surplusPoll)
	})
	return s
}
