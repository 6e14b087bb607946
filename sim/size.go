package sim

import (
	"context"
	"slices"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/internal/batch"
	"github.com/driftsim/driftsim/sim/internal/size"
	"github.com/driftsim/driftsim/sim/result"
)

// SizeOptions put a question of size.
type SizeOptions struct {
	// SweepOptions apply as in a sweep, except that Seeds is 20 by default and Verify is of the answer.
	SweepOptions
	// Minimize is a measure as sweep.chart names it, such as "costUSD" or "evictions:default/web".
	Minimize string
	// Vary, if set, names the only axes of the scenario's sweep that are searched.
	Vary []string
}

// Size finds, among the settings of the scenario's sweep, the one that passes every expect with the least mean of a
// measure, and that passes on as many fresh seeds too. A tie goes to the smaller or earlier value. That nothing passes
// is a result, with no Recommendation and a ClosestMiss. If the context is cancelled, the result is the best setting so
// far, marked as Interrupted; if there is none yet, the error is the context's.
func Size(ctx context.Context, scenario *scenarios.Scenario, opts SizeOptions) (*result.Sweep, error) {
	axes := slices.DeleteFunc(writtenAxes(scenario, opts.SweepOptions), func(axis result.Axis) bool {
		given := axis.Name == batch.BudgetAxis && opts.Budgets != nil || axis.Name == batch.IntervalAxis && opts.Intervals != nil
		return opts.Vary != nil && !given && !slices.Contains(opts.Vary, axis.Name)
	})
	return size.Run(ctx, scenario, axes, opts.Minimize, opts.batch())
}
