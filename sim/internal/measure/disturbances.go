package measure

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/models/cluster"
)

// disturbances knows which faults are in force, by the names of their events.
// A fault is in force until all that it marked has mended or gone.
type disturbances struct {
	script   cluster.Script // the latest
	scriptAt time.Duration
	onNodes  map[*cluster.Node][]mark
	short    map[*cluster.Owner]string // workloads that have yet to make up for pods that a fault deleted
	inForce  map[string]int
	// changing is called before inForce changes.
	changing func(at time.Duration)
}

// mark is one fault's hold on one node.
type mark struct {
	action string
	by     cluster.EventType // that made it
	taint  corev1.Taint
}

// The names of faults that need no scripted event.
const (
	spotInterruption = "interruptSpot"
	nodeFailure      = "failNodes"
)

var taintingActions = []string{"taint", "cordon", "drain"}

func attachDisturbances(c *cluster.Cluster, changing func(time.Duration)) *disturbances {
	d := &disturbances{
		onNodes: map[*cluster.Node][]mark{}, short: map[*cluster.Owner]string{}, inForce: map[string]int{},
		changing: changing,
	}
	c.On(func(e cluster.Event) { d.script, d.scriptAt = *e.Script, e.At }, cluster.Trigger)
	c.On(d.observeNode, cluster.TaintAdded, cluster.TaintRemoved, cluster.FailureChanged, cluster.Interrupted,
		cluster.RemovalRequested, cluster.ClaimGone)
	c.On(d.observeWorkload, cluster.PodDeleted, cluster.PodReady, cluster.WorkloadScaled)
	return d
}

// playing reports whether one of these scripted events was announced at this instant.
func (d *disturbances) playing(at time.Duration, actions ...string) bool {
	return at == d.scriptAt && slices.Contains(actions, d.script.Action)
}

func (d *disturbances) observeNode(e cluster.Event) {
	switch e.Type {
	case cluster.TaintAdded:
		if d.playing(e.At, taintingActions...) {
			d.mark(e, mark{action: d.script.Action, taint: *e.Taint})
		}
	case cluster.TaintRemoved:
		d.unmark(e, func(m mark) bool { return m.by == cluster.TaintAdded && m.taint.MatchTaint(e.Taint) })
	case cluster.FailureChanged:
		d.unmark(e, func(m mark) bool { return m.by == cluster.FailureChanged })
		if e.Node.Failure != "" && d.playing(e.At, "zoneOutage") {
			d.mark(e, mark{action: d.script.Action})
		} else if d.failed(e.Node) {
			d.mark(e, mark{action: nodeFailure})
		}
	case cluster.Interrupted:
		d.mark(e, mark{action: spotInterruption})
	case cluster.RemovalRequested:
		if d.playing(e.At, "delete") {
			d.mark(e, mark{action: d.script.Action})
		}
	case cluster.ClaimGone:
		d.unmark(e, func(mark) bool { return true })
	}
}

func (d *disturbances) observeWorkload(e cluster.Event) {
	w := e.Workload
	switch action, short := d.short[w.Owner]; {
	case short && w.Ready >= w.Wanted:
		delete(d.short, w.Owner)
		d.count(e.At, action, -1)
	case !short && e.Type == cluster.PodDeleted && e.Pod.DeletedBy == cluster.Operator && w.Serves() && w.Ready < w.Wanted:
		d.short[w.Owner] = "delete"
		d.count(e.At, "delete", 1)
	}
}

func (d *disturbances) mark(e cluster.Event, m mark) {
	m.by = e.Type
	d.onNodes[e.Node] = append(d.onNodes[e.Node], m)
	d.count(e.At, m.action, 1)
}

func (d *disturbances) unmark(e cluster.Event, ended func(mark) bool) {
	marks, marked := d.onNodes[e.Node]
	if !marked {
		return
	}
	for _, m := range marks {
		if ended(m) {
			d.count(e.At, m.action, -1)
		}
	}
	d.onNodes[e.Node] = slices.DeleteFunc(marks, ended)
	if len(d.onNodes[e.Node]) == 0 {
		delete(d.onNodes, e.Node)
	}
}

func (d *disturbances) count(at time.Duration, action string, step int) {
	d.changing(at)
	d.inForce[action] += step
	if d.inForce[action] == 0 {
		delete(d.inForce, action)
	}
}

func (d *disturbances) marked(n *cluster.Node, by cluster.EventType) bool {
	return slices.ContainsFunc(d.onNodes[n], func(m mark) bool { return m.by == by })
}

// failed tells a node's own fault from the silence that follows when its instance is taken away.
func (d *disturbances) failed(n *cluster.Node) bool {
	return n.Failure != "" && !n.Reached(cluster.InstanceTerminating) && !d.marked(n, cluster.Interrupted)
}
