package size

import (
	"context"
	"math"
	"slices"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/sim/internal/batch"
	"github.com/driftsim/driftsim/sim/internal/world"
	"github.com/driftsim/driftsim/sim/result"
)

// setting is a point of the grid and the runs that it has had.
type setting struct {
	*batch.Cell
	at     point
	trials []*trial // on the search's seeds, from the first
	// overturned is set if it failed a confirmation, in the runs of counterevidence.
	overturned      result.Verdict
	counterevidence []*trial
}

// trial is a run, and what it says of the question.
type trial struct {
	result.Run
	value  float64   // of the measure; infinite if it has none
	misses []float64 // for each of the setting's limits, as limit.missedBy gives it
}

func (t *trial) measured() bool { return !math.IsInf(t.value, 1) }

// unfinished reports whether some run's value is missing, or is that of only a part of a rollout.
func (c *setting) unfinished() bool {
	return slices.ContainsFunc(c.trials, func(t *trial) bool {
		return !t.measured() || t.Summary.Triggered && t.Summary.RolloutSeconds == nil
	})
}

func (s *sizer) newTrial(c *setting, run *result.Run) *trial {
	measures := run.Measures()
	return &trial{
		Run: *run, value: lo.ValueOr(measures, s.measure, math.Inf(1)),
		misses: lo.Map(c.limits(), func(l limit, _ int) float64 { return l.missedBy(measures) }),
	}
}

func (s *sizer) job(c *setting, nthSeed int, into **trial) *batch.Job {
	job := s.Job(c.Cell, nthSeed)
	job.Done = func(run *result.Run) {
		*into = s.newTrial(c, run)
		s.FinishedShortOfTotal()
	}
	return job
}

// settingsAt gives the settings at some points, each once, and adds those that are new.
func (s *sizer) settingsAt(points []point) ([]*setting, error) {
	edit := func(axis, value string) (batch.Edit, error) { return batch.SweepEdit(axis, value), nil }
	var settings []*setting
	for _, p := range points {
		i, found := slices.BinarySearchFunc(s.tried, p, func(c *setting, p point) int { return slices.Compare(c.at, p) })
		if !found {
			cells, err := batch.Cross(s.scenario, s.grid.only(p), edit, s.scenario.Spec())
			if err != nil {
				return nil, err
			}
			if _, err := world.FindEngine(s.EngineName, cells[0].Scenario); err != nil {
				return nil, err
			}
			s.tried = slices.Insert(s.tried, i, &setting{Cell: cells[0], at: p})
		}
		settings = append(settings, s.tried[i])
	}
	return lo.Uniq(settings), nil
}

// screen gives one seed to each point that has had none.
func (s *sizer) screen(ctx context.Context, points []point) error {
	return s.extendAt(ctx, points, 1)
}

func (s *sizer) extendAt(ctx context.Context, points []point, seeds int) error {
	settings, err := s.settingsAt(points)
	if err != nil {
		return err
	}
	return s.extend(ctx, settings, func(*setting) int { return min(seeds, s.Seeds) })
}

func (s *sizer) allSeeds(*setting) int { return s.Seeds }

// moreSeeds doubles a setting's seeds, so that one that fails is found out early.
func (s *sizer) moreSeeds(c *setting) int { return min(2*len(c.trials), s.Seeds) }

// extend runs each setting on as many of the first seeds as it should have. If that is cut short, each keeps the runs
// before its first gap.
func (s *sizer) extend(ctx context.Context, settings []*setting, seeds func(*setting) int) error {
	made := lo.Map(settings, func(c *setting, _ int) []*trial { return make([]*trial, max(seeds(c)-len(c.trials), 0)) })
	var jobs []*batch.Job
	for nthSeed := range s.Seeds {
		for i, c := range settings {
			if n := nthSeed - len(c.trials); n >= 0 && n < len(made[i]) {
				jobs = append(jobs, s.job(c, nthSeed, &made[i][n]))
			}
		}
	}
	err := s.Run(ctx, jobs)
	for i, c := range settings {
		whole := lo.TakeWhile(made[i], func(t *trial) bool { return t != nil })
		c.trials = append(c.trials, whole...)
		s.runs += len(whole)
	}
	return err
}

func runsOf(trials []*trial) []result.Run {
	return lo.Map(trials, func(t *trial, _ int) result.Run { return t.Run })
}
