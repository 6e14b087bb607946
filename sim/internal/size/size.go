// Package size finds the setting that passes every expect with the least of a measure.
//
// It assumes no order among the settings, since neither cost nor passing need rise with a value. Each gets one seed;
// of a very large grid, only a lattice and the surroundings of the best do (grid.go). More seeds go to the leader and
// to the rivals that could still displace it (race.go), compared seed by seed (paired.go). A setting is dropped as soon
// as its runs rule out an expect (expect.go). The winner must then pass on fresh seeds and on the real controllers, or
// the search goes on without it.
package size

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/internal/batch"
	"github.com/driftsim/driftsim/sim/result"
)

const (
	defaultSeeds = 20
	// typicalSettings is how many settings are first expected to get every seed.
	typicalSettings = 6
	// mostFreshRounds is the most sets of fresh seeds that a setting must pass.
	mostFreshRounds = 3
)

// sizer is one search.
type sizer struct {
	*batch.Batch
	scenario *scenarios.Scenario
	measure  string
	grid     grid
	today    *setting
	// tried is in the grid's order, which is that in which ties are settled.
	tried []*setting
	runs  int
}

// Run does the work of sim.Size.
func Run(
	ctx context.Context, scenario *scenarios.Scenario, axes []result.Axis, minimize string, opts batch.Options,
) (*result.Sweep, error) {
	s, err := newSizer(scenario, axes, minimize, opts)
	if err != nil {
		return nil, err
	}
	out, err := s.search(ctx)
	if err != nil && ctx.Err() != nil {
		if best := s.bestSoFar(); best != nil {
			return best, nil
		}
	}
	return out, err
}

func newSizer(scenario *scenarios.Scenario, axes []result.Axis, minimize string, opts batch.Options) (*sizer, error) {
	measure, err := measureKey(scenario, minimize)
	if err != nil {
		return nil, err
	}
	if len(axes) == 0 {
		return nil, errors.New("--minimize has no settings to choose from; " +
			"give some with --vary, as in 'hpa/web:spec.minReplicas=6..40', or in the Scenario's sweep.vary")
	}
	if len(scenario.Spec().Expect) == 0 {
		return nil, errors.New("the Scenario has no expect, so nothing says how small is too small; add one, " +
			"as with --set 'expect=[{measure: pendingMaxSeconds, max: 120}]', or compare the settings with sweep")
	}
	s := &sizer{scenario: scenario, measure: measure}
	s.grid, err = newGrid(axes)
	if err != nil {
		return nil, err
	}
	opts.Seeds = cmp.Or(opts.Seeds, defaultSeeds)
	s.Batch, err = batch.New(scenario, nil, opts)
	if err != nil {
		return nil, err
	}
	s.Axes, s.today = s.grid.axes, &setting{Cell: s.Cells[0]}
	return s, nil
}

// measureKey reads a measure as the Scenario reads one to chart, which resolves a workload's name and suggests spellings.
func measureKey(scenario *scenarios.Scenario, minimize string) (string, error) {
	list, _ := json.Marshal([]string{minimize}) // text always encodes
	charted, err := scenario.With("sweep.chart=" + string(list))
	if err != nil {
		_, cause, _ := strings.Cut(err.Error(), "sweep.chart[0]")
		return "", fmt.Errorf("--minimize: %s", cmp.Or(strings.TrimLeft(cause, ": "), err.Error()))
	}
	return charted.Spec().Sweep.Charts[0].Measure, nil
}

func (s *sizer) search(ctx context.Context) (*result.Sweep, error) {
	lattice := s.grid.lattice()
	s.Plan(len(lattice) + typicalSettings*s.Seeds)
	if err := s.screen(ctx, lattice); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(s.tried, func(c *setting) bool { return c.trials[0].measured() || c.trials[0].Summary.Triggered }) {
		return nil, fmt.Errorf("no run of this scenario has a value of %s; minimize another measure, such as costUSD", s.measure)
	}
	for {
		answer, err := s.race(ctx)
		if err != nil {
			return nil, err
		}
		if err := s.extend(ctx, []*setting{s.today}, s.allSeeds); err != nil {
			return nil, err
		}
		if answer.failed(s.Seeds) {
			return s.missed(answer), nil
		}
		out, err := s.confirm(ctx, answer)
		if out != nil || err != nil {
			return out, err
		}
	}
}

// confirm puts a setting to seeds that had no part in choosing it, and then to the real controllers. If it does not
// hold there is no result. The seeds that overturned an earlier choice come first, so that no setting wins by being
// spared them.
func (s *sizer) confirm(ctx context.Context, c *setting) (*result.Sweep, error) {
	overturned := lo.CountBy(s.tried, func(other *setting) bool { return other.overturned == result.MissesFreshSeeds })
	var fresh []*trial
	for round := range min(overturned+1, mostFreshRounds) {
		fresh = make([]*trial, s.Seeds)
		jobs := lo.Times(s.Seeds, func(i int) *batch.Job { return s.job(c, (round+1)*s.Seeds+i, &fresh[i]) })
		if err := s.Run(ctx, jobs); err != nil {
			return nil, err
		}
		s.runs += len(jobs)
		if len(c.failures(fresh)) > 0 {
			c.overturned, c.counterevidence = result.MissesFreshSeeds, fresh
			return nil, nil
		}
	}
	out := s.recommend(c)
	out.Recommendation.Fresh = c.standing(result.Meets, fresh)
	if !c.Scenario.HasKarpenter() || !s.Confirms(&c.trials[0].Run) {
		return out, nil
	}
	s.Confirm(ctx, out, c.Cell, min(s.Seeds, batch.VerifySeeds))
	v := out.Verification
	if v == nil {
		return out, nil
	}
	asTrials := func(runs []result.Run) []*trial {
		return lo.Map(runs, func(run result.Run, _ int) *trial { return s.newTrial(c, &run) })
	}
	// An expect with a stat lets some seeds miss, so the fast engine sets the bar on these few.
	real := asTrials(v.Karpenter.Runs)
	if len(c.failures(real)) > 0 && kept(real) < kept(asTrials(v.Fast.Runs)) {
		c.overturned, c.counterevidence = result.MissesOnKarpenter, real
		s.Plan(typicalSettings * s.Seeds / 2)
		return nil, nil
	}
	out.Recommendation.Karpenter = new(c.standing(result.Meets, real))
	return out, nil
}
