package result

// Verification holds the fast engine to the real controllers on one scenario.
type Verification struct {
	APIVersion       string `json:"apiVersion"`
	KarpenterVersion string `json:"karpenterVersion"`
	Scenario         string `json:"scenario"`
	// Agree is set if no decision differed, each seed has the same outcome on both
	// engines, and the median rollout times are within Tolerance.
	Agree bool `json:"agree"`
	// Karpenter and Fast are the same settings and seeds, from the same starting clusters.
	Karpenter Cell `json:"karpenter"`
	Fast      Cell `json:"fast"`
	// RolloutDifference is Fast's median rollout time over Karpenter's, less 1.
	// It is null unless both have one.
	RolloutDifference *float64 `json:"rolloutDifference"`
	// Questions counts what the fast planners were asked while the real controllers drove.
	Questions       []Question  `json:"questions"`
	Differences     int         `json:"differences"`
	FirstDifference *Difference `json:"firstDifference"`
	// MapOrderTies names the features in use under which the real Karpenter
	// does not repeat itself, so that whole runs differ by chance.
	MapOrderTies []string `json:"mapOrderTies,omitempty"`
	Warnings     []string `json:"warnings"`
}

// Tolerance is how far apart the engines' median rollout times may be.
const Tolerance = 0.03

// Question is a kind of decision, such as "provisioning" or "drift".
type Question struct {
	Topic string `json:"topic"`
	Asked int    `json:"asked"`
	Acted int    `json:"acted"` // of those, the ones whose answer was not "nothing"
}

// Difference is a question that the engines answered differently.
type Difference struct {
	Seed      int64   `json:"seed"`
	Seconds   float64 `json:"seconds"` // negative while the starting cluster is built
	Question  string  `json:"question"`
	Karpenter string  `json:"karpenter"`
	Fast      string  `json:"fast"`
}

// PartialVerification is a confirmation that used up its share of the work within its first seed.
// It compares decisions only, since there is no whole run to compare.
type PartialVerification struct {
	Settings map[string]string `json:"settings"`
	Seed     int64             `json:"seed"`
	// Seconds is how far the real controllers came, in a run that lasts OfSeconds on the fast engine.
	Seconds         float64     `json:"seconds"`
	OfSeconds       float64     `json:"ofSeconds"`
	Questions       []Question  `json:"questions"`
	Differences     int         `json:"differences"`
	FirstDifference *Difference `json:"firstDifference"`
}
