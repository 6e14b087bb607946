package result

// Timeline is the course of one run. Times are seconds from its start.
type Timeline struct {
	// Nodes are all that existed, in order of creation.
	Nodes []NodeLife
	// Workloads has the keys of Run.Workloads.
	Workloads map[string]PodCounts
	// Script is the scripted events that were played.
	Script []Event
	// NodeCount includes launching and terminating nodes, as Summary.PeakNodes does.
	NodeCount, Outdated, USDPerHour Steps
	// The cores are those of Summary.CPUUtilization. PendingPods have no node yet.
	AllocatableCores, RequestedCores, PendingPods Steps
}

// Steps is a value that holds from each step until the next. One instant may have several.
type Steps []Step

// Step is a change of value.
type Step struct{ Seconds, Value float64 }

// PodCounts follows one workload.
type PodCounts struct{ Wanted, Ready, Warm Steps }

// NodeLife is one node from its NodeClaim's creation, or from 0s, until it is gone or the run ends.
type NodeLife struct {
	Name     string
	Starting bool // it was there at 0s
	Spans    []Span
}

// Span is a node's time in one phase.
type Span struct {
	Phase    Phase
	From, To float64
	// HeldBy is the last thing that refused an eviction during a drain, if any did.
	HeldBy Blocker
}

// Phase is what a node is doing.
type Phase uint8

const (
	Launching   Phase = iota // not yet initialized
	Current                  // in service and up to date
	Outdated                 // in service, and not yet chosen for disruption
	Tainted                  // a scripted taint or cordon keeps pods off
	Failed                   // NotReady or unreachable
	Interrupted              // EC2 has given notice
	Waiting                  // chosen, and waiting for its replacement
	Draining                 // its pods are leaving
	Terminating              // only the instance is left
)
