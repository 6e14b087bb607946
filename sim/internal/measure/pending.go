package measure

import (
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/sim/result"
)

// pending measures how long pods wait for a node. DaemonSets' pods are left out.
type pending struct {
	since  map[*cluster.Pod]time.Duration
	waited []float64 // seconds, by each pod that no longer does
	total  integral
}

func attachPending(c *cluster.Cluster) *pending {
	p := &pending{since: map[*cluster.Pod]time.Duration{}}
	for _, w := range c.Workloads {
		for _, pod := range w.Pods {
			p.begin(0, pod)
		}
	}
	c.On(func(e cluster.Event) { p.begin(e.At, e.Pod) }, cluster.PodCreated)
	c.On(func(e cluster.Event) {
		if since, waits := p.since[e.Pod]; waits {
			delete(p.since, e.Pod)
			p.waited = append(p.waited, seconds(e.At-since))
			p.total.add(e.At, -1)
		}
	}, cluster.PodBound, cluster.PodGone)
	return p
}

func (p *pending) begin(at time.Duration, pod *cluster.Pod) {
	if pod.Node == nil && !pod.Workload.Daemon() && pod.Unhealthy != cluster.Missing {
		p.since[pod] = at
		p.total.add(at, 1)
	}
}

func (p *pending) fill(s *result.Summary, now time.Duration) {
	s.PendingPodSeconds = rounded(p.total.until(now), 3)
	waits := slices.Clone(p.waited)
	for _, since := range p.since {
		waits = append(waits, seconds(now-since))
	}
	s.PendingP50Seconds, s.PendingP95Seconds, s.PendingMaxSeconds = spreadOf(waits)
}

// spreadOf sorts waits and gives their nearest-rank quantiles, which are 0 if there are none.
func spreadOf(waits []float64) (p50, p95, longest float64) {
	if len(waits) == 0 {
		return 0, 0, 0
	}
	slices.Sort(waits)
	return stat.Quantile(0.5, stat.Empirical, waits, nil), stat.Quantile(0.95, stat.Empirical, waits, nil), waits[len(waits)-1]
}
