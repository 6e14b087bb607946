package sim

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim/result"
)

const (
	budgetAxis   = "budget"
	intervalAxis = "interval"

	// The limits are on the whole sweep, sharded or not, since a merge holds every run in memory.
	maxCells = 10_000
	maxRuns  = 100_000
)

// pacingPaths are the settings behind the two named axes. Neither bears on the starting cluster.
var pacingPaths = map[string]string{budgetAxis: "karpenter.budget", intervalAxis: "karpenter.driftInterval"}

var defaultAxes = []result.Axis{
	{Name: budgetAxis, Values: []string{"1", "10%", "25%"}},
	{Name: intervalAxis, Values: []string{"0s", "5m", "15m"}},
}

// writtenAxes are those of the options or else of the scenario.
func writtenAxes(scenario *scenarios.Scenario, opts SweepOptions) []result.Axis {
	axes, written := []result.Axis{}, scenario.Spec().Sweep
	add := func(name string, values, override []string) {
		if override != nil {
			values = override
		}
		if len(values) > 0 {
			axis := result.Axis{Name: name}
			for _, value := range values {
				axis.Values = append(axis.Values, strings.TrimSpace(value))
			}
			axes = append(axes, axis)
		}
	}
	add(budgetAxis, written.Budgets, opts.Budgets)
	add(intervalAxis, written.Intervals, opts.Intervals)
	for _, axis := range written.Vary {
		add(axis.Path, axis.Values, nil)
	}
	return axes
}

// chartsAgainst gives a chart that names no axis one for each.
func chartsAgainst(axes []result.Axis, asked []result.Chart) (charts []result.Chart, err error) {
	names := []string{}
	for _, axis := range axes {
		names = append(names, axis.Name)
	}
	for _, chart := range asked {
		found := false
		for _, name := range names {
			if chart.Axis == "" || chart.Axis == name {
				charts, found = append(charts, result.Chart{Measure: chart.Measure, Axis: name}), true
			}
		}
		if !found {
			return nil, fmt.Errorf("sweep.chart: %s has no such axis to be drawn against; the sweep's are %q, and sweep.vary or --vary adds one",
				strings.TrimSuffix(chart.Measure+"@"+chart.Axis, "@"), names)
		}
	}
	return charts, nil
}

// cell is one point of a sweep's grid.
type cell struct {
	values   map[string]string // by axis
	settings []string          // the same, as Scenario.With takes them
	start    string            // cells that agree in this start from the same cluster
	scenario *spec.Scenario
}

// gridSize counts the cells without building them, so that too many are refused at once.
func gridSize(axes []result.Axis) (int, error) {
	cells := 1
	for _, axis := range axes {
		if cells *= len(axis.Values); cells > maxCells {
			return 0, fmt.Errorf("the sweep has more than the limit of %d cells; give its axes fewer values", maxCells)
		}
	}
	return cells, nil
}

func checkRuns(cells, seeds int) error {
	if seeds < 1 || seeds > maxRuns/cells {
		return fmt.Errorf("%d cells of %d seeds each are outside the limit of 1 to %d runs; use 1 to %d seeds, or fewer values", cells, seeds, maxRuns, maxRuns/cells)
	}
	return nil
}

// expand crosses the axes, the last varying fastest.
func expand(scenario *scenarios.Scenario, axes []result.Axis) ([]cell, error) {
	if _, err := gridSize(axes); err != nil {
		return nil, err
	}
	cells := []cell{{values: map[string]string{}}}
	for _, axis := range axes {
		for i, value := range axis.Values {
			if value == "" || slices.Contains(axis.Values[:i], value) {
				return nil, fmt.Errorf("the sweep's %s values %q have an empty or repeated one; list each once", axis.Name, strings.Join(axis.Values, ","))
			}
		}
		var crossed []cell
		for _, c := range cells {
			for _, value := range axis.Values {
				next := cell{values: maps.Clone(c.values), start: c.start}
				next.values[axis.Name] = value
				path, pacing := pacingPaths[axis.Name]
				if !pacing {
					path, next.start = axis.Name, c.start+"\n"+value
				}
				next.settings = append(slices.Clone(c.settings), path+"="+value)
				crossed = append(crossed, next)
			}
		}
		cells = crossed
	}
	for i := range cells {
		varied, err := scenario.With(cells[i].settings...)
		if err != nil {
			return nil, err
		}
		cells[i].scenario = varied.Spec()
	}
	return cells, nil
}
