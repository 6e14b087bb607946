package size

import (
	"slices"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/sim/internal/batch"
	"github.com/driftsim/driftsim/sim/result"
)

// sweep has the settings that were run, each measured against the one that leads the report.
func (s *sizer) sweep(lead *setting) *result.Sweep {
	ran := lo.Filter(s.tried, func(c *setting, _ int) bool { return len(c.trials) > 0 })
	s.Cells = lo.Map(ran, func(c *setting, _ int) *batch.Cell { return c.Cell })
	out := s.Result()
	out.Axes = lo.Map(s.grid.axes, func(axis result.Axis, _ int) result.Axis {
		return result.Axis{Name: axis.Name, Values: lo.Filter(axis.Values, func(value string, _ int) bool {
			return slices.ContainsFunc(ran, func(c *setting) bool { return c.Values[axis.Name] == value })
		})}
	})
	out.Sizing = &result.Sizing{Minimize: s.measure, Settings: s.grid.size, Runs: s.runs}
	for _, c := range ran {
		cell := c.Result(runsOf(c.trials))
		cell.Standing = new(c.standing(s.verdict(c), c.trials))
		out.Cells, out.Sizing.Tried = append(out.Cells, cell), append(out.Sizing.Tried, s.sized(c, lead))
	}
	if len(s.today.trials) == s.Seeds {
		out.Sizing.Today = new(s.sized(s.today, lead))
		out.Today = new(s.today.Result(runsOf(s.today.trials)))
		out.Today.Standing = new(s.today.standing(s.verdict(s.today), s.today.trials))
	}
	out.Charts = s.charts(lead)
	out.Assumptions = append([]string{}, lead.Scenario.Assumptions...)
	out.Warnings = lo.Union(lead.Scenario.Warnings, batch.Warnings(runsOf(lead.trials)))
	if m, _ := result.MeasureNamed(s.measure); m.Worse < 0 {
		out.Warnings = append(out.Warnings, "Less of "+s.measure+" is worse, so this answer is the worst that passes.")
	}
	return out
}

// charts show the trade-off against each axis: the measure, those that the scenario asks for, and the first few that
// made a setting fail.
func (s *sizer) charts(lead *setting) (charts []result.Chart) {
	const mostLimits = 3
	var missed []string
	for _, c := range s.tried {
		for i, l := range c.limits() {
			if slices.ContainsFunc(c.trials, func(t *trial) bool { return t.misses[i] > 0 }) {
				missed = append(missed, l.key)
			}
		}
	}
	asked := lo.Map(lead.Scenario.Sweep.Charts, func(chart result.Chart, _ int) string { return chart.Measure })
	for _, measure := range lo.Union([]string{s.measure}, asked, lo.Slice(lo.Uniq(missed), 0, mostLimits)) {
		for _, axis := range s.grid.axes {
			charts = append(charts, result.Chart{Measure: measure, Axis: axis.Name})
		}
	}
	return charts
}

func (s *sizer) verdict(c *setting) result.Verdict {
	switch {
	case c.overturned != "":
		return c.overturned
	case c.failed(s.Seeds):
		return result.Misses
	case len(c.trials) < s.Seeds:
		return result.Dearer
	}
	return result.Meets
}

func (s *sizer) sized(c, lead *setting) result.Sized {
	judged := lo.Ternary(c.overturned != "", c.counterevidence, c.trials)
	sized := result.Sized{
		Settings: c.Values, Set: c.Set, Verdict: s.verdict(c), Seeds: len(judged), Kept: kept(judged),
		Failed: c.failures(judged), Unfinished: c.unfinished(),
	}
	if len(c.values()) > 0 {
		sized.Mean = new(lo.Mean(c.values()))
	}
	if d := differenceOf(c, lead); c != lead && d.seeds > 0 {
		sized.Difference = &d.mean
		sized.Tied = s.ties(c, d)
		if d.seeds > 1 {
			sized.Margin = &d.margin
		}
	}
	return sized
}

// standing counts the runs of a setting in which every limit held.
func (c *setting) standing(verdict result.Verdict, trials []*trial) result.Standing {
	rollout := c.Result(runsOf(trials)).Stats["rolloutSeconds"]
	standing := result.Standing{
		Settings: c.Values, Verdict: verdict, FirstSeed: trials[0].Seed, Seeds: len(trials), Kept: kept(trials),
		RolloutSeconds: rollout.P95, MedianSeconds: rollout.P50, WarmShare: 1,
	}
	for _, t := range trials {
		standing.ExtraNodes = max(standing.ExtraNodes, t.Summary.PeakNodes-t.Summary.StartingNodes)
		for name, w := range t.Workloads {
			lower := w.MinWarmShare < standing.WarmShare || w.MinWarmShare == standing.WarmShare && name < standing.Workload
			if w.Job == nil && lower {
				standing.Workload, standing.WarmShare = name, w.MinWarmShare
			}
		}
	}
	return standing
}

func (s *sizer) recommend(c *setting) *result.Sweep {
	out := s.sweep(c)
	if smallest := s.smallest(); smallest != nil && smallest != c && len(smallest.trials) == s.Seeds {
		out.Sizing.Smallest = new(s.sized(smallest, c))
	}
	out.Recommendation = &result.Recommendation{
		Settings: c.Values, Set: c.Set, Search: c.standing(s.verdict(c), c.trials),
		Budgets: []result.Budget{}, NodePools: map[string][]result.Budget{},
	}
	return out
}

func (s *sizer) missed(closest *setting) *result.Sweep {
	out := s.sweep(closest)
	out.Sizing.ClosestMiss = new(s.sized(closest, closest))
	return out
}

// bestSoFar is the result of a search that was cut short, or nil if no setting has passed a run.
func (s *sizer) bestSoFar() *result.Sweep {
	if len(s.contenders()) == 0 || kept(s.answer().trials) == 0 {
		return nil
	}
	out := s.recommend(s.answer())
	out.Interrupted = true
	out.Unconfirmed = "NOT CONFIRMED: the search was interrupted. This is the best setting so far, " +
		"and it has not passed on fresh seeds."
	return out
}
