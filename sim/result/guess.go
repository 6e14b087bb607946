package result

// Guess is a default that stands in for something that the input does not say, and what hangs on it.
type Guess struct {
	Name  string `json:"name"`  // such as "boot time"
	Field string `json:"field"` // of the Scenario, which replaces the guess
	// Range words the plausible values that were simulated, each on the run's seed with all else unchanged.
	Range string `json:"range"`
	// LeastSeconds and MostSeconds bound the rollout's time over them. MostSeconds is null if one did not finish.
	LeastSeconds float64  `json:"leastSeconds"`
	MostSeconds  *float64 `json:"mostSeconds"`
}
