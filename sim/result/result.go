// Package result holds what simulations return, as plain data whose JSON form
// is driftsim's output format. It imports nothing of Karpenter or Kubernetes.
package result

// APIVersion is the version of the JSON format.
const APIVersion = "driftsim/v1"

// Outcome says why a run ended.
type Outcome string

const (
	// Settled: no event is left, no node is outdated, nothing is in flight,
	// and every pod is Ready and warm.
	Settled Outcome = "settled"
	// Stuck: the cluster is not settled and nothing can change that.
	Stuck Outcome = "stuck"
	// Timeout: the cluster was still moving, or waiting, at the scenario's timeout.
	Timeout Outcome = "timeout"
	// Duration: the scenario asked for exactly this long.
	Duration Outcome = "duration"
)

// Run is the result of one scenario on one seed.
type Run struct {
	APIVersion string `json:"apiVersion"`
	Engine     string `json:"engine"`
	// KarpenterVersion is that of the Helm chart, such as 1.3.3.
	KarpenterVersion string  `json:"karpenterVersion"`
	Scenario         string  `json:"scenario"`
	Seed             int64   `json:"seed"`
	Outcome          Outcome `json:"outcome"`
	// Findings are what went badly and why, worst first.
	Findings []Finding `json:"findings"`
	Summary  Summary   `json:"summary"`
	Usage    Usage     `json:"usage"`
	// Pools has each pool that had an outdated node or a failed launch, by name.
	Pools map[string]Pool `json:"pools"`
	// Workloads has each Deployment, by "namespace/name".
	Workloads map[string]Workload `json:"workloads"`
	Demand
	Autoscaling
	// Pace is null until drift has started twice in one pool.
	Pace *Pace `json:"pace"`
	// Waits partitions each pool's rollout time, longest first.
	Waits []Wait `json:"waits"`
	// Blockers are what held each unfinished pool when the run ended.
	Blockers []Blocker `json:"blockers,omitempty"`
	// Frozen has the budgets that the summary's FrozenEvictions ran into.
	Frozen []FrozenWindow `json:"frozen,omitempty"`
	// Unhealthy are the pods that the scenario says are never Ready.
	Unhealthy []Unhealthy `json:"unhealthy,omitempty"`
	// Guesses are the defaults on which the rollout's time hangs, the weightiest first, if they were weighed.
	Guesses []Guess `json:"guesses,omitempty"`
	// Remedies say what would free an unfinished run.
	Remedies []string `json:"remedies,omitempty"`
	// Concurrency has each NodePool in which nodes drifted, by name.
	Concurrency map[string]Concurrency `json:"concurrency"`
	// Budgets are each NodePool's budgets at 0s, exactly as simulated.
	Budgets map[string][]Budget `json:"budgets"`
	// WhatIf names the settings in use that a real Karpenter does not have.
	WhatIf []string `json:"whatIf,omitempty"`
	// Unconfirmed is set for a version of Karpenter whose real controllers driftsim does not have.
	Unconfirmed string `json:"unconfirmed,omitempty"`
	// Timeline is kept only on request, for a report.
	Timeline    *Timeline `json:"-"`
	Checks      []Check   `json:"checks,omitempty"`
	Assumptions []string  `json:"assumptions"`
	Warnings    []string  `json:"warnings"`
}

