package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/result"
)

// tuneSeeds is the fewest seeds of which 95% is not simply all.
const tuneSeeds = 20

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
	t, err := newTuner(ctx, scenario, opts)
	if err != nil {
		return nil, err
	}
	if err := t.runToday(ctx); err != nil {
		return nil, err
	}
	for {
		leaders, err := t.search(ctx)
		if err != nil {
			return nil, err
		}
		if len(leaders) == 0 {
			return t.missed(ctx)
		}
		out, err := t.prove(ctx, leaders[0], leaders[1:])
		if out != nil || err != nil {
			return out, err
		}
	}
}

// tuner is one search. Its batch has one cell: today's settings.
type tuner struct {
	*batch
	goal       goal
	subjects   []subject
	today      *candidate
	candidates []*candidate // in the order of the grid
	starts     map[int]func() (layout, error)
	warnings   []string
}

func newTuner(ctx context.Context, scenario *scenarios.Scenario, opts TuneOptions) (t *tuner, err error) {
	if !scenario.Spec().HasKarpenter() {
		return nil, errors.New("there is no NodePool, so there is no rollout to tune; use sweep to compare the settings of node groups")
	}
	t = &tuner{starts: map[int]func() (layout, error){}}
	if opts.Seeds > 0 && opts.Seeds < tuneSeeds {
		t.warn("Tuning uses %d seeds, not %d: fewer cannot show that 95%% of them keep to the goal.", tuneSeeds, opts.Seeds)
	}
	opts.Seeds = max(opts.Seeds, tuneSeeds)
	overrides := t.withoutWhatIfs(scenario.Spec())
	stock, err := scenario.With(overrides...)
	if err != nil {
		return nil, err
	}
	if t.batch, err = newBatch(stock, nil, opts.SweepOptions); err != nil {
		return nil, err
	}
	t.today = &candidate{cell: t.cells[0]}
	t.today.settings = overrides
	if t.goal, err = newGoal(stock.Spec(), opts); err != nil {
		return nil, err
	}
	start, err := t.startOf(ctx, 0)()
	if err != nil {
		return nil, err
	}
	t.subjects = t.survey(start)
	t.warnOfUnprobedPDBs()
	return t, t.layGrid(scenario, start, opts)
}

func (t *tuner) warn(format string, args ...any) {
	t.warnings = append(t.warnings, fmt.Sprintf(format, args...))
}

func (t *tuner) runToday(ctx context.Context) error {
	// How many runs it takes is known only afterwards; this is typical.
	t.progress(0, len(t.candidates)*(spareSeeds(t.Seeds)+1)+10*t.Seeds)
	if err := t.extend(ctx, t.Seeds, t.today); err != nil {
		return err
	}
	if !t.today.runs[0].Summary.Triggered {
		return errors.New("nothing drifts in this scenario, so there is no rollout to tune; add an event such as {at: 0s, drift: {}}")
	}
	return nil
}

// prove puts the search's best to seeds that had no part in choosing it, and then
// to the real controllers. If it fails there is no result, and it is ranked anew.
func (t *tuner) prove(ctx context.Context, best *candidate, next []*candidate) (*result.Sweep, error) {
	fresh := &candidate{cell: best.cell, firstSeed: t.Seeds}
	if err := t.extend(ctx, t.Seeds, fresh); err != nil {
		return nil, err
	}
	if fresh.rank.fails {
		best.refute(result.MissesFreshSeeds, fresh.runs, t.goal)
		return nil, nil
	}
	rec := &result.Recommendation{
		Settings: best.values, NodePools: budgetsOf(best.scenario), PDBs: best.pdbs, DoNotDisrupt: best.doNotDisrupt,
		Set: best.settings, Search: t.standing(best), Fresh: t.standing(fresh),
	}
	rec.Budgets = rec.NodePools[slices.Min(slices.Collect(maps.Keys(rec.NodePools)))]

	var v *result.Verification
	var failure error // of the confirmation, which leaves the recommendation standing
	if t.engine.name == fastKarpenter.name && t.confirms(&best.runs[0]) {
		t.progress(t.total-t.done, 0)
		v, failure = t.verifyOrRecover(ctx, best.cell, verifySeeds)
	}
	if v != nil {
		// One of these few may be the seed that the goal lets miss, so the fast engine sets the bar.
		real := t.goal.standing(v.Karpenter.Runs)
		if real.Kept < t.goal.standing(v.Fast.Runs).Kept || real.RolloutSeconds == nil {
			best.refute(result.MissesOnKarpenter, v.Karpenter.Runs, t.goal)
			return nil, nil
		}
		real.Settings, real.Verdict, rec.Karpenter = best.values, result.Meets, &real
	}
	out := t.result(best)
	out.Recommendation, out.Verification = rec, v
	if failure != nil && ctx.Err() == nil {
		t.reportFailedConfirmation(out, best.cell, failure)
	}
	for _, c := range next {
		out.Tuning.RunnersUp = append(out.Tuning.RunnersUp, t.standing(c))
	}
	for _, check := range check(best.scenario.Expect, summarise(best.runs)) {
		if !check.Passed {
			out.Warnings = appendNew(out.Warnings, []string{"The recommended setting fails the Scenario's expect on " + check.Measure + ", which tuning does not aim for."})
		}
	}
	return out, nil
}

func (t *tuner) missed(ctx context.Context) (*result.Sweep, error) {
	closest, err := t.closest(ctx)
	if err != nil {
		return nil, err
	}
	runs := closest.runs
	if closest.refutation != nil {
		runs = closest.refutation
	}
	miss := &result.Miss{Standing: t.goal.standing(runs), Set: closest.settings, Advice: t.advise(closest, runs)}
	miss.Settings, miss.Verdict = closest.values, cmp.Or(closest.refuted, result.Misses)
	for _, run := range runs {
		for _, b := range run.Blockers {
			if run.Summary.RolloutSeconds == nil && !slices.Contains(miss.Blockers, b) {
				miss.Blockers = append(miss.Blockers, b)
			}
		}
	}
	out := t.result(closest)
	out.Tuning.ClosestMiss = miss
	return out, nil
}

func (t *tuner) standing(c *candidate) result.Standing {
	s := t.goal.standing(c.runs)
	s.Settings, s.Verdict = c.values, result.Meets
	switch {
	case c.rank.fails:
		s.Verdict = cmp.Or(c.refuted, result.Misses)
	case len(c.runs) < t.Seeds:
		s.Verdict = result.Slower
	}
	return s
}

func (t *tuner) result(chosen *candidate) *result.Sweep {
	out := &result.Sweep{
		APIVersion: result.APIVersion, Engine: t.engine.name, Scenario: t.name, Axes: t.axes, Seeds: t.Seeds,
		Tuning:      &result.Tuning{Goal: result.Goal(t.goal), Today: t.standing(t.today), RunnersUp: []result.Standing{}},
		Assumptions: append([]string{}, t.today.scenario.Assumptions...), Warnings: append([]string{}, t.warnings...),
	}
	for _, c := range t.candidates {
		runs := make([]*result.Run, len(c.runs))
		for i := range runs {
			runs[i] = &c.runs[i]
		}
		done := c.result(runs)
		if done.Standing = new(t.standing(c)); len(runs) < t.Seeds {
			done.Checks = nil // they are over all the seeds
		}
		out.Cells = append(out.Cells, done)
	}
	// What goes wrong under a setting that nobody will deploy is only noise.
	for _, run := range chosen.runs {
		out.Warnings = appendNew(out.Warnings, run.Warnings)
	}
	return out
}
