package hpa

import (
	"math"
	"time"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

const (
	// sampleWindow is metrics-server's usual resolution. A pod shows its share of the load once it has been Ready
	// this long.
	sampleWindow = 15 * time.Second
	// cpuInitialization is how long from a pod's start its CPU counts only if it was Ready throughout the sample.
	cpuInitialization = 5 * time.Minute
)

// podGroup counts the pods of one revision, other than terminating ones, by what the controller can tell of them.
type podGroup struct {
	amounts      map[string]amounts // by load
	pending      int
	missing      int // on a node that is down, so without samples
	initializing int // with a sample of no load, which for CPU is set aside
	idle         int // with a sample of no load
	loaded       int
}

// podCounts is a workload's pods, until one changes or the given time.
type podCounts struct {
	groups        []podGroup // by revision
	active, ready int
	until         time.Duration
}

func (c *podCounts) take(w *cluster.Workload, now time.Duration) {
	c.active, c.ready, c.until = 0, w.Ready, engine.Never
	for i, revision := range w.Revisions {
		if i == len(c.groups) {
			c.groups = append(c.groups, podGroup{amounts: map[string]amounts{}})
			for load := range revision.Loads {
				c.groups[i].amounts[load] = amountsOf(revision.Admitted, load)
			}
		}
		c.groups[i] = podGroup{amounts: c.groups[i].amounts}
		c.active += revision.Active
		for _, p := range revision.Pods {
			if !p.Terminating {
				c.add(&c.groups[i], p, now)
			}
		}
	}
}

func (c *podCounts) add(g *podGroup, p *cluster.Pod, now time.Duration) {
	// Pods of the starting cluster have been there for long, whatever the age of their nodes.
	sampled, initialized := p.ReadyAt+sampleWindow, p.BoundAt+cpuInitialization
	switch {
	case !p.Running:
		g.pending++
	case p.Node.Down():
		g.missing++
	case p.Ready && (now >= sampled || p.ReadyAt <= 0):
		g.loaded++
	case now < initialized || !p.Ready && p.ReadyAt == 0: // one that has never been Ready is set aside for good
		g.initializing++
	default:
		g.idle++
	}
	if p.Ready && now < sampled {
		c.until = min(c.until, sampled)
	}
	if p.Running && now < initialized && (!p.Ready || now < sampled) {
		c.until = min(c.until, initialized)
	}
}

func (s *Spec) tolerates(ratio float64) bool {
	return 1-s.Down.Tolerance <= ratio && ratio <= 1+s.Up.Tolerance
}

// propose gives the replicas that one metric calls for, or false if it cannot be worked out.
func (s *Spec) propose(m Metric, load float64, pods *podCounts, current int) (replicas int, ok bool) {
	ratio := milli(load) / float64(m.Target)
	switch {
	case m.Kind == PerReplica && s.tolerates(ratio/float64(pods.active)):
		return pods.active, true
	case m.Kind == PerReplica:
		return roundUp(ratio), true
	case m.Kind == Value && s.tolerates(ratio):
		return current, true
	case m.Kind == Value:
		return roundUp(ratio * float64(pods.ready)), pods.active > 0
	}
	return s.proposeFromSamples(m, milli(load), pods, current)
}

// samples sums the use and the requests of some pods.
type samples struct {
	pods            int
	used, requested float64
}

func (s *samples) add(pods int, used, requested float64) {
	s.pods += pods
	s.used += float64(float64(pods) * used)
	s.requested += float64(float64(pods) * requested)
}

// ratio is to the metric's target. The controller works in whole percent and whole thousandths.
func (s samples) ratio(m Metric) float64 {
	if m.Kind == Utilization {
		return math.Floor(math.Round(s.used)*100/s.requested) / float64(m.Target)
	}
	return math.Floor(math.Round(s.used)/float64(s.pods)) / float64(m.Target)
}

func (s *Spec) proposeFromSamples(m Metric, load float64, pods *podCounts, current int) (replicas int, ok bool) {
	loaded := lo.SumBy(pods.groups, func(g podGroup) int { return g.loaded })
	var known, unready, missing samples
	for _, g := range pods.groups {
		a := g.amounts[m.Load]
		if m.Kind == Utilization && a.request == 0 && g.pending+g.missing+g.initializing+g.idle+g.loaded > 0 {
			return 0, false
		}
		known.add(g.loaded, min(load/float64(max(loaded, 1)), a.limit), a.request)
		known.add(g.idle, 0, a.request)
		unready.add(g.pending, 0, a.request)
		if m.Load == cluster.CPULoad {
			unready.add(g.initializing, 0, a.request)
		} else {
			known.add(g.initializing, 0, a.request)
		}
		if m.Kind == Utilization {
			missing.add(g.missing, a.request*float64(max(m.Target, 100))/100, a.request)
		} else {
			missing.add(g.missing, float64(m.Target), 0)
		}
	}
	if known.pods == 0 {
		return 0, false
	}
	// Pods of unknown use are taken to use whatever argues against the change.
	first, all := known.ratio(m), known
	if first > 1 {
		all.pods, all.requested = all.pods+unready.pods+missing.pods, all.requested+unready.requested+missing.requested
	} else if first < 1 {
		all = samples{all.pods + missing.pods, all.used + missing.used, all.requested + missing.requested}
	}
	ratio := all.ratio(m)
	replicas = roundUp(ratio * float64(all.pods))
	reversed := ratio > 1 && (first < 1 || replicas < current) || ratio < 1 && (first > 1 || replicas > current)
	if s.tolerates(ratio) || all.pods > known.pods && reversed {
		return current, true
	}
	return replicas, true
}
