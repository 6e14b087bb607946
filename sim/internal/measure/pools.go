package measure

import (
	"time"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/sim/result"
)

// pools follows each pool's part of the rollout, by name.
type pools map[string]*poolProgress

type poolProgress struct {
	result.Pool
	drifted bool
	lastAt  time.Duration // when it last lost an outdated node
}

func attachPools(c *cluster.Cluster) pools {
	all := pools{}
	c.On(func(e cluster.Event) {
		if e.Type == cluster.ClaimGone && !e.Node.Outdated {
			return
		}
		if all[e.Node.Pool] == nil {
			all[e.Node.Pool] = &poolProgress{}
		}
		switch p := all[e.Node.Pool]; {
		case e.Type == cluster.LaunchFailed:
			p.FailedLaunches++
		case e.Type == cluster.OutdatedChanged && e.Node.Outdated:
			p.NodesOutdated, p.drifted = p.NodesOutdated+1, true
		default:
			p.NodesOutdated, p.lastAt = p.NodesOutdated-1, e.At
			if replaced(e.Node) {
				p.NodesReplaced++
			}
		}
	}, cluster.OutdatedChanged, cluster.ClaimGone, cluster.LaunchFailed)
	return all
}

func (all pools) results(triggeredAt time.Duration) map[string]result.Pool {
	results := map[string]result.Pool{}
	for name, p := range all {
		pool := p.Pool
		if p.drifted && p.NodesOutdated == 0 {
			pool.RolloutSeconds = new(seconds(p.lastAt - triggeredAt))
		}
		results[name] = pool
	}
	return results
}
