// Package measure turns a cluster's events into figures: the summary, the waits, the timeline and the event log.
// It hears the same events from either engine, and changes nothing.
package measure

import (
	"math"
	"slices"
	"time"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/sim/internal/world"
	"github.com/driftsim/driftsim/sim/result"
)

// Meter measures one run from 0s.
type Meter struct {
	world   *world.World
	c       *cluster.Cluster
	summary result.Summary
	expired int

	triggeredAt time.Duration // Never until then, like the next two
	rolledOutAt time.Duration
	readyAt     time.Duration

	disrupting   map[*cluster.Node]bool
	startingRate float64 // USD an hour

	usage       *usage
	pending     *pending
	headcount   *headcount
	services    *services
	waits       *waits
	pace        *pace
	concurrency *concurrency
	faults      *faults
	losses      *losses
	pools       pools
	frozen      *frozen
}

// integral sums a step function over seconds.
type integral struct {
	level, sum float64
	since      time.Duration
}

func (i *integral) add(at time.Duration, step float64) {
	// The conversion forbids a fused multiply-add, which would differ between processors.
	i.sum += float64(i.level * (at - i.since).Seconds())
	i.level, i.since = i.level+step, at
}

func (i *integral) until(at time.Duration) float64 {
	i.add(at, 0)
	return i.sum
}

// Attach starts to measure a cluster, taking its present state for that of 0s.
func Attach(w *world.World) *Meter {
	c, settings := w.Cluster, w.Scenario.Karpenter
	losses := attachLosses(w.Fleet)
	m := &Meter{
		world: w, c: c, triggeredAt: engine.Never, rolledOutAt: engine.Never, readyAt: engine.Never, losses: losses,
		disrupting: map[*cluster.Node]bool{}, services: attachServices(c, losses), waits: attachWaits(c), pace: attachPace(c, settings),
		concurrency: attachConcurrency(c, settings), pools: attachPools(c), usage: attachUsage(c), pending: attachPending(c),
	}
	m.faults = attachFaults(c, m.waits.faults)
	m.headcount = attachHeadcount(c)
	m.frozen = attachFrozen(c, w.Scenario)
	m.startingRate = m.usage.all.bill.level
	c.On(m.observe)
	return m
}

// Outdated is the number of outdated nodes now.
func (m *Meter) Outdated() int { return m.summary.NodesOutdated }

// Claimed is the number of nodes asked for so far.
func (m *Meter) Claimed() int { return m.headcount.claimed }

// Expired is the number of working nodes deleted without having been chosen for disruption.
func (m *Meter) Expired() int { return m.expired }

func (m *Meter) observe(e cluster.Event) {
	switch {
	case e.Script != nil:
		if e.Script.Drifts {
			m.triggeredAt = min(m.triggeredAt, e.At)
			m.countOutdated(e.At, 0)
		}
	case e.Workload != nil:
		m.observeWorkload(e)
	case e.Node != nil:
		m.observeNode(e)
	}
}

func (m *Meter) observeNode(e cluster.Event) {
	n, s := e.Node, &m.summary
	switch e.Type {
	case cluster.Launched:
		s.NodesLaunched++
	case cluster.OutdatedChanged:
		if n.Outdated {
			m.triggeredAt = min(m.triggeredAt, e.At)
			m.countOutdated(e.At, 1)
		} else {
			m.countOutdated(e.At, -1)
		}
	case cluster.ClaimDeleting:
		if n.Disruption == "" && n.Reached(cluster.Initialized) && n.ExpiresAt <= e.At {
			m.expired++
		}
	case cluster.FailureChanged:
		m.checkReady(e.At)
	case cluster.ClaimGone:
		if n.Outdated {
			m.countOutdated(e.At, -1)
		}
		if replaced(n) {
			s.NodesReplaced++
		}
	case cluster.TaintAdded, cluster.TaintRemoved, cluster.DisruptionChanged, cluster.Drained, cluster.NodeGone:
		if n.Present() && (n.Taints.Has(karpv1.DisruptedNoScheduleTaint) || n.Grouped && n.Disruption != "") &&
			!n.Reached(cluster.Drained) {
			m.disrupting[n] = true
		} else {
			delete(m.disrupting, n)
		}
		s.MaxConcurrentDisruptions = max(s.MaxConcurrentDisruptions, len(m.disrupting))
	}
	if e.Type == cluster.NodeGone {
		m.checkReady(e.At)
	}
}

