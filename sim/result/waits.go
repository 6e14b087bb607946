package result

// Pace describes the typical drift replacement. Each figure is a median.
type Pace struct {
	GapSeconds         float64 `json:"gapSeconds"`         // one start -> the pool's next
	ReplacementSeconds float64 `json:"replacementSeconds"` // start -> the replacement is initialized
	DrainSeconds       float64 `json:"drainSeconds"`       // -> the old node is drained and frees its place in the budget
}

// Wait is the part of a rollout spent on one cause.
type Wait struct {
	// Cause is budget, schedule, interval, pdb, doNotDisrupt, replacement, drain, capacity, throttling,
	// registration, unhealthy, interruption, limits, unschedulable, startupTaint, detection or controller.
	Cause   string  `json:"cause"`
	Object  string  `json:"object"` // "kind/name" or "kind/namespace/name"
	Seconds float64 `json:"seconds"`
	// During gives how many of those seconds passed while a fault was in force, by the
	// name of its event, such as taint or failNodes. The two coincided; one need not have caused the other.
	During map[string]float64 `json:"during,omitempty"`
}

// Blocker is a cause, in the words of Wait, that was still in force at the end.
type Blocker struct {
	Cause  string `json:"cause"`
	Object string `json:"object"`
}

// Concurrency sets the outdated nodes that one pool disrupted at once beside what its budgets
// allowed. A node counts from being chosen until it is drained.
type Concurrency struct {
	Peak int `json:"peak"`
	// PeakAllowed is the most that the budgets allowed, and never more than the drifted nodes that were left.
	PeakAllowed int `json:"peakAllowed"`
	// Mean and MeanAllowed are over the time in which drifted nodes were left and the budgets allowed any.
	Mean        float64 `json:"mean"`
	MeanAllowed float64 `json:"meanAllowed"`
	// FullSeconds is the time in which drifted nodes waited and a budget above zero was used up.
	FullSeconds float64 `json:"fullSeconds"`
	// Gap is what left most of the allowance unused. It is null if none was.
	Gap *Blocker `json:"gap"`
}
