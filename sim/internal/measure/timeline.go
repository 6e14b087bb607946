package measure

import (
	"time"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/sim/result"
)

// Recorder keeps the course of a run, for a report.
type Recorder struct {
	c         *cluster.Cluster
	timeline  result.Timeline
	living    map[*cluster.Node]int // index in timeline.Nodes
	outdated  map[*cluster.Node]bool
	headcount *headcount
	usage     *usage
	pending   *pending
	faults    *disturbances
}

// Record starts to follow the cluster, taking its present state for that of 0s.
func (m *Meter) Record() *Recorder {
	c := m.c
	r := &Recorder{
		c: c, faults: m.waits.faults, headcount: m.headcount, usage: m.usage, pending: m.pending,
		living: map[*cluster.Node]int{}, outdated: map[*cluster.Node]bool{},
	}
	r.timeline.Workloads = map[string]result.PodCounts{}
	for _, n := range c.Nodes {
		r.add(n, true)
		r.follow(0, n)
	}
	r.countNodes(0)
	for _, w := range c.Workloads {
		r.countPods(0, w)
	}
	c.On(r.observe)
	return r
}

func (r *Recorder) observe(e cluster.Event) {
	if e.Workload != nil {
		r.countPods(e.At, e.Workload)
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
	r.countNodes(e.At)
}

func (r *Recorder) add(n *cluster.Node, starting bool) {
	r.living[n] = len(r.timeline.Nodes)
	r.timeline.Nodes = append(r.timeline.Nodes, result.NodeLife{Name: n.Name, Starting: starting})
}

func (r *Recorder) phaseOf(n *cluster.Node) result.Phase {
	switch {
	case n.Reached(cluster.Drained), n.Reached(cluster.InstanceTerminating):
		return result.Terminating
	case r.faults.failed(n):
		return result.Failed
	case n.Down(): // its notice has run out
		return result.Terminating
	case r.faults.marked(n, cluster.Interrupted):
		return result.Interrupted
	case n.Reached(cluster.ClaimDeleting), n.Grouped && n.Disruption != "":
		return result.Draining
	case !n.Reached(cluster.Initialized):
		return result.Launching
	case n.Disruption != "":
		return result.Waiting
	case r.faults.marked(n, cluster.TaintAdded):
		return result.Tainted
	case n.Outdated:
		return result.Outdated
	}
	return result.Current
}

// follow brings a node's last span up to a time, and starts another if its phase has changed.
func (r *Recorder) follow(at time.Duration, n *cluster.Node) {
	i, living := r.living[n]
	if !living {
		return
	}
	spans, now, phase := r.timeline.Nodes[i].Spans, seconds(at), r.phaseOf(n)
	if len(spans) > 0 {
		spans[len(spans)-1].To = now
	}
	if len(spans) == 0 || spans[len(spans)-1].Phase != phase {
		if len(spans) > 0 && spans[len(spans)-1].From == now {
			spans = spans[:len(spans)-1]
		}
		spans = append(spans, result.Span{Phase: phase, From: now, To: now})
	}
	if block := n.DrainBlock; block.Cause != "" {
		spans[len(spans)-1].HeldBy = result.Blocker{Cause: string(block.Cause), Object: block.Object}
	}
	r.timeline.Nodes[i].Spans = spans

	delete(r.outdated, n)
	if n.Reached(cluster.ClaimGone) {
		delete(r.living, n)
	} else if n.Outdated {
		r.outdated[n] = true
	}
}

func (r *Recorder) countNodes(at time.Duration) {
	step(&r.timeline.Outdated, at, float64(len(r.outdated)))
	step(&r.timeline.USDPerHour, at, rounded(r.usage.all.bill.level, 6))
	r.countCores(at)
}

func (r *Recorder) countCores(at time.Duration) {
	step(&r.timeline.AllocatableCores, at, r.usage.cpu.allocatable.level/1000)
	step(&r.timeline.RequestedCores, at, r.usage.cpu.requested.level/1000)
	step(&r.timeline.PendingPods, at, r.pending.total.level)
}

func (r *Recorder) countPods(at time.Duration, w *cluster.Workload) {
	if !w.Serves() {
		return
	}
	counts := r.timeline.Workloads[w.Key()]
	step(&counts.Wanted, at, float64(w.Wanted))
	step(&counts.Ready, at, float64(w.Ready))
	step(&counts.Warm, at, float64(w.Warm))
	r.timeline.Workloads[w.Key()] = counts
}

func step(steps *result.Steps, at time.Duration, value float64) {
	if n := len(*steps); n == 0 || (*steps)[n-1].Value != value {
		*steps = append(*steps, result.Step{Seconds: seconds(at), Value: value})
	}
}

// Timeline is the course up to now.
func (r *Recorder) Timeline() *result.Timeline {
	for _, n := range r.c.Nodes {
		r.follow(r.c.Now(), n)
	}
	r.timeline.NodeCount = r.headcount.steps()
	return &r.timeline
}
