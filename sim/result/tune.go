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
	// Fastest has no drift budget and no interval, so that only PDBs and the like hold it back. It has a few seeds.
	Fastest *Standing `json:"fastest,omitempty"`
	// Unprotected are the workloads that no budget or interval keeps at their goal, the worst hit first.
	Unprotected []Unprotected `json:"unprotected,omitempty"`
	// Protected is what the chosen setting gave with their edits, if any has one.
	Protected *Protected `json:"protected,omitempty"`
	// WithEdits is set if edits to some workloads allow a clearly faster plan, or one that meets a goal that is missed.
	WithEdits *EditedPlan `json:"withEdits,omitempty"`
	// EditedInVain are the workloads that were edited in search of such a plan, if none was found.
	EditedInVain []string `json:"editedInVain,omitempty"`
	// Searches has what was tried for each NodePool that drifts.
	Searches []PoolSearch `json:"searches,omitempty"`
	// Freezes has each NodePool that has frozen hours, by name.
	Freezes []PoolFreeze `json:"freezes,omitempty"`
	// Runs counts the simulations that were made, but for those that confirm on the real controllers.
	Runs int `json:"runs,omitempty"`
}

// Unprotected is a workload that falls below its goal however slowly nodes drift, or that only luck kept from it.
type Unprotected struct {
	Workload string `json:"workload"` // namespace/name
	Replicas int    `json:"replicas"`
	// Goal is the warm share that it should keep, and WarmShare the least that it kept under the chosen setting or
	// a slower one. That is no lower than the goal if it was lucky on every seed.
	Goal      float64 `json:"goal"`
	WarmShare float64 `json:"warmShare"`
	// Consolidated is set if consolidation had a part in taking it below its goal, which no drift budget or interval holds back.
	Consolidated bool `json:"consolidated,omitempty"`
	// Edit is the mildest that protected it, if any did, and Tried names those that did not.
	Edit  *Protection `json:"edit,omitempty"`
	Tried []string    `json:"tried,omitempty"`
}

// PoolSearch is the search for one NodePool's setting. Pools that share a workload may have to share a setting.
type PoolSearch struct {
	NodePools []string    `json:"nodePools"`
	Nodes     int         `json:"nodes"` // that drift in the largest of them
	Tried     []PoolTrial `json:"tried"` // by budget, then by interval
}

// PoolTrial is what one setting did to the pools of a PoolSearch.
type PoolTrial struct {
	Budget   string  `json:"budget"`
	Interval string  `json:"interval"`
	Verdict  Verdict `json:"verdict"`
	Chosen   bool    `json:"chosen,omitempty"`
	Runs     int     `json:"runs"`
	Missed   int     `json:"missed"` // of those, the ones in which these pools broke the goal
	// MedianSeconds is the pools' own rollout time. It is null if that run did not finish.
	MedianSeconds *float64 `json:"medianSeconds"`
	// Workloads are those that it took below their goal, the most often first.
	Workloads []string `json:"workloads,omitempty"`
}

// PoolPlan is one NodePool's part of a chosen setting.
type PoolPlan struct {
	Budget   string `json:"budget"`
	Interval string `json:"interval"`
	// Changed is false if the pool's budgets stay as they are written.
	Changed bool `json:"changed"`
	// RolloutSeconds and TodaySeconds are the pool's own p95 with this setting and with today's, or null if unfinished.
	RolloutSeconds *float64 `json:"rolloutSeconds"`
	TodaySeconds   *float64 `json:"todaySeconds"`
	// HeldBy are the workloads that the nearest faster settings took below their goal.
	HeldBy []string `json:"heldBy,omitempty"`
}

// Goal is what a rollout must keep to, all at once, on at least 95% of seeds.
type Goal struct {
	// MinAvailable is the least warm share, from 0 to 1, by "namespace/name". A
	// workload that is absent has no goal.
	MinAvailable map[string]float64 `json:"minAvailable"`
	// ByDefault are those of them that were given no goal: each keeps 90% warm, or loses one pod at a time.
	ByDefault       []string `json:"byDefault,omitempty"`
	DeadlineSeconds *float64 `json:"deadlineSeconds,omitempty"`
	MaxExtraNodes   *int     `json:"maxExtraNodes,omitempty"` // peak nodes less starting nodes
	// Freezes are the hours in which nothing is evicted for drift, as --freeze takes them.
	Freezes []string `json:"freezes,omitempty"`
}

