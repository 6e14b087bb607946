package result

// PoolFreeze is how a tuning keeps drift from evicting in one NodePool's frozen hours.
type PoolFreeze struct {
	NodePool string `json:"nodePool"`
	// Hours are the pool's freezes in local time. In a closest miss they may be the nearest that leave drift time.
	Hours []string `json:"hours"`
	// Budgets are those of the pool that make the freeze, in UTC and in pairs: one with the lead, and one without.
	Budgets []Budget `json:"budgets"`
	// LeadSeconds is how early they close. It is LongestDrainSeconds, the most time from a node being chosen to its
	// last eviction, and a margin. A pool in which nothing drifted has the longest lead of the others.
	LeadSeconds         float64 `json:"leadSeconds"`
	LongestDrainSeconds float64 `json:"longestDrainSeconds"`
	// SeasonsSeconds is how much more of a week is closed, for one schedule to hold in summer and winter.
	SeasonsSeconds float64 `json:"seasonsSeconds"`
	// OpenSeconds is how much of a week these budgets leave for drift to start in.
	OpenSeconds float64 `json:"openSeconds"`
	// ClosingRuns counts the runs in which drift came just before the budgets closed, in January and in July. None
	// evicted in the frozen hours. ClosingRolloutSeconds is the pool's longest rollout in those that finished.
	ClosingRuns           int     `json:"closingRuns"`
	ClosingRolloutSeconds float64 `json:"closingRolloutSeconds"`
}
