package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/internal/batch"
	"github.com/driftsim/driftsim/sim/internal/freeze"
	"github.com/driftsim/driftsim/sim/result"
)

const (
	// tuneSeeds is the fewest seeds of which 95% is not simply all.
	tuneSeeds = 20
	// typicalRuns is what a planner is first expected to make for each seed.
	typicalRuns = 9
)

// Options are those of sim.TuneOptions.
type Options struct {
	batch.Options
	MinAvailable   float64
	OnlyGivenGoals bool
	Workloads      map[string]float64
	Deadline       time.Duration
	MaxExtraNodes  *int
	Freezes        []string
	// Values are those that the user asked to try, by their axis.
	Values map[string][]string
}

// tuner is one tuning. Its batch has one cell: today's settings.
type tuner struct {
	*batch.Batch
	asked    map[string][]string
	goal     goal
	freezes  []freeze.Freeze
	subjects []subject
	today    *cell
	// stock makes the scenario's Karpenter a stock one that is paced by its NodePools alone.
	stock     []string
	scenario  *scenarios.Scenario
	poolNodes map[string]int // the nodes that drift in each NodePool
	planners  []*planner     // the first has the manifests as they are
	made      map[runKey]*trial
	warnings  []string
}

// Run does the work of sim.Tune.
func Run(ctx context.Context, scenario *scenarios.Scenario, opts Options) (*result.Sweep, error) {
	t, err := newTuner(ctx, scenario, opts)
	if err != nil {
		return nil, err
	}
	out, err := t.plan(ctx)
	if err != nil && ctx.Err() != nil {
		if best := t.bestSoFar(); best != nil {
			return best, nil
		}
	}
	return out, err
}

func (t *tuner) plan(ctx context.Context) (*result.Sweep, error) {
	for {
		for _, p := range t.planners {
			if err := p.search(ctx); err != nil {
				return nil, err
			}
		}
		best := slices.MinFunc(t.planners, comparePlanners)
		if !best.meetsGoal() {
			return best.missed(ctx)
		}
		out, err := best.confirm(ctx)
		if out != nil || err != nil {
			return out, err
		}
	}
}

// comparePlanners puts first the one whose choice comes nearest to the goal, and then the one that is clearly faster.
func comparePlanners(a, b *planner) int {
	order := slices.Compare(a.distanceFromGoal(), b.distanceFromGoal())
	timeA, timeB := p95(a.chosen.searched(), rolloutTime), p95(b.chosen.searched(), rolloutTime)
	if order != 0 || math.Abs(timeA-timeB) <= tieSeconds(timeA) {
		return cmp.Or(order, len(a.edits)-len(b.edits))
	}
	return cmp.Compare(timeA, timeB)
}

func newTuner(ctx context.Context, scenario *scenarios.Scenario, opts Options) (t *tuner, err error) {
	if !scenario.Spec().HasKarpenter() {
		return nil, errors.New("there is no NodePool, so there is no rollout to tune; " +
			"use sweep to compare the settings of node groups")
	}
	t = &tuner{asked: opts.Values, scenario: scenario, made: map[runKey]*trial{}}
	if opts.Seeds > 0 && opts.Seeds < tuneSeeds {
		t.warn("Tuning uses %d seeds, not %d: fewer cannot show that 95%% of them keep to the goal.", tuneSeeds, opts.Seeds)
	}
	opts.Seeds = max(opts.Seeds, tuneSeeds)
	withoutWhatIfs := t.withoutWhatIfs(scenario.Spec())
	today, err := scenario.With(withoutWhatIfs...)
	if err != nil {
		return nil, err
	}
	t.Batch, err = batch.New(today, nil, opts.Options)
	if err != nil {
		return nil, err
	}
	t.KeepStarts, t.today = true, &cell{Cell: t.Cells[0], seeds: t.Seeds}
	t.today.Set, t.stock = withoutWhatIfs, slices.Concat(withoutWhatIfs, withoutPacing(today.Spec()))
	t.goal, err = newGoal(today.Spec(), opts)
	if err != nil {
		return nil, err
	}
	t.freezes, err = readFreezes(today.Spec(), opts.Freezes)
	if err != nil {
		return nil, err
	}
	if err := t.checkAsked(today); err != nil {
		return nil, err
	}
	t.subjects, err = t.survey(ctx, t.today.Cell)
	if err != nil {
		return nil, err
	}
	t.warnOfUnprobedPDBs()
	t.warnOfTheUntuned(scenario.Spec())
	variants, err := t.variants()
	if err != nil {
		return nil, err
	}
	t.Plan(len(variants) * typicalRuns * t.Seeds)
	if err := t.runToday(ctx); err != nil {
		return nil, err
	}
	for _, variant := range variants {
		p, err := t.newPlanner(ctx, variant)
		if err != nil {
			return nil, err
		}
		t.planners = append(t.planners, p)
	}
	return t, nil
}

func (t *tuner) warn(format string, args ...any) {
	t.warnings = append(t.warnings, fmt.Sprintf(format, args...))
}

// runToday runs today's settings, and learns from them which pools drift.
func (t *tuner) runToday(ctx context.Context) error {
	if _, err := t.run(ctx, t.today, seedRange(0, 2)); err != nil {
		return err
	}
	first := t.today.trials[0]
	if !first.Summary.Triggered {
		return errors.New("nothing drifts in this scenario, so there is no rollout to tune; " +
			"add an event such as {at: 0s, drift: {}}, or ask a question of size with --minimize")
	}
	t.poolNodes = map[string]int{}
	for _, pool := range t.today.Scenario.Objects.NodePools {
		if drifted := first.Pools[pool.Name]; drifted.NodesReplaced+drifted.NodesOutdated > 0 {
			t.poolNodes[pool.Name] = drifted.NodesReplaced + drifted.NodesOutdated
		}
	}
	if len(t.poolNodes) == 0 {
		return errors.New("no node of a NodePool in the manifests drifts in this scenario, so there is no rollout to tune")
	}
	_, err := t.run(ctx, t.today, seedRange(0, t.Seeds))
	return err
}
