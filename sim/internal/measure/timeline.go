package measure

import (
	"cmp"
	"time"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/sim/result"
)

// Recorder keeps the course of a run, for a report. It hears each event after its Meter, and copies the Meter's
// levels, so that the two cannot differ.
type Recorder struct {
	m        *Meter
	timeline result.Timeline
	living   map[*cluster.Node]int // index in timeline.Nodes
	outdated map[*cluster.Node]bool
	// outdatedIn counts those by pool.
	outdatedIn map[string]int
}

// Record starts to follow the cluster, taking its present state for that of 0s.
func (m *Meter) Record() *Recorder {
	r := &Recorder{m: m, living: map[*cluster.Node]int{}, outdated: map[*cluster.Node]bool{}, outdatedIn: map[string]int{}}
	r.timeline = result.Timeline{
		Pools: map[string]*result.PoolCourse{}, Workloads: map[string]*result.WorkloadCourse{},
		USDPerHourByCapacityType: map[string]result.Steps{},
	}
	if s := m.world.Scenario; s.Dated {
		r.timeline.Start = s.Start
	}
	m.waits.recording = true
	for _, n := range m.c.Nodes {
		r.add(n, true)
		r.follow(0, n)
	}
	for _, n := range m.c.Nodes {
		r.countPool(0, n)
	}
	r.countNodes(0)
	for _, w := range m.c.Workloads {
		r.startWorkload(w)
	}
	m.c.On(r.observe)
	return r
}

func (r *Recorder) observe(e cluster.Event) {
	if e.Workload != nil {
		r.observeWorkload(e)
		r.countCores(e.At)
		return
	}
	if e.Script != nil {
		r.timeline.Script = append(r.timeline.Script, scriptLine(e))
	}
	if e.Node == nil {
		return
	}
	if e.Type == cluster.ClaimCreated {
		r.add(e.Node, false)
	}
	r.follow(e.At, e.Node)
	r.countPool(e.At, e.Node)
	r.countNodes(e.At)
}

func (r *Recorder) add(n *cluster.Node, starting bool) {
	r.living[n] = len(r.timeline.Nodes)
	r.timeline.Nodes = append(r.timeline.Nodes, result.NodeLife{Name: n.Name, Pool: n.Pool, Starting: starting})
	if r.timeline.Pools[n.Pool] == nil {
		r.timeline.Pools[n.Pool] = &result.PoolCourse{}
	}
}

func (r *Recorder) phaseOf(n *cluster.Node) result.Phase {
	switch {
	case n.Reached(cluster.Drained), n.Reached(cluster.InstanceTerminating):
		return result.Terminating
	case r.m.waits.faults.failed(n):
		return result.Failed
	case n.Down(): // its notice has run out
		return result.Terminating
	case r.m.waits.faults.marked(n, cluster.Interrupted):
		return result.Interrupted
	case n.Reached(cluster.ClaimDeleting), n.Grouped && n.Disruption != "":
		return result.Draining
	case !n.Reached(cluster.Initialized):
		return result.Launching
	case n.Disruption != "":
		return result.Waiting
	case r.m.waits.faults.marked(n, cluster.TaintAdded):
		return result.Tainted
	case n.Outdated:
		return result.Outdated
	}
	return result.Current
}

// follow brings a node's life up to a time.
func (r *Recorder) follow(at time.Duration, n *cluster.Node) {
	i, living := r.living[n]
	if !living {
		return
	}
	life := &r.timeline.Nodes[i]
	life.Spans = extended(life.Spans, seconds(at), r.phaseOf(n))
	if block := n.DrainBlock; block.Cause != "" {
		life.Spans[len(life.Spans)-1].HeldBy = result.Blocker{Cause: string(block.Cause), Object: block.Object}
	}
	if n.Machine != nil {
		life.Offering = result.Offering{
			InstanceType: n.InstanceType, Zone: n.Zone, CapacityType: n.CapacityType, USDPerHour: n.Price,
		}
	}
	life.Removal = cmp.Or(life.Removal, r.m.usage.reasons[n])
	if n.Reached(cluster.InstanceGone) {
		life.Removal = cmp.Or(life.Removal, otherReason)
	}

	if r.outdated[n] {
		delete(r.outdated, n)
		r.outdatedIn[n.Pool]--
	}
	if n.Reached(cluster.ClaimGone) {
		life.Gone = true
		delete(r.living, n)
	} else if n.Outdated {
		r.outdated[n] = true
		r.outdatedIn[n.Pool]++
	}
}

// extended brings the last span up to now, and starts another if the phase has changed.
func extended(spans []result.Span, now float64, phase result.Phase) []result.Span {
	if len(spans) > 0 {
		last := &spans[len(spans)-1]
		last.To = now
		if last.Phase == phase {
			return spans
		}
		if last.From == now {
			spans = spans[:len(spans)-1]
		}
	}
	return append(spans, result.Span{Phase: phase, From: now, To: now})
}

// countPool follows the pool and the capacity type of a node.
func (r *Recorder) countPool(at time.Duration, n *cluster.Node) {
	pool := r.timeline.Pools[n.Pool]
	step(&pool.Outdated, at, float64(r.outdatedIn[n.Pool]))
	if !n.Reached(cluster.Launched) {
		return
	}
	if account := r.m.usage.byPool[n.Pool]; account != nil {
		step(&pool.Instances, at, account.nodes.level)
		step(&pool.USDPerHour, at, rounded(account.bill.level, 6))
	}
	if account := r.m.usage.byCapacityType[n.CapacityType]; account != nil {
		bill := r.timeline.USDPerHourByCapacityType[n.CapacityType]
		step(&bill, at, rounded(account.bill.level, 6))
		r.timeline.USDPerHourByCapacityType[n.CapacityType] = bill
	}
}

func (r *Recorder) countNodes(at time.Duration) {
	step(&r.timeline.Outdated, at, float64(len(r.outdated)))
	step(&r.timeline.USDPerHour, at, rounded(r.m.usage.all.bill.level, 6))
	r.countCores(at)
}

func (r *Recorder) countCores(at time.Duration) {
	step(&r.timeline.AllocatableCores, at, r.m.usage.cpu.allocatable.level/1000)
	step(&r.timeline.RequestedCores, at, r.m.usage.cpu.requested.level/1000)
	step(&r.timeline.PendingPods, at, r.m.pending.total.level)
}

func step(steps *result.Steps, at time.Duration, value float64) {
	if n := len(*steps); n == 0 || (*steps)[n-1].Value != value {
		*steps = append(*steps, result.Step{Seconds: seconds(at), Value: value})
	}
}

// Timeline is the course up to now. It is asked for once, after the Meter's Fill.
func (r *Recorder) Timeline() *result.Timeline {
	now := r.m.c.Now()
	for _, n := range r.m.c.Nodes {
		r.follow(now, n)
	}
	budgets := budgetsOverTime(r.m.world.Scenario, r.m.world.Scenario.Karpenter.Budgets)
	for name, pool := range r.timeline.Pools {
		r.m.eachBudgetUse(name, budgets, func(u budgetUse, budget int, from, _ time.Duration) {
			step(&pool.Disrupted, from, float64(u.underWay))
			step(&pool.Allowed, from, float64(min(budget, u.waiting+u.underWay)))
		})
		if rollout := r.m.waits.find(name); rollout != nil {
			pool.Waits = rollout.spans.result()
		}
	}
	for _, w := range r.m.c.Workloads {
		r.endWorkload(now, w)
	}
	r.timeline.NodeCount = r.m.headcount.steps()
	return &r.timeline
}