// Verdict is what a tuning made of a setting.
type Verdict string

const (
	// Meets: every seed finished, and at least 95% kept to the goal.
	Meets Verdict = "meets"
	// Misses: a seed did not finish or missed the goal, and the setting was dropped.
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
	Settings  map[string]string `json:"settings,omitempty"`
	Verdict   Verdict           `json:"verdict"`
	FirstSeed int64             `json:"firstSeed"`
	Seeds     int               `json:"seeds"` // that were run
	Kept      int               `json:"kept"`  // of those, the ones that finished and kept to the goal
	// BrokeFreeze counts the seeds with an eviction for drift in the hours of a freeze.
	BrokeFreeze int `json:"brokeFreeze,omitempty"`
	// RolloutSeconds is null if it lands on an unfinished run.
	RolloutSeconds *float64 `json:"rolloutSeconds"`
	MedianSeconds  *float64 `json:"medianSeconds,omitempty"`
	// Workload is the one furthest below its goal, or else nearest above it, and WarmShare its least warm share.
	Workload   string  `json:"workload"`
	WarmShare  float64 `json:"warmShare"`
	ExtraNodes int     `json:"extraNodes"`
}

// Recommendation is the setting that a tuning chose.
type Recommendation struct {
	// Settings equal those of one of the sweep's cells. Where pools differ, a value reads "general=2 jvm=1".
	Settings map[string]string `json:"settings"`
	// Pools has the setting of each NodePool that drifts.
	Pools map[string]PoolPlan `json:"pools,omitempty"`
	// Budgets replace spec.disruption.budgets of the first NodePool by name.
	Budgets []Budget `json:"budgets"`
	// NodePools has the same for every pool.
	NodePools map[string][]Budget `json:"nodePools"`
	// PDBs gives the new maxUnavailable of each that changes, by "namespace/name".
	PDBs map[string]string `json:"pdbs,omitempty"`
	// DoNotDisrupt gives the pod annotation's new value, by "kind/namespace/name".
	DoNotDisrupt map[string]string `json:"doNotDisrupt,omitempty"`
	// Set turns the scenario into this setting, as --set and Scenario.With take it.
	Set []string `json:"set"`
	// Warmer and Worse are the workloads that fare clearly better or worse than with today's settings.
	Warmer []Effect `json:"warmer,omitempty"`
	Worse  []Effect `json:"worse,omitempty"`
	// Search is its standing on the cells' seeds, and Fresh that on as many others.
	Search Standing `json:"search"`
	Fresh  Standing `json:"fresh"`
	// Karpenter is its standing on the real controllers, on the seeds of the sweep's Verification.
	Karpenter *Standing `json:"karpenter,omitempty"`
}

// Effect is what a recommendation does to one workload. Its figures are means over the search's seeds.
type Effect struct {
	Workload           string  `json:"workload"`
	WarmShare          float64 `json:"warmShare"` // the least in a run
	TodayWarmShare     float64 `json:"todayWarmShare"`
	OutageSeconds      float64 `json:"outageSeconds"`
	TodayOutageSeconds float64 `json:"todayOutageSeconds"`
}

// Miss is the setting that came closest to a goal that none meets. Its standing
// is on the runs that it missed the goal on: see Verdict.
type Miss struct {
	Standing
	// Set, Pools and NodePools are as in a Recommendation.
	Set       []string            `json:"set"`
	Pools     map[string]PoolPlan `json:"pools,omitempty"`
	NodePools map[string][]Budget `json:"nodePools,omitempty"`
	// Nearest is the goal, eased no more than it must be, that this setting keeps on all its seeds.
	// It is absent if the rollout does not finish.
	Nearest *Goal `json:"nearest,omitempty"`
	// Blockers are what held its unfinished runs.
	Blockers []Blocker `json:"blockers,omitempty"`
	// Advice says what simulations have shown to help, with the flags that try it.
	Advice []string `json:"advice"`
}

// Percent writes a share to a tenth of a percent, rounded down so that a miss never reads as its goal.
func Percent(share float64) string {
	return strconv.FormatFloat(math.Floor(share*1000+1e-6)/10, 'f', -1, 64) + "%"
}
