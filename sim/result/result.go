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
	APIVersion string  `json:"apiVersion"`
	Engine     string  `json:"engine"`
	Scenario   string  `json:"scenario"`
	Seed       int64   `json:"seed"`
	Outcome    Outcome `json:"outcome"`
	Summary    Summary `json:"summary"`
	// Workloads has each Deployment, by "namespace/name".
	Workloads map[string]Workload `json:"workloads"`
	// Pace is null until drift has started twice in one pool.
	Pace *Pace `json:"pace"`
	// Waits partitions each pool's rollout time, longest first.
	Waits []Wait `json:"waits"`
	// Blockers are what held each unfinished pool when the run ended.
	Blockers []Blocker `json:"blockers,omitempty"`
	// Budgets are each NodePool's budgets at 0s, exactly as simulated.
	Budgets map[string][]Budget `json:"budgets"`
	// WhatIf names the settings in use that a real Karpenter does not have.
	WhatIf      []string `json:"whatIf,omitempty"`
	Checks      []Check  `json:"checks,omitempty"`
	Assumptions []string `json:"assumptions"`
	Warnings    []string `json:"warnings"`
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
	PeakNodes     int `json:"peakNodes"` // launching and terminating ones included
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
}

// Workload holds the measures of one Deployment. A terminating pod is not Ready.
type Workload struct {
	Replicas      int     `json:"replicas"` // at the end
	MinReady      int     `json:"minReady"`
	MinWarm       int     `json:"minWarm"`
	OutageSeconds float64 `json:"outageSeconds"` // with no Ready pod while one is wanted
	Evictions     int     `json:"evictions"`
}

// Pace describes the typical drift replacement. Each figure is a median.
type Pace struct {
	GapSeconds         float64 `json:"gapSeconds"`         // one start -> the pool's next
	ReplacementSeconds float64 `json:"replacementSeconds"` // start -> the replacement is initialized
	DrainSeconds       float64 `json:"drainSeconds"`       // -> the old node is drained and frees its place in the budget
}

// Wait is the part of a rollout spent on one cause.
type Wait struct {
	// Cause is budget, schedule, interval, pdb, doNotDisrupt, replacement, drain,
	// capacity, limits, unschedulable, startupTaint, detection or controller.
	Cause   string  `json:"cause"`
	Object  string  `json:"object"` // "kind/name" or "kind/namespace/name"
	Seconds float64 `json:"seconds"`
}

// Blocker is a cause, in the words of Wait, that was still in force at the end.
type Blocker struct {
	Cause  string `json:"cause"`
	Object string `json:"object"`
}

// Budget is a disruption budget, as in a NodePool.
type Budget struct {
	Nodes    string   `json:"nodes"`
	Reasons  []string `json:"reasons,omitempty"`
	Schedule string   `json:"schedule,omitempty"`
	Duration string   `json:"duration,omitempty"`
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

// Sweep is the result of a grid of settings, each on the same seeds.
type Sweep struct {
	APIVersion string `json:"apiVersion"`
	Engine     string `json:"engine"`
	Scenario   string `json:"scenario"`
	// Axes are the settings that cells give a value: "budget", "interval", and
	// paths from `sweep.vary`. There are none for the seeds of a single run.
	Axes  []Axis `json:"axes"`
	Seeds int    `json:"seeds"` // planned for each cell
	// Interrupted is set when the sweep was stopped early. Cells then hold the
	// runs that had finished, which may be none.
	Interrupted bool   `json:"interrupted,omitempty"`
	Cells       []Cell `json:"cells"` // the last axis varies fastest
	// Verification, if made, is of one cell on its first seeds.
	Verification *Verification `json:"verification,omitempty"`
	Assumptions  []string      `json:"assumptions"`
	Warnings     []string      `json:"warnings"`
}

// Axis is a swept setting and its values.
type Axis struct {
	Name   string   `json:"name"`
	Values []string `json:"values"`
}

// Cell is one combination of settings.
type Cell struct {
	Settings map[string]string `json:"settings"`
	// IntervalSeconds is the cell's drift interval, whether swept or not.
	IntervalSeconds float64             `json:"intervalSeconds"`
	Budgets         map[string][]Budget `json:"budgets"`
	WhatIf          []string            `json:"whatIf,omitempty"`
	Runs            []Run               `json:"runs"`
	// Stats has each measure of Summary that expectations can name, by its
	// JSON name, and each of Workload as "minReady:namespace/name".
	Stats  map[string]Stats `json:"stats"`
	Checks []Check          `json:"checks,omitempty"`
}

// Stats summarises a measure over seeds. Unfinished runs rank as infinite.
// Quantiles are nearest-rank, and null when they land on one.
type Stats struct {
	N          int      `json:"n"`
	Unfinished int      `json:"unfinished"`
	Min        *float64 `json:"min"`
	P5         *float64 `json:"p5"`
	P50        *float64 `json:"p50"`
	P95        *float64 `json:"p95"`
	Max        *float64 `json:"max"`
}
