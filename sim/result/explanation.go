package result

import "time"

// Unexplained is the cause of a stall that the evidence does not explain.
const Unexplained = "unexplained"

// Explanation is what happened in a real rollout. Seconds count from its Start.
type Explanation struct {
	APIVersion string    `json:"apiVersion"`
	Start      time.Time `json:"start"`
	// ObservedSeconds runs to the rollout's end or, if it is still going, to the last evidence.
	ObservedSeconds float64     `json:"observedSeconds"`
	Summary         RealSummary `json:"summary"`
	// Timeline has each outdated node, in the order in which they were disrupted.
	Timeline []RealNode `json:"timeline"`
	Stalls   []Stall    `json:"stalls"`
	Findings []Finding  `json:"findings"`
	// Forecast is null unless the cluster or a scenario was given.
	Forecast *Forecast `json:"forecast"`
	Notes    []string  `json:"notes"`
}

// RealSummary has those measures of Summary that a log shows.
type RealSummary struct {
	RolloutSeconds *float64 `json:"rolloutSeconds"`
	NodesReplaced  int      `json:"nodesReplaced"`
	NodesOutdated  int      `json:"nodesOutdated"`
	NodesLaunched  int      `json:"nodesLaunched"`
	// MaxConcurrentDisruptions counts nodes until they are gone, since a log does not say when one is drained.
	MaxConcurrentDisruptions int `json:"maxConcurrentDisruptions"`
	FailedLaunches           int `json:"failedLaunches"`
}

// RealNode is one outdated node. A step that it has not reached, or that was not logged, is null.
type RealNode struct {
	Name             string   `json:"name"` // of its NodeClaim, or else of its Node
	NodePool         string   `json:"nodePool"`
	DisruptedSeconds *float64 `json:"disruptedSeconds"`
	DrainingSeconds  *float64 `json:"drainingSeconds"`
	GoneSeconds      *float64 `json:"goneSeconds"`
}

// Stall is a long time in which the rollout of one NodePool made no progress.
type Stall struct {
	StartSeconds float64 `json:"startSeconds"`
	Seconds      float64 `json:"seconds"`
	// Cause is as in a Wait, or launch, notReady, volumes or Unexplained.
	Cause    string `json:"cause"`
	Object   string `json:"object"`
	Evidence string `json:"evidence"`
	Ongoing  bool   `json:"ongoing"`
	NodePool string `json:"-"` // for a report
}

// Forecast is the rollout as simulated on several seeds.
type Forecast struct {
	// Basis says what the simulations start from, and StartSeconds when.
	Basis        string  `json:"basis"`
	StartSeconds float64 `json:"startSeconds"`
	Seeds        int     `json:"seeds"`
	// Unfinished counts the seeds in which the rollout does not end. The range is that of the others.
	Unfinished      int      `json:"unfinished"`
	EarliestSeconds *float64 `json:"earliestSeconds"`
	LatestSeconds   *float64 `json:"latestSeconds"`
	Assumptions     []string `json:"assumptions"`
	// Replaced counts the nodes that are gone, for each seed.
	Replaced []Steps `json:"-"`
}
