package cluster

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Fault is what is wrong with a node, whether or not the control plane has noticed.
type Fault string

// The faults, as a scenario names them. A sound node has "".
const (
	NotReady    Fault = "notReady"    // the kubelet reports Ready=False
	Unreachable Fault = "unreachable" // the kubelet is silent
)

// Health is a node's state once it has booted.
type Health struct {
	Fault Fault
	// Unhealthy is the Ready condition's status, False or Unknown, while it is not True
	// for any reason but a boot. Otherwise it is "".
	Unhealthy corev1.ConditionStatus
	// ConditionAt is the Ready condition's lastTransitionTime, once Unhealthy has changed.
	ConditionAt time.Duration
}

// Ready is the Node's Ready condition.
func (n *Node) Ready() bool { return n.Reached(NodeReady) && n.Unhealthy == "" }

// SetFault breaks a node, or with "" mends it.
func (c *Cluster) SetFault(n *Node, f Fault) { set(c, n, &n.Fault, f, FaultChanged) }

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
