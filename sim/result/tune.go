package result

import (
	"math"
	"strconv"
)

// Tuning is what a search asked for and found, with or without a recommendation.
type Tuning struct {
	Goal Goal `json:"goal"`
	// Today is the scenario with the budgets that it has, on the cells' seeds.
	Today Standing `json:"today"`
	// RunnersUp are the next fastest settings that met the goal, on the cells' seeds only.
	RunnersUp []Standing `json:"runnersUp"`
	// ClosestMiss is set if nothing meets the goal.
	ClosestMiss *Miss `json:"closestMiss,omitempty"`
}

// Goal is what a rollout must keep to, all at once, on at least 95% of seeds.
type Goal struct {
	// MinAvailable is the least warm share, from 0 to 1, by "namespace/name". A
	// workload that is absent has no goal.
	MinAvailable    map[string]float64 `json:"minAvailable"`
	DeadlineSeconds *float64           `json:"deadlineSeconds,omitempty"`
	MaxExtraNodes   *int               `json:"maxExtraNodes,omitempty"` // peak nodes less starting nodes
}

// Verdict is what a tuning made of a setting.
type Verdict string

const (
	// Meets: every seed finished, and at least 95% kept to the goal.
	Meets Verdict = "meets"
	// Misses: a seed did not finish, or more than 5% of those planned missed the goal.
	Misses Verdict = "misses"
	// Slower: dropped once it could not be among the fastest. It may or may not meet the goal.
	Slower Verdict = "slower"
	// MissesFreshSeeds: it met the goal on the search's seeds, but not on as many new ones.
	MissesFreshSeeds Verdict = "missesFreshSeeds"
	// MissesOnKarpenter: it met the goal on the fast engine, but not on the real controllers.
	MissesOnKarpenter Verdict = "missesOnKarpenter"
)

// Standing judges one setting's runs against the goal. Its figures are those
// that 95% of the runs reach or better; with under 20 runs, the worst run's.
type Standing struct {
	Settings map[string]string `json:"settings,omitempty"`
	Verdict  Verdict           `json:"verdict"`
	Seeds    int               `json:"seeds"` // that were run
	Kept     int               `json:"kept"`  // of those, the ones that finished and kept to the goal
	// RolloutSeconds is null if it lands on an unfinished run.
	RolloutSeconds *float64 `json:"rolloutSeconds"`
	// Workload is the one furthest below its goal, or else nearest above it, and WarmShare its least warm share.
	Workload   string  `json:"workload"`
	WarmShare  float64 `json:"warmShare"`
	ExtraNodes int     `json:"extraNodes"`
}

// Recommendation is the setting that a tuning chose.
type Recommendation struct {
	// Settings equal those of one of the sweep's cells.
	Settings map[string]string `json:"settings"`
	// Budgets replace spec.disruption.budgets of the first NodePool by name.
	Budgets []Budget `json:"budgets"`
	// NodePools has the same for every pool. They differ where the pools' own budgets do.
	NodePools map[string][]Budget `json:"nodePools"`
	// PDBs gives the new maxUnavailable of each that changes, by "namespace/name".
	PDBs map[string]string `json:"pdbs,omitempty"`
	// DoNotDisrupt gives the pod annotation's new value, by "kind/namespace/name".
	DoNotDisrupt map[string]string `json:"doNotDisrupt,omitempty"`
	// Set turns the scenario into this setting, as --set and Scenario.With take it.
	Set []string `json:"set"`
	// Search is its standing on the cells' seeds, and Fresh that on as many others.
	Search Standing `json:"search"`
	Fresh  Standing `json:"fresh"`
	// Karpenter is its standing on the real controllers, on the seeds of the sweep's Verification.
	Karpenter *Standing `json:"karpenter,omitempty"`
}

// Miss is the setting that came closest to a goal that none meets. Its standing
// is on the runs that it missed the goal on: see Verdict.
type Miss struct {
	Standing
	Set []string `json:"set"` // as in a Recommendation
	// Blockers are what held its unfinished runs.
	Blockers []Blocker `json:"blockers,omitempty"`
	// Advice says what would help, a sentence or two for each cause.
	Advice []string `json:"advice"`
}

// Percent writes a share to a tenth of a percent, rounded down so that a miss never reads as its goal.
func Percent(share float64) string {
	return strconv.FormatFloat(math.Floor(share*1000+1e-6)/10, 'f', -1, 64) + "%"
}
