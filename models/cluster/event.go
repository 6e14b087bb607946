package cluster

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// EventType says what a verb did.
type EventType uint8

// The milestones of a node come first, in their usual order. Each is reached at most once.
const (
	ClaimCreated EventType = iota
	Launched
	NodeCreated
	Registered
	NodeReady
	Initialized
	ClaimDeleting
	NodeDeleting
	Drained
	InstanceTerminating
	InstanceGone
	NodeGone
	ClaimGone

	TaintAdded
	TaintRemoved
	OutdatedChanged
	DriftedChanged
	ConsolidatableChanged
	DisruptionChanged
	DrainBlocked
	FailureChanged
	ConditionChanged
	LaunchFailed
	Interrupted
	RemovalRequested
	PoolBlocked

	PodCreated
	PodUnschedulable
	PodNominated
	PodBound
	PodRunning
	PodReady
	PodStarted
	PodWarm
	PodCold
	PodNotReady
	PodRestarting
	PodEvicted
	PodDeleted
	PodGraceCut
	PodGone

	WorkloadAdded
	WorkloadScaled
	PDBChanged
	PDBDeleted
	Trigger
	Noted

	eventTypes
)

// Event is one change. The objects it points to already show it.
type Event struct {
	At       time.Duration
	Type     EventType
	Node     *Node
	Pod      *Pod
	Workload *Workload
	PDB      *PDB
	Taint    *corev1.Taint
	Script   *Script
	Hold     *Hold
	Note     *Note
	// Reason is the EC2 error of LaunchFailed, or the cause of Interrupted or RemovalRequested.
	Reason string
}

// Script is a scripted change, as the log names it.
type Script struct {
	Action, Target, Detail string
	// Drifts is set if the change is meant to start a rollout, even of no nodes.
	Drifts bool
}

// Note is a step of a controller whose own objects the cluster does not hold, as the log words it.
type Note struct{ Kind, Name, Event, Detail string }

// Note reports such a step.
func (c *Cluster) Note(n Note) { c.emit(Event{Type: Noted, Note: &n}) }

// On calls fn after each event of the given types, or of any type if none is
// given. A listener must not call a verb; it sets a timer that does, so that
// all listeners see events in one order.
func (c *Cluster) On(fn func(Event), types ...EventType) {
	for _, t := range types {
		c.listeners[t] = append(c.listeners[t], fn)
	}
	if len(types) == 0 {
		for t := range eventTypes {
			c.On(fn, t)
		}
	}
}

// Announce reports a scripted change that is about to be made.
func (c *Cluster) Announce(s Script) { c.emit(Event{Type: Trigger, Script: &s}) }

func (c *Cluster) emit(e Event) {
	e.At = c.Now()
	for _, fn := range c.listeners[e.Type] {
		fn(e)
	}
}
