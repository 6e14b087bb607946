package cluster

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// NodeFailure is what is wrong with a node, whether or not the control plane has noticed.
type NodeFailure string

// The faults, as a scenario names them. A sound node has "".
const (
	NotReady    NodeFailure = "notReady"    // the kubelet reports Ready=False
	Unreachable NodeFailure = "unreachable" // the kubelet is silent
)

// Health is a node's state once it has booted.
type Health struct {
	Failure NodeFailure
	// Unhealthy is the Ready condition's status, False or Unknown, while it is not True
	// for any reason but a boot. Otherwise it is "".
	Unhealthy corev1.ConditionStatus
	// ConditionAt is the Ready condition's lastTransitionTime, once Unhealthy has changed.
	ConditionAt time.Duration

	faults []NodeFailure // those of Fail that have not been mended
	// readyHeld is set if its boot ended during a fault, so that the kubelet could not say so.
	readyHeld bool
}

// Ready is the Node's Ready condition.
func (n *Node) Ready() bool { return n.Reached(NodeReady) && n.Unhealthy == "" }

// Down reports whether nothing on the node answers, whatever the API still says of it.
func (n *Node) Down() bool {
	return n.Failure == Unreachable || n.Reached(InstanceTerminating) || n.Reached(InstanceGone)
}

// Stalled reports whether the kubelet starts and stops nothing.
func (n *Node) Stalled() bool { return n.Failure != "" || n.Down() }

// Retired reports whether the instance was ended in good order, after a drain.
func (n *Node) Retired() bool {
	return n.Failure == "" && n.Reached(Drained) && n.Reached(InstanceTerminating)
}

// OutOfService reports whether an operator has declared the node shut down.
func (n *Node) OutOfService() bool {
	return slices.ContainsFunc(n.Taints.List, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeOutOfService })
}

// SetFailure breaks a node, or with "" mends it.
func (c *Cluster) SetFailure(n *Node, f NodeFailure) {
	set(c, n, &n.Failure, f, FailureChanged)
	if n.readyHeld && n.Present() && !n.Stalled() {
		c.Reach(n, NodeReady)
	}
}

// Fail is SetFailure for faults that may overlap: the node has the worst of those not yet mended.
func (c *Cluster) Fail(n *Node, f NodeFailure) (mend func()) {
	show := func() {
		worst := NodeFailure("")
		for _, f := range n.faults {
			if worst != Unreachable {
				worst = f
			}
		}
		c.SetFailure(n, worst)
	}
	n.faults = append(n.faults, f)
	show()
	return func() {
		i := slices.Index(n.faults, f)
		n.faults = slices.Delete(n.faults, i, i+1)
		if !n.Reached(InstanceGone) && !n.Reached(NodeGone) {
			show()
		}
	}
}

// MarkCold records that a pod which the API still calls Ready serves nothing, as its node is down.
func (c *Cluster) MarkCold(p *Pod) {
	c.must(p.Ready, p, "turns cold without being Ready")
	if p.Warm {
		p.Warm = false
		p.Workload.Warm--
	}
	c.podChanged(PodCold, p)
}

// IsUp reports whether any pod is Ready, and has started, on a node that is not down.
func (o *Owner) IsUp() bool {
	return o.Warm > 0 || o.Ready > 0 && slices.ContainsFunc(o.Revisions, func(w *Workload) bool {
		return slices.ContainsFunc(w.Pods, func(p *Pod) bool { return p.Ready && !p.Starting && !p.Node.Down() })
	})
}

// SetUnhealthy records the Ready condition's status, or with "" that it is True again.
func (c *Cluster) SetUnhealthy(n *Node, status corev1.ConditionStatus) {
	if n.Unhealthy != status {
		n.Unhealthy, n.ConditionAt = status, Second(c.Now())
		c.emit(Event{Type: ConditionChanged, Node: n})
	}
}

// FailLaunch reports that EC2 answered a claim's launch with an error code.
func (c *Cluster) FailLaunch(n *Node, code string) {
	c.emit(Event{Type: LaunchFailed, Node: n, Reason: code})
}

// Interrupt reports EC2's notice that it will take an instance away.
func (c *Cluster) Interrupt(n *Node, reason string) {
	c.emit(Event{Type: Interrupted, Node: n, Reason: reason})
}

// RequestRemoval deletes a node's API object from outside, as an operator or an
// interruption handler does. The autoscaler that owns the node drains and ends it.
func (c *Cluster) RequestRemoval(n *Node, reason string) {
	c.emit(Event{Type: RemovalRequested, Node: n, Reason: reason})
}