// replaced leaves out a claim that became outdated without ever having served, as under a bad AMI.
func replaced(n *cluster.Node) bool {
	return n.Outdated && n.Reached(cluster.Initialized) && n.Reached(cluster.ClaimGone)
}

func (m *Meter) countOutdated(at time.Duration, step int) {
	m.summary.NodesOutdated += step
	switch {
	case m.summary.NodesOutdated > 0:
		m.rolledOutAt, m.readyAt = engine.Never, engine.Never
	case m.rolledOutAt == engine.Never:
		m.rolledOutAt = at
		m.checkReady(at)
	}
}

func (m *Meter) checkReady(at time.Duration) {
	if m.rolledOutAt == engine.Never || m.readyAt != engine.Never {
		return
	}
	for _, w := range m.c.Workloads {
		if w.Ready < w.Attainable() || w.Daemon() && slices.ContainsFunc(w.Pods, starting) {
			return
		}
	}
	if !slices.ContainsFunc(m.c.Joined, hidesDeadPods) {
		m.readyAt = at
	}
}

// hidesDeadPods is true of a node that has gone silent unnoticed, so that its pods are Ready in name only.
func hidesDeadPods(n *cluster.Node) bool {
	return n.Failure == cluster.Unreachable &&
		slices.ContainsFunc(n.Pods, func(p *cluster.Pod) bool { return p.Ready && p.Workload.Kind != cluster.Job })
}

// starting leaves out a DaemonSet pod that has no room on its node, as a world at rest does,
// and one that was shut down with its node and only awaits the garbage collector.
func starting(p *cluster.Pod) bool {
	if p.Node == nil || !p.Node.Present() || p.Node.Retired() {
		return false
	}
	return !p.Ready && !p.Terminating && p.Unhealthy == ""
}

func (m *Meter) observeWorkload(e cluster.Event) {
	w := e.Workload
	if w.Daemon() {
		m.checkReady(e.At)
		return
	}
	switch e.Type {
	case cluster.PodEvicted:
		m.summary.Evictions++
	case cluster.PodReady, cluster.PodNotReady, cluster.PodDeleted, cluster.WorkloadScaled:
		m.checkReady(e.At)
	}
}

// Fill writes the measures up to now into a result that has its outcome.
func (m *Meter) Fill(run *result.Run) {
	now, s := m.c.Now(), m.summary
	sinceTrigger := func(t time.Duration) *float64 {
		if t == engine.Never {
			return nil
		}
		return new(seconds(t - m.triggeredAt))
	}
	s.RolloutSeconds, s.SettledSeconds = sinceTrigger(m.rolledOutAt), sinceTrigger(m.readyAt)
	s.Triggered, s.SimulatedSeconds = m.triggeredAt != engine.Never, seconds(now)
	m.headcount.fill(&s)
	s.ExtraCostUSD = rounded(m.usage.all.bill.until(now)/3600-float64(m.startingRate*now.Hours()), 6)
	m.pending.fill(&s, now)
	s.MaxStartsPerInterval, s.Faults = m.pace.maxStartsPerInterval(), m.faults.result()
	s.ForcedDeletions = len(m.losses.forced)
	s.FrozenEvictions, run.Frozen = m.frozen.evictions(), m.frozen.windows
	run.Summary, run.Pace, run.Pools = s, m.pace.typical(), m.pools.results(m.triggeredAt)
	run.Waits, run.Blockers = m.waits.totals(now), m.waits.blockers(run.Outcome == result.Stuck)
	m.usage.fill(run, now)
	run.Workloads = m.services.results()
	run.Concurrency = m.concurrencyByPool(budgetsOverTime(m.world.Scenario, m.world.Scenario.Karpenter.Budgets))
	fillAutoscalers(run, m.world)
}

func seconds(d time.Duration) float64 {
	return float64(d.Round(time.Millisecond).Milliseconds()) / 1000
}

func rounded(x float64, places int) float64 {
	return math.Round(x*math.Pow10(places))/math.Pow10(places) + 0 // the addition turns -0 into 0
}
