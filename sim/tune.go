package sim

import (
	"context"
	"time"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/internal/batch"
	"github.com/driftsim/driftsim/sim/internal/tune"
	"github.com/driftsim/driftsim/sim/result"
)

// TuneOptions give a tuning its goal and say what it may change. Some workload
// needs a goal, from here or from the scenario.
type TuneOptions struct {
	// SweepOptions apply as in a sweep, except that Seeds is at least 20, the default
	// Budgets and Intervals suit the cluster's size, and Verify is of the winner.
	SweepOptions
	// MinAvailable is the share of each workload's replicas that must stay warm,
	// from 0 for no goal to 1. A workload's minAvailable in the scenario wins over it.
	MinAvailable float64
	// Workloads overrides both, by "name", "namespace/name" or a scenario's target.
	Workloads     map[string]float64
	Deadline      time.Duration // the longest rollout; 0 for no limit
	MaxExtraNodes *int          // the most nodes above the starting count
	// PDBSizes ("1", "10%") are tried as maxUnavailable of every PDB over a workload
	// with a goal, and DoNotDisrupt ("5m") as that annotation on its pods. Leaving
	// them as they are is always tried too.
	PDBSizes, DoNotDisrupt []string
}

// Tune finds the settings with the lowest p95 rollout time among those that keep
// to the goal on at least 95% of seeds, and on as many fresh ones. Ties go to the
// gentler setting. It tries only what a stock Karpenter
// can do. That nothing meets the goal is a result, with no Recommendation and a
// ClosestMiss. If the context is cancelled while the real controllers confirm a
// winner it is returned unconfirmed; any earlier, the error is the context's.
func Tune(ctx context.Context, scenario *scenarios.Scenario, opts TuneOptions) (*result.Sweep, error) {
	return tune.Run(ctx, scenario, tune.Options{
		Options:      opts.batch(),
		MinAvailable: opts.MinAvailable, Workloads: opts.Workloads, Deadline: opts.Deadline, MaxExtraNodes: opts.MaxExtraNodes,
		Values: map[string][]string{
			batch.BudgetAxis:      opts.Budgets,
			batch.IntervalAxis:    opts.Intervals,
			tune.PDBAxis:          opts.PDBSizes,
			tune.DoNotDisruptAxis: opts.DoNotDisrupt,
		},
	})
}
