package result

// Recommendation is the setting that a tuning chose.
type Recommendation struct {
	// Settings equal those of one of the sweep's cells.
	Settings map[string]string `json:"settings"`
	// Budgets are to be pasted into a NodePool.
	Budgets []Budget `json:"budgets"`
}
