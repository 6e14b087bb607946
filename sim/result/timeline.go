package result

import "time"

// Timeline is the course of one run. Times are seconds from its start.
type Timeline struct {
	// Start is the calendar time of 0s, or zero if the scenario gives none.
	Start time.Time
	// Nodes are all that existed, in order of creation.
	Nodes []NodeLife
	// Pools has each NodePool and node group that had a node or a NodeClaim, by name.
	Pools map[string]*PoolCourse
	// Workloads has the keys of Run.Workloads.
	Workloads map[string]*WorkloadCourse
	// Script is the scripted events that were played.
	Script []Event
	// NodeCount includes launching and terminating nodes, as Summary.PeakNodes does.
	NodeCount, Outdated, USDPerHour Steps
	// USDPerHourByCapacityType has the keys of Usage.ByCapacityType.
	USDPerHourByCapacityType map[string]Steps
	// The cores are those of Summary.CPUUtilization. PendingPods have no node yet.
	AllocatableCores, RequestedCores, PendingPods Steps
}

// Rerun names a run of a sweep that is to be made again, with its Timeline.
type Rerun struct {
	Set  []string // as in its Cell
	Seed int64
}

// Steps is a value that holds from each step until the next. One instant may have several.
type Steps []Step

// Step is a change of value.
type Step struct{ Seconds, Value float64 }

// PoolCourse follows one pool.
type PoolCourse struct {
	// Instances are those that are billed, as in Use.
	Instances, Outdated, USDPerHour Steps
	// Disrupted and Allowed are what a Concurrency compares.
	Disrupted, Allowed Steps
	// Waits are in order of time. Those of all pools add up to Run.Waits.
	Waits []WaitSpan
}

// WaitSpan is a stretch of a pool's rollout that was spent on one cause.
type WaitSpan struct {
	Blocker
	From, To float64
}

// WorkloadCourse follows one workload. That of a Job has no Steps.
type WorkloadCourse struct {
	Wanted, Ready, Warm Steps
	// LoadCores and WarmCores are what a Load compares. They are nil without a CPU load.
	LoadCores, WarmCores Steps
	// Objects are the workload and the PDBs that selected it, as a Wait names them.
	Objects []string
	// Pools are where its pods ran.
	Pools []string
}

// NodeLife is one node from its NodeClaim's creation, or from 0s, until it is gone or the run ends.
type NodeLife struct {
	Name, Pool string
	Starting   bool // it was there at 0s
	Gone       bool // it was not there at the end
	Offering        // zero if it was never launched
	Spans      []Span
	// Removal is why it went or is going, as a key of Usage.Removals.
	Removal string
	// Evictions counts the pods that were evicted from it, by their key in Run.Workloads.
	Evictions map[string]int
}

// Offering is what EC2 gave a node.
type Offering struct {
	InstanceType, Zone, CapacityType string
	USDPerHour                       float64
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
