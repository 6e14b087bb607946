package result

import (
	"cmp"
	"slices"
)

// Finding is one thing that went badly in a run, with its cause and the edits that were simulated to mend it.
type Finding struct {
	Harm Harm `json:"harm"`
	// Cause is a short name for the kind of cause, as in a Wait.
	Cause string `json:"cause"`
	// Object is what to edit, such as "pdb/default/web", and Source its file and line if it has one.
	Object string `json:"object"`
	Source string `json:"source,omitempty"`
	Text   string `json:"text"`
	Cost   Cost   `json:"cost"`
	// Workloads are keys of Run.Workloads: all that an outage or a forced deletion hit, where Text names a few.
	Workloads []string `json:"workloads,omitempty"`
	// Fixes are the edits that helped, the safe ones first. Tried counts those that were simulated.
	Fixes []Fix `json:"fixes"`
	Tried int   `json:"tried"`
	// Untried counts the edits that were not simulated: in a sweep, or once the bound on the search was reached.
	Untried int `json:"untried"`
}

// SingleReplica is the Cause of the outages that no budget can avoid.
const SingleReplica = "singleReplica"

// Harm is what a finding does to the cluster.
type Harm string

// The harms.
const (
	HarmOutage   Harm = "outage"   // a workload had no Ready pod
	HarmOverload Harm = "overload" // a workload had more load than its Ready pods serve
	HarmForced   Harm = "forced"   // pods were deleted past a PDB or do-not-disrupt
	HarmStuck    Harm = "stuck"    // a rollout, an update or a drain does not end
	HarmPending  Harm = "pending"  // pods fit nowhere
	HarmSlow     Harm = "slow"     // a rollout spends much of its time on one wait
	HarmIdle     Harm = "idle"     // nodes that are mostly idle stay
)

// Harms lists the harms, worst first.
var Harms = []Harm{HarmOutage, HarmOverload, HarmForced, HarmStuck, HarmPending, HarmSlow, HarmIdle}

// Compare orders harms, worst first.
func (h Harm) Compare(other Harm) int {
	return cmp.Compare(slices.Index(Harms, h), slices.Index(Harms, other))
}

// Cost is what a finding took from a run. A field that does not apply is 0.
type Cost struct {
	Seconds        float64 `json:"seconds,omitempty"`
	Pods           int     `json:"pods,omitempty"`
	DollarsPerHour float64 `json:"dollarsPerHour,omitempty"`
}

// Fix is an edit, and what a simulation of it on the same seed gave.
type Fix struct {
	Text string `json:"text"`
	// Set has the values for --set. Where several causes hold one rollout, it mends them all.
	Set            []string `json:"set"`
	Outcome        Outcome  `json:"outcome"`
	RolloutSeconds *float64 `json:"rolloutSeconds"`
	// MinWarmShare is the least share of its replicas that any workload kept warm.
	MinWarmShare float64 `json:"minWarmShare"`
	CostDollars  float64 `json:"costDollars"`
	// Risk says what safety the edit gives up, if any.
	Risk string `json:"risk,omitempty"`
}
