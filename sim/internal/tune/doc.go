// Package tune finds, for each NodePool, the fastest drift budget and interval that keep to a goal of availability.
//
// # The search
//
// Each pool has a list of candidates, a budget and an interval each (candidates.go). One run tries a candidate of
// every pool at once, since measure.Dips says whose nodes took a workload below its goal (blame.go). So the cost does
// not grow with the number of pools. Pools that overlap on a workload even when slow join in one poolGroup, which
// gives them one setting and staggers their openings.
//
// A candidate that misses rules out all that are at least as harsh, and one that is slow all that are gentler. The
// next to be tried is the one that halves what is left. When none is left that might be faster, the leader is given
// the rest of the seeds (search.go). The leaders of all pools then run together, on those seeds, on fresh ones and on
// the real controllers (confirm.go). A miss there rules the candidate out, and the search goes on.
//
// # The goal
//
// One node's drain may by itself take a workload below its goal, and no pacing helps that. Such a workload is
// unprotected: it leaves a default goal, and pacing must only keep it from falling further than that drain takes it
// (floors in blame.go). A goal that the user gave is then missed, and the result has the nearest that is not.
//
// # Freezes
//
// Every cell has the budgets of the freezes (freeze.go), and candidates are ranked without their waits for one to end.
// The search closes early by today's drains. The chosen cell then gets leads from its own, and runs with drift just
// before each closing; a longer drain there or on a fresh seed lengthens the lead (freeze_lead.go).
//
// # Manifests
//
// A planner searches one version of the manifests. Each lever_*.go is an edit to them that the user may ask to try,
// and each combination of those has a planner of its own.
//
// Once a setting is chosen, the tuning tries edits of its own to single workloads (edits.go). They protect those that
// are unprotected (protect.go) and, where the setting is slow or misses, get a short search of their own (replan.go).
// Neither changes the recommendation.
package tune
