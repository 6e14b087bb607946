// Package compare judges the changes between two results, or two sets of manifests. It pairs their cells and seeds
// (pairs.go), tells a change from luck by Student's interval for the paired differences (judge.go), and looks for
// safeguards that are gone (protection.go). Manifests are first simulated on as many seeds as that takes
// (experiments.go), and then also merged into the base's cluster (merge.go) and put back one at a time (trace.go).
package compare

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/sim/internal/batch"
	"github.com/driftsim/driftsim/sim/result"
)

// gated are the measures that a comparison judges unless told otherwise. Each further one
// widens every interval, so those that mostly follow from these are left out.
var gated = []string{
	"rolloutSeconds", "costUSD", "peakNodes", "pendingP95Seconds", "requestReadySeconds",
	"minWarmShare", "outageSeconds", "overloadSeconds", "failedRuns", "forcedDeletions",
	result.MeanWarmShare.Name, result.TotalOutage.Name,
}

// Options are those of sim.CompareOptions.
type Options struct {
	Tolerance float64
	Measures  []string
	Strict    bool
	Accept    []string
	Timelines bool
	// Batch is for the runs of manifests. Its Seeds are the bound.
	Batch batch.Options

	looks    int                        // how often the same runs may be judged as they grow; 0 for once
	isEdited func(workload string) bool // nil if the edits are not known
}

// Results does the work of sim.Compare.
func Results(base, next *result.Saved, opts Options) (*result.Comparison, error) {
	if base.Engine != next.Engine {
		return nil, fmt.Errorf("%s is from engine %s and %s from engine %s, so a change could be the engine's; "+
			"run both with the same --engine, or compare the engines with `driftsim verify`",
			base.Name, base.Engine, next.Name, next.Engine)
	}
	if err := errors.Join(checkWhole(base), checkWhole(next), checkMeasures(opts.Measures)); err != nil {
		return nil, err
	}
	out, err := judgeResults(base, next, opts)
	if err != nil {
		return nil, err
	}
	return out, conclude(out, opts)
}

func newComparison(base, next *result.Saved, opts Options) *result.Comparison {
	return &result.Comparison{
		APIVersion: result.APIVersion, Engine: next.Engine, Scenario: next.Scenario, Base: base.Name, New: next.Name,
		KarpenterVersion: next.KarpenterVersion, Tolerance: opts.Tolerance, Confidence: confidence, Strict: opts.Strict,
		Changes: []result.Change{}, Missing: []string{}, Notes: []string{},
	}
}

// judgeResults gives a comparison that has yet to be concluded.
func judgeResults(base, next *result.Saved, opts Options) (*result.Comparison, error) {
	wanted := lo.CoalesceSliceOrEmpty(opts.Measures, []string{"default"})
	c := &comparer{base: base, next: next, wanted: wanted, isEdited: opts.isEdited, out: newComparison(base, next, opts)}
	if base.Scenario != next.Scenario {
		c.note("The scenarios differ in name: %s and %s.", base.Scenario, next.Scenario)
	}
	if base.KarpenterVersion != next.KarpenterVersion {
		c.note("The base is of Karpenter %s, and the new result of %s.", base.KarpenterVersion, next.KarpenterVersion)
	}
	pair := c.pairCells
	if base.Searched() && next.Searched() {
		pair = c.pairRecommendations
	}
	if err := pair(); err != nil {
		return nil, err
	}
	c.out.Changes = judgeAll(c.samples, opts)
	return c.out, nil
}

// checkWhole keeps runs that were never made from passing.
func checkWhole(s *result.Saved) error {
	planned := s.Seeds
	for _, axis := range s.Axes {
		planned *= len(axis.Values)
	}
	made := lo.SumBy(s.Cells, func(c result.Cell) int { return len(c.Runs) })
	if s.Interrupted || made == 0 || !s.Searched() && made < planned {
		return fmt.Errorf("%s holds %d of %d runs: it is a shard, or was interrupted; "+
			"finish it, and join shards with `driftsim merge`", s.Name, made, planned)
	}
	return nil
}

func checkMeasures(wanted []string) error {
	var names []string
	for _, m := range slices.Concat(result.SummaryMeasures(), result.ServiceMeasures(), result.JobMeasures()) {
		if m.Worse != 0 && !slices.Contains(names, m.Name) {
			names = append(names, m.Name)
		}
	}
	for _, key := range wanted {
		if name, _, _ := strings.Cut(key, ":"); key != "all" && key != "default" && !slices.Contains(names, name) {
			return fmt.Errorf("%q is not a measure that can get worse; use default, all, or any of %s",
				key, strings.Join(names, ", "))
		}
	}
	return nil
}

// comparer gathers the samples of two results.
type comparer struct {
	base, next *result.Saved
	wanted     []string
	isEdited   func(workload string) bool // as in Options
	samples    []pairedSample
	out        *result.Comparison
}

func (c *comparer) note(format string, args ...any) {
	c.out.Notes = lo.Union(c.out.Notes, []string{fmt.Sprintf(format, args...)})
}

func (c *comparer) miss(format string, args ...any) {
	c.out.Missing = lo.Union(c.out.Missing, []string{fmt.Sprintf(format, args...)})
}

func cellName(c result.Cell) string {
	var parts []string
	for _, axis := range slices.Sorted(maps.Keys(c.Settings)) {
		parts = append(parts, axis+" "+c.Settings[axis])
	}
	return cmp.Or(strings.Join(parts, ", "), "the scenario as it stands")
}

func (c *comparer) pairCells() error {
	unpaired := lo.KeyBy(c.next.Cells, func(cell result.Cell) string { return cell.Key() })
	for _, base := range c.base.Cells {
		if next := unpaired[base.Key()]; len(next.Runs) == 0 {
			c.miss("Only the base has %s.", cellName(base))
		} else if len(base.Runs) > 0 {
			c.sample(base, next)
			delete(unpaired, base.Key())
		}
	}
	if len(c.samples) == 0 {
		return fmt.Errorf("no setting is in both results: %s begins with %s, and %s with %s; make both with the same command",
			c.base.Name, cellName(c.base.Cells[0]), c.next.Name, cellName(c.next.Cells[0]))
	}
	for _, key := range slices.Sorted(maps.Keys(unpaired)) {
		c.note("Only the new result has %s.", cellName(unpaired[key]))
	}
	return nil
}

// pairRecommendations leaves out a tuning's other cells, which were dropped at their first bad seeds and so are no fair sample.
func (c *comparer) pairRecommendations() error {
	base, next := c.base.Recommended(), c.next.Recommended()
	switch {
	case base == nil:
		return fmt.Errorf("%s recommends no setting, so there is nothing to compare with; "+
			"use a tuning that meets its goal as the base", c.base.Name)
	case next == nil:
		c.samples = []pairedSample{{settings: map[string]string{}, key: result.GoalMissed.Name, worse: 1, ending: true,
			base: []float64{0}, next: []float64{1}}}
	default:
		c.note("The recommended settings are compared: %s in the base, and %s in the new result.", cellName(*base),
			cellName(*next))
		c.sample(*base, *next)
	}
	return nil
}
