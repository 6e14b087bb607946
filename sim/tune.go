package sim

import (
	"context"
	"time"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/internal/batch"
	"github.com/driftsim/driftsim/sim/internal/tune"
	"github.com/driftsim/driftsim/sim/result"
)

// TuneOptions give a tuning its goal and say what it may change. A workload that has no goal, from here or from the
// scenario, keeps 90% warm or loses one pod at a time.
type TuneOptions struct {
	// SweepOptions apply as in a sweep, except that Seeds is at least 20, the default
	// Budgets and Intervals suit the cluster's size, and Verify is of the winner.
	SweepOptions
	// MinAvailable is the share of each workload's replicas that must stay warm,
	// up to 1; 0 leaves the default. A workload's minAvailable in the scenario wins over it.
	MinAvailable float64
	// OnlyGivenGoals gives no workload the default goal.
	OnlyGivenGoals bool
	// Workloads overrides both, by "name", "namespace/name" or a scenario's target. Here 0 is no goal.
	Workloads     map[string]float64
	Deadline      time.Duration // the longest rollout; 0 for no limit
	MaxExtraNodes *int          // the most nodes above the starting count
	// Freezes are hours with no eviction for drift, each as "[POOL=]Mon-Fri 09:00-18:00 Europe/Berlin".
	Freezes []string
	// PDBSizes ("1", "10%") are tried as maxUnavailable of every PDB over a workload
	// with a goal, and DoNotDisrupt ("5m") as that annotation on its pods. Leaving
	// them as they are is always tried too.
	PDBSizes, DoNotDisrupt []string
}

// Tune finds the fastest drift budget and interval for each NodePool that keep to the goal on the search's seeds, and
// on at least 95% of as many fresh ones. Ties go to the gentler setting. It tries only what a stock Karpenter can do.
// That nothing meets the goal is a result, with no Recommendation and a ClosestMiss. If the context is cancelled, the
// result is the best setting so far, marked as Interrupted; if there is none yet, the error is the context's.
func Tune(ctx context.Context, scenario *scenarios.Scenario, opts TuneOptions) (*result.Sweep, error) {
	return tune.Run(ctx, scenario, tune.Options{
		Options:      opts.batch(),
		MinAvailable: opts.MinAvailable, Workloads: opts.Workloads, Deadline: opts.Deadline, MaxExtraNodes: opts.MaxExtraNodes,
		OnlyGivenGoals: opts.OnlyGivenGoals, Freezes: opts.Freezes,
		Values: map[string][]string{
			batch.BudgetAxis:      opts.Budgets,
			batch.IntervalAxis:    opts.Intervals,
			tune.PDBAxis:          opts.PDBSizes,
			tune.DoNotDisruptAxis: opts.DoNotDisrupt,
		},
	})
}
