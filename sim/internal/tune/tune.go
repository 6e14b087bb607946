// Package tune finds the fastest settings that keep to a goal of availability. goal.go judges and ranks runs,
// grid.go crosses the levers into candidates, search.go runs only those that may still win, and advice.go
// says what would help if none does. Each lever has a file lever_*.go and a row in levers.
package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/internal/batch"
	"github.com/driftsim/driftsim/sim/internal/measure"
	"github.com/driftsim/driftsim/sim/result"
)

// tuneSeeds is the fewest seeds of which 95% is not simply all.
const tuneSeeds = 20

// Options are those of sim.TuneOptions.
type Options struct {
	batch.Options
	MinAvailable  float64
	Workloads     map[string]float64
	Deadline      time.Duration
	MaxExtraNodes *int
	// Values are those that the user asked to try, by the axis of their lever.
	Values map[string][]string
}

// Run does the work of sim.Tune.
func Run(ctx context.Context, scenario *scenarios.Scenario, opts Options) (*result.Sweep, error) {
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
	*batch.Batch
	goal       goal
	subjects   []subject
	today      *candidate
	candidates []*candidate   // in the order of the grid
	poolSizes  map[string]int // the starting nodes of each NodePool
	warnings   []string
}

func newTuner(ctx context.Context, scenario *scenarios.Scenario, opts Options) (t *tuner, err error) {
	if !scenario.Spec().HasKarpenter() {
		return nil, errors.New("there is no NodePool, so there is no rollout to tune; " +
			"use sweep to compare the settings of node groups")
	}
	t = &tuner{}
	if opts.Seeds > 0 && opts.Seeds < tuneSeeds {
		t.warn("Tuning uses %d seeds, not %d: fewer cannot show that 95%% of them keep to the goal.", tuneSeeds, opts.Seeds)
	}
	opts.Seeds = max(opts.Seeds, tuneSeeds)
	overrides := t.withoutWhatIfs(scenario.Spec())
	stock, err := scenario.With(overrides...)
	if err != nil {
		return nil, err
	}
	t.Batch, err = batch.New(stock, nil, opts.Options)
	if err != nil {
		return nil, err
	}
	t.KeepStarts, t.today = true, &candidate{Cell: t.Cells[0]}
	t.today.Set = overrides
	t.goal, err = newGoal(stock.Spec(), opts)
	if err != nil {
		return nil, err
	}
	start, err := t.SharedStart(ctx, t.Job(t.today.Cell, 0))()
	if err != nil {
		return nil, err
	}
	t.survey(start)
	t.warnOfUnprobedPDBs()
	return t, t.layGrid(scenario, opts.Values)
}

func (t *tuner) warn(format string, args ...any) {
	t.warnings = append(t.warnings, fmt.Sprintf(format, args...))
}

func (t *tuner) runToday(ctx context.Context) error {
	// How many runs it takes is known only afterwards; this is typical.
	t.Plan(len(t.candidates)*(spareSeeds(t.Seeds)+1) + 10*t.Seeds)
	if err := t.extend(ctx, t.Seeds, t.today); err != nil {
		return err
	}
	if !t.today.runs[0].Summary.Triggered {
		return errors.New("nothing drifts in this scenario, so there is no rollout to tune; " +
			"add an event such as {at: 0s, drift: {}}")
	}
	return nil
}

// prove puts the search's best to seeds that had no part in choosing it, and then
// to the real controllers. If it fails there is no result, and it is ranked anew.
func (t *tuner) prove(ctx context.Context, best *candidate, next []*candidate) (*result.Sweep, error) {
	fresh := &candidate{Cell: best.Cell, firstSeed: t.Seeds}
	if err := t.extend(ctx, t.Seeds, fresh); err != nil {
		return nil, err
	}
	if fresh.rank.fails {
		best.refute(result.MissesFreshSeeds, fresh.runs, t.goal)
		return nil, nil
	}
	rec := &result.Recommendation{
		Settings: best.Values, NodePools: measure.Budgets(best.Scenario),
		Set: best.Set, Search: t.standing(best), Fresh: t.standing(fresh),
	}
	rec.Budgets = rec.NodePools[slices.Min(slices.Collect(maps.Keys(rec.NodePools)))]
	for _, l := range levers {
		if value := best.Values[l.axis]; l.recommend != nil && value != "" && value != unchanged {
			l.recommend(t, value, rec)
		}
	}

	out := t.result(best)
	out.Recommendation = rec
	for _, c := range next {
		out.Tuning.RunnersUp = append(out.Tuning.RunnersUp, t.standing(c))
	}
	for _, check := range best.Result(best.runs).Checks {
		if !check.Passed {
			warning := "The recommended setting fails the Scenario's expect on " + check.Measure +
				", which tuning does not aim for."
			out.Warnings = lo.Union(out.Warnings, []string{warning})
		}
	}
	if t.Confirms(&best.runs[0]) && !t.confirm(ctx, out, best) {
		t.Plan(2 * t.Seeds)
		return nil, nil
	}
	return out, nil
}

// confirm puts a recommendation to the real controllers, and reports whether it still stands. It does
// unless they make whole runs that miss the goal.
func (t *tuner) confirm(ctx context.Context, out *result.Sweep, best *candidate) bool {
	t.Confirm(ctx, out, best.Cell, batch.VerifySeeds)
	v := out.Verification
	if v == nil {
		return true
	}
	// One of these few may be the seed that the goal lets miss, so the fast engine sets the bar.
	real := t.goal.standing(v.Karpenter.Runs)
	if real.Kept < t.goal.standing(v.Fast.Runs).Kept || real.RolloutSeconds == nil {
		best.refute(result.MissesOnKarpenter, v.Karpenter.Runs, t.goal)
		return false
	}
	real.Settings, real.Verdict, out.Recommendation.Karpenter = best.Values, result.Meets, &real
	return true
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
	miss := &result.Miss{Standing: t.goal.standing(runs), Set: closest.Set, Advice: t.advise(closest, runs)}
	miss.Settings, miss.Verdict = closest.Values, cmp.Or(closest.refuted, result.Misses)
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
	s.Settings, s.Verdict = c.Values, result.Meets
	switch {
	case c.rank.fails:
		s.Verdict = cmp.Or(c.refuted, result.Misses)
	case len(c.runs) < t.Seeds:
		s.Verdict = result.Slower
	}
	return s
}

func (t *tuner) result(chosen *candidate) *result.Sweep {
	out := t.Result()
	out.Tuning = &result.Tuning{Goal: result.Goal(t.goal), Today: t.standing(t.today), RunnersUp: []result.Standing{}}
	out.Assumptions = append([]string{}, t.today.Scenario.Assumptions...)
	// What goes wrong under a setting that nobody will deploy is only noise.
	out.Warnings = lo.Union(t.warnings, batch.Warnings(chosen.runs))
	for _, c := range t.candidates {
		done := c.Result(c.runs)
		done.Standing = new(t.standing(c))
		if len(c.runs) < t.Seeds {
			done.Checks = nil // they are over all the seeds
		}
		out.Cells = append(out.Cells, done)
	}
	return out
}
