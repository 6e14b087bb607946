package batch

import (
	"math"
	"slices"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/sim/internal/measure"
	"github.com/driftsim/driftsim/sim/result"
)

// Result sums up the runs that a cell has had.
func (c *Cell) Result(runs []result.Run) result.Cell {
	done := result.Cell{
		Settings: c.Values, Set: c.Set, IntervalSeconds: c.Scenario.Karpenter.DriftInterval.Seconds(),
		Budgets: measure.Budgets(c.Scenario), WhatIf: c.Scenario.Karpenter.WhatIfs(), Runs: runs, Stats: summarise(runs),
	}
	if len(runs) > 0 {
		done.Checks = check(c.Scenario.Expect, done.Stats)
	}
	return done
}

// Warnings lists the warnings of some runs, each once.
func Warnings(runs []result.Run) []string {
	return lo.Uniq(lo.FlatMap(runs, func(run result.Run, _ int) []string { return run.Warnings }))
}

func summarise(runs []result.Run) map[string]result.Stats {
	samples := map[string][]float64{}
	for i := range runs {
		for name, value := range runs[i].Measures() {
			samples[name] = append(samples[name], value)
		}
	}
	stats := make(map[string]result.Stats, len(samples))
	for name, values := range samples {
		slices.Sort(values)
		// The nearest rank, in integers so that 5% of 60 is exactly the third.
		percentile := func(p int) *float64 {
			if value := values[max(1, (p*len(values)+99)/100)-1]; !math.IsInf(value, 1) {
				return &value
			}
			return nil
		}
		finished, _ := slices.BinarySearch(values, math.Inf(1))
		stats[name] = result.Stats{
			N: len(values), Unfinished: len(values) - finished,
			Min: percentile(0), P5: percentile(5), P50: percentile(50), P95: percentile(95), Max: percentile(100),
		}
	}
	return stats
}

// check judges expectations. One without a stat must hold on every seed, and a null or missing value fails.
func check(expectations []spec.Expectation, stats map[string]result.Stats) (checks []result.Check) {
	for _, e := range expectations {
		name := e.Measure
		if e.Workload != "" {
			name += ":" + e.Workload
		}
		s := stats[name]
		judge := func(stat string, low, high *float64) {
			value := map[string]*float64{"min": s.Min, "p5": s.P5, "p50": s.P50, "p95": s.P95, "max": s.Max}[stat]
			if e.Stat == "" && s.Unfinished > 0 {
				value = nil
			}
			checks = append(checks, result.Check{
				Measure: e.Measure, Workload: e.Workload, Stat: stat, Min: low, Max: high, Value: value,
				Passed: value != nil && (low == nil || *value >= *low) && (high == nil || *value <= *high),
			})
		}
		if e.Stat != "" {
			judge(e.Stat, e.Min, e.Max)
			continue
		}
		if e.Min != nil {
			judge("min", e.Min, nil)
		}
		if e.Max != nil {
			judge("max", nil, e.Max)
		}
	}
	return checks
}