// Summary holds the measures of a whole run.
type Summary struct {
	// RolloutSeconds runs from the first drift trigger until the last outdated
	// NodeClaim is gone. It is null if that never happens or nothing triggers.
	RolloutSeconds *float64 `json:"rolloutSeconds"`
	// SettledSeconds runs on until every pod is Ready as well.
	SettledSeconds *float64 `json:"settledSeconds"`
	// Triggered tells a rollout that never finished from one that never began.
	Triggered        bool    `json:"triggered"`
	SimulatedSeconds float64 `json:"simulatedSeconds"`

	StartingNodes int `json:"startingNodes"`
	NodesReplaced int `json:"nodesReplaced"` // outdated nodes that went
	NodesOutdated int `json:"nodesOutdated"` // outdated nodes left at the end
	NodesLaunched int `json:"nodesLaunched"`
	PeakNodes     int `json:"peakNodes"` // launching and terminating ones included, but none that EC2 never delivered
	FinalNodes    int `json:"finalNodes"`
	// MaxConcurrentDisruptions counts nodes from being tainted until drained.
	MaxConcurrentDisruptions int `json:"maxConcurrentDisruptions"`
	// MaxStartsPerInterval is the most drift starts that one pool had in one
	// drift interval. It is null without an interval.
	MaxStartsPerInterval *int `json:"maxStartsPerInterval"`

	Evictions         int     `json:"evictions"` // through the Eviction API, DaemonSet pods left out
	PendingPodSeconds float64 `json:"pendingPodSeconds"`
	CostUSD           float64 `json:"costUSD"`
	// ExtraCostUSD is CostUSD less what the starting nodes would have cost. It
	// is negative when the cluster became cheaper.
	ExtraCostUSD float64 `json:"extraCostUSD"`

	Capacity
	Faults
}

// Faults counts what went wrong in a run. Counts of pods leave out those of DaemonSets.
type Faults struct {
	// ForcedDeletions are pods under a PDB or do-not-disrupt that went with no eviction, because their
	// node's grace period ran out or its instance ended.
	ForcedDeletions int `json:"forcedDeletions"`
	// FrozenEvictions are evictions for drift while a scheduled budget of 0 was in force for their pool. The gaps of
	// an interval do not count, nor does the lead by which a tuned freeze closes early.
	FrozenEvictions int `json:"frozenEvictions"`

	TaintDeletions int `json:"taintDeletions"` // pods that a NoExecute taint deleted, past any PDB
	Preemptions    int `json:"preemptions"`    // pods deleted to make room for one of higher priority
	NodeFailures   int `json:"nodeFailures"`   // times that a node fell silent or turned NotReady
	Interruptions  int `json:"interruptions"`  // spot instances that were given notice
	FailedLaunches int `json:"failedLaunches"` // launch attempts that EC2 refused
	// WastedLaunches are instances that ended without ever being initialized.
	WastedLaunches int     `json:"wastedLaunches"`
	WastedCostUSD  float64 `json:"wastedCostUSD"` // their part of CostUSD
}

// Pool is one pool's part of the rollout.
type Pool struct {
	// RolloutSeconds runs from the run's first drift trigger until this pool's last
	// outdated NodeClaim is gone. It is null if one is left, or if it never had any.
	RolloutSeconds *float64 `json:"rolloutSeconds"`
	NodesReplaced  int      `json:"nodesReplaced"`
	NodesOutdated  int      `json:"nodesOutdated"`
	FailedLaunches int      `json:"failedLaunches"`
}

// Budget is a disruption budget, as in a NodePool.
type Budget struct {
	Nodes    string   `json:"nodes"`
	Reasons  []string `json:"reasons,omitempty"`
	Schedule string   `json:"schedule,omitempty"`
	Duration string   `json:"duration,omitempty"`
}

// FrozenWindow is a scheduled budget of 0 during which pods were evicted for drift.
type FrozenWindow struct {
	NodePool  string `json:"nodePool"`
	Schedule  string `json:"schedule"`
	Duration  string `json:"duration"`
	Evictions int    `json:"evictions"`
	// LastAfterSeconds is the longest after the window's start that one came.
	LastAfterSeconds float64 `json:"lastAfterSeconds"`
}

// Check is the verdict on one bound of the scenario's `expect`.
type Check struct {
	Measure  string   `json:"measure"`
	Workload string   `json:"workload,omitempty"`
	Stat     string   `json:"stat"` // min, p5, p50, p95 or max
	Min      *float64 `json:"min,omitempty"`
	Max      *float64 `json:"max,omitempty"`
	Value    *float64 `json:"value"`
	Passed   bool     `json:"passed"`
}

// Event is one line of the event log.
type Event struct {
	Seconds float64
	Kind    string // Trigger, NodePool, NodeClaim, Node, Pod or PDB
	Name    string
	Event   string
	Detail  string
}
