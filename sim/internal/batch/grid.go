package batch

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/samber/lo"
	"github.com/samber/lo/parallel"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/result"
)

// The two axes that go by a name. Any other goes by the path of its setting.
const (
	BudgetAxis   = "budget"
	IntervalAxis = "interval"
)

// The limits are on the whole sweep, sharded or not, since a merge holds every run in memory.
const (
	maxCells = 10_000
	MaxRuns  = 100_000
)

// Edit is a change to a scenario: one value of an axis.
type Edit struct {
	Set          []string // as Scenario.With takes it
	Text         string   // as the axis shows it
	ChangesStart bool     // it may bear on the starting cluster
}

// SweepEdit is what a value of a sweep's axis does.
func SweepEdit(axis, value string) Edit {
	path, pacing := map[string]string{BudgetAxis: "karpenter.budget", IntervalAxis: "karpenter.driftInterval"}[axis]
	return Edit{Set: []string{cmp.Or(path, axis) + "=" + value}, Text: value, ChangesStart: !pacing}
}

func sweepEditOf(axis, value string) (Edit, error) { return SweepEdit(axis, value), nil }

// Cell is one point of a grid.
type Cell struct {
	Values   map[string]string // by axis
	Set      []string          // the same, as Scenario.With takes them
	Scenario *spec.Scenario
	// StartsAs is the scenario whose starting cluster this cell uses. Cells with the same one share that cluster.
	StartsAs *spec.Scenario
}

// Cross makes a cell of every combination of the axes' values, the last axis varying fastest. Cells share a
// starting cluster if they agree in the edits that change it. Those with no such edit start as base does.
func Cross(
	scenario *scenarios.Scenario, axes []result.Axis, editOf func(axis, value string) (Edit, error), base *spec.Scenario,
) ([]*Cell, error) {
	combinations := [][]Edit{nil}
	for _, axis := range axes {
		if slices.Contains(axis.Values, "") || len(lo.FindDuplicates(axis.Values)) > 0 {
			return nil, fmt.Errorf("the sweep's %s values %q have an empty or repeated one; list each once",
				axis.Name, strings.Join(axis.Values, ","))
		}
		edits, err := lo.MapErr(axis.Values, func(value string, _ int) (Edit, error) { return editOf(axis.Name, value) })
		if err != nil {
			return nil, err
		}
		combinations = lo.CrossJoinBy2(combinations, edits, func(earlier []Edit, e Edit) []Edit {
			return append(slices.Clone(earlier), e)
		})
	}
	cells := make([]*Cell, len(combinations))
	startEdits := make([]string, len(combinations))
	for n, edits := range combinations {
		c := &Cell{Values: map[string]string{}}
		for i, e := range edits {
			c.Values[axes[i].Name], c.Set = e.Text, append(c.Set, e.Set...)
			if e.ChangesStart {
				startEdits[n] += fmt.Sprintf("%q", e.Set)
			}
		}
		cells[n] = c
	}
	if err := resolve(scenario, cells); err != nil {
		return nil, err
	}
	starts := map[string]*spec.Scenario{"": base}
	for n, c := range cells {
		c.StartsAs = cmp.Or(starts[startEdits[n]], c.Scenario)
		starts[startEdits[n]] = c.StartsAs
	}
	return cells, nil
}

// resolve gives each cell its Scenario, on every core. Of several errors it returns the earliest cell's.
func resolve(scenario *scenarios.Scenario, cells []*Cell) error {
	for chunk := range slices.Chunk(cells, runtime.GOMAXPROCS(0)) {
		errs := parallel.Map(chunk, func(c *Cell, _ int) error {
			if len(c.Set) == 0 {
				c.Scenario = scenario.Spec()
				return nil
			}
			edited, err := scenario.With(c.Set...)
			if err == nil {
				c.Scenario = edited.Spec()
			}
			return err
		})
		if err := cmp.Or(errs...); err != nil {
			return err
		}
	}
	return nil
}

// CheckGrid reports why a sweep over the axes could not be laid out.
func CheckGrid(scenario *scenarios.Scenario, axes []result.Axis) error {
	if _, err := gridSize(axes); err != nil || len(axes) == 0 {
		return err
	}
	_, err := Cross(scenario, axes, sweepEditOf, nil)
	return err
}

// gridSize counts the cells without building them, so that too many are refused at once.
func gridSize(axes []result.Axis) (int, error) {
	cells := 1
	for _, axis := range axes {
		cells *= len(axis.Values)
		if cells > maxCells {
			return 0, fmt.Errorf("the sweep has more than the limit of %d cells; give its axes fewer values", maxCells)
		}
	}
	return cells, nil
}

func checkRuns(cells, seeds int) error {
	if seeds < 1 || seeds > MaxRuns/cells {
		return fmt.Errorf("%d cells of %d seeds each are outside the limit of 1 to %d runs; "+
			"use 1 to %d seeds, or fewer values", cells, seeds, MaxRuns, MaxRuns/cells)
	}
	return nil
}
