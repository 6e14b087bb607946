package result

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
