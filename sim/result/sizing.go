package result

// Dearer is a sizing's verdict on a setting that was dropped once it could not be the answer. It may or may not pass.
const Dearer Verdict = "dearer"

// Failed reports whether a setting was shown to miss, on any seeds or engine.
func (v Verdict) Failed() bool { return v == Misses || v == MissesFreshSeeds || v == MissesOnKarpenter }

// Sizing is a search for the setting that passes every expect with the least of a measure. The sweep's cells are the
// settings that it tried.
type Sizing struct {
	// Minimize is the measure, by its key in Cell.Stats.
	Minimize string `json:"minimize"`
	// Settings counts the combinations that were asked for. Of very many, only some are tried.
	Settings int `json:"settings"`
	// Tried is in step with the sweep's cells.
	Tried []Sized `json:"tried"`
	// Today is the scenario as it is written. An interrupted search may lack it.
	Today *Sized `json:"today,omitempty"`
	// Smallest is the least value that passes, where one amount is varied and the answer is a larger one.
	Smallest *Sized `json:"smallest,omitempty"`
	// ClosestMiss is set if no setting passes.
	ClosestMiss *Sized `json:"closestMiss,omitempty"`
	// Runs counts the simulations that were made, but for those that confirm on the real controllers.
	Runs int `json:"runs"`
}

// Sized is what a sizing learned of one setting.
type Sized struct {
	Settings map[string]string `json:"settings,omitempty"`
	Set      []string          `json:"set,omitempty"`
	Verdict  Verdict           `json:"verdict"`
	// Seeds were run, and on Kept of them every limit held. If it missed on fresh seeds or on the real controllers,
	// these and Failed are of those runs.
	Seeds  int     `json:"seeds"`
	Kept   int     `json:"kept"`
	Failed []Check `json:"failed,omitempty"`
	// Unfinished is set if a run left its rollout unfinished, or had no value of the measure.
	Unfinished bool `json:"unfinished,omitempty"`
	// Mean is that of the measure, or null if no run had a value.
	Mean *float64 `json:"mean"`
	// Difference is the mean of its value less the answer's, seed by seed. Margin is half the width of that mean's
	// 95% confidence interval, or null with one seed.
	Difference *float64 `json:"difference,omitempty"`
	Margin     *float64 `json:"margin,omitempty"`
	// Tied is set if its measure cannot be told apart from the answer's.
	Tied bool `json:"tied,omitempty"`
}

// Searched reports whether the sweep is a tuning or a sizing, which drop settings early and give one answer.
func (s *Sweep) Searched() bool { return s.Tuning != nil || s.Sizing != nil }
