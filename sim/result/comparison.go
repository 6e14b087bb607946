package result

// Comparison says what changed from one result to another, and whether chance can explain it.
type Comparison struct {
	APIVersion string `json:"apiVersion"`
	Engine     string `json:"engine"`
	// KarpenterVersion is the new result's. A note names the base's if it differs.
	KarpenterVersion string `json:"karpenterVersion"`
	Scenario         string `json:"scenario"`
	Base             string `json:"base"` // the names of the two files
	New              string `json:"new"`
	// Tolerance is the share of a base value by which a measure may worsen.
	Tolerance float64 `json:"tolerance"`
	// Confidence is the chance that all the intervals hold their true changes at once.
	Confidence float64 `json:"confidence"`
	// Strict makes a failure of an unclear change, and of anything Missing.
	Strict  bool     `json:"strict"`
	Passed  bool     `json:"passed"`
	Changes []Change `json:"changes"`
	// Missing says what the base has and the new result lacks, which is therefore not judged.
	Missing []string `json:"missing"`
	Notes   []string `json:"notes"`
}

// Judgement is what a comparison makes of one change.
type Judgement string

// The judgements.
const (
	Regression  Judgement = "regression"  // real, and worse by more than the tolerance
	Unclear     Judgement = "unclear"     // worse by more than the tolerance, but not shown to be real
	Improvement Judgement = "improvement" // real, and better by more than the tolerance
	Tolerated   Judgement = "tolerated"   // real, but within the tolerance
	Noise       Judgement = "noise"       // not shown to be real
	Same        Judgement = "same"        // equal on every seed
)

// The measures that only a comparison has. Each is 1 for a run of which it is true, and else 0.
var (
	Unfinished = Measure{"unfinished", "Rollouts that do not finish", Share, 1}
	Unsettled  = Measure{"unsettled", "Runs that end stuck or at the timeout", Share, 1}
	Unmet      = Measure{"unmetRequests", "Runs in which a request never gets its nodes", Share, 1}
	GoalMissed = Measure{"goalMissed", "Tunings that miss their goal", Share, 1}
)

// Change is one measure in one cell.
type Change struct {
	Settings map[string]string `json:"settings"`
	Measure  string            `json:"measure"` // a key of Run.Measures, or the name of one of the above
	Finding  Judgement         `json:"finding"`
	Seeds    int               `json:"seeds"` // pairs of runs that have the measure
	Base     float64           `json:"base"`  // the mean over those
	New      float64           `json:"new"`
	// Low and High bound New less Base, in the measure's unit. They are null if there is no interval.
	Low  *float64 `json:"low"`
	High *float64 `json:"high"`
	// SeedsNeeded would show an unclear change to be real four times in five, if it is as large as it seems.
	// It is absent if there is one seed, which says nothing of the spread, or if 10,000 would not do.
	SeedsNeeded int `json:"seedsNeeded,omitempty"`
}

// Fails says whether a change fails the comparison.
func (c *Comparison) Fails(change Change) bool {
	return change.Finding == Regression || c.Strict && change.Finding == Unclear
}
