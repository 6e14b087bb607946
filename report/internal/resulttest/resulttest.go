// Package resulttest makes results for the tests of report and its packages.
package resulttest

import (
	"fmt"
	"math"
	"slices"

	"github.com/driftsim/driftsim/sim/result"
)

func FinishedRun(seconds float64) result.Run {
	return result.Run{
		APIVersion: result.APIVersion, Engine: "karpenter", Scenario: "shop", Seed: 1, Outcome: result.Settled,
		Summary: result.Summary{
			RolloutSeconds: new(seconds), SettledSeconds: new(seconds + 20), Triggered: true,
			SimulatedSeconds: seconds + 140,
			StartingNodes:    12, NodesReplaced: 12, NodesLaunched: 12, PeakNodes: 14, FinalNodes: 12,
			MaxConcurrentDisruptions: 1, Evictions: 48, PendingPodSeconds: 75, CostUSD: 2.5, ExtraCostUSD: 0.25,
			Capacity: result.Capacity{NodeHours: 12.5, PeakVCPUs: 56, CPUUtilization: 0.8, MemoryUtilization: 0.55,
				PendingP95Seconds: 20, PendingMaxSeconds: 25},
		},
		Workloads: map[string]result.Workload{"default/web": {
			Replicas: 48, MinReady: 46, MinWarm: 42, MinWarmShare: 0.875, BelowTargetSeconds: 50, Evictions: 48,
			EvictionsPerReplica: 1,
		}},
		Budgets: map[string][]result.Budget{"default": {{Nodes: "1"}}},
	}
}

// UnfinishedRun is held by a PDB until it ends with the outcome.
func UnfinishedRun(outcome result.Outcome) result.Run {
	run := FinishedRun(460)
	run.Outcome = outcome
	run.Summary.RolloutSeconds, run.Summary.SettledSeconds = nil, nil
	run.Summary.NodesReplaced, run.Summary.NodesOutdated = 3, 2
	run.Blockers = []result.Blocker{{Cause: "pdb", Object: "pdb/default/locked"}}
	run.Remedies = []string{"Loosen PDB default/locked."}
	return run
}

func UntriggeredRun() result.Run {
	run := UnfinishedRun(result.Settled)
	run.Summary.Triggered, run.Blockers, run.Remedies = false, nil, nil
	return run
}

func RunsAround(seconds float64) []result.Run {
	return []result.Run{FinishedRun(seconds), FinishedRun(seconds * 0.9), FinishedRun(seconds * 1.2)}
}

func Axis(name string, values ...string) result.Axis { return result.Axis{Name: name, Values: values} }

// SweepOf builds a three-seed sweep whose nth cell holds runs(n).
func SweepOf(runs func(n int) []result.Run, axes ...result.Axis) *result.Sweep {
	sweep := &result.Sweep{APIVersion: result.APIVersion, Engine: "karpenter", Scenario: "shop", Axes: axes, Seeds: 3}
	size := 1
	for _, a := range axes {
		size *= len(a.Values)
	}
	for n := range size {
		c := result.Cell{Settings: map[string]string{}, Runs: runs(n), Budgets: FinishedRun(0).Budgets}
		rest := n
		for _, a := range slices.Backward(axes) {
			c.Settings[a.Name] = a.Values[rest%len(a.Values)]
			rest /= len(a.Values)
		}
		c.IntervalSeconds = map[string]float64{"5m": 300, "15m": 900, "1h": 3600}[c.Settings["interval"]]
		if c.Settings["interval"] == "5m" {
			c.Budgets["default"] = append(c.Budgets["default"], FiveMinuteWindow)
		}
		for i := range c.Runs {
			c.Runs[i].Seed = int64(i + 1)
		}
		c.Stats = map[string]result.Stats{
			"rolloutSeconds": statsOf(c.Runs, func(s result.Summary) *float64 { return s.RolloutSeconds }),
			"peakNodes":      statsOf(c.Runs, func(s result.Summary) *float64 { return new(float64(s.PeakNodes)) }),
			"extraCostUSD":   statsOf(c.Runs, func(s result.Summary) *float64 { return &s.ExtraCostUSD }),
		}
		sweep.Interrupted = sweep.Interrupted || len(c.Runs) < sweep.Seeds
		sweep.Cells = append(sweep.Cells, c)
	}
	return sweep
}

var FiveMinuteWindow = result.Budget{Nodes: "0", Reasons: []string{"Drifted"}, Schedule: "1-59/5 * * * *", Duration: "4m"}

func statsOf(runs []result.Run, measure func(result.Summary) *float64) result.Stats {
	var values []float64
	for _, run := range runs {
		if v := measure(run.Summary); v != nil {
			values = append(values, *v)
		}
	}
	slices.Sort(values)
	quantile := func(q float64) *float64 {
		if rank := max(1, int(math.Ceil(q*float64(len(runs))))); rank <= len(values) {
			return &values[rank-1]
		}
		return nil
	}
	return result.Stats{
		N: len(runs), Unfinished: len(runs) - len(values),
		Min: quantile(0), P5: quantile(0.05), P50: quantile(0.5), P95: quantile(0.95), Max: quantile(1),
	}
}

// TroubledSweep has a cell for each way of lacking a rollout time.
func TroubledSweep() *result.Sweep {
	stuck, late := UnfinishedRun(result.Stuck), UnfinishedRun(result.Timeout)
	cells := [][]result.Run{
		{stuck, stuck, stuck}, {late, late, FinishedRun(3000)},
		RunsAround(1200), {FinishedRun(3600), FinishedRun(3700), stuck},
		{UntriggeredRun(), UntriggeredRun(), UntriggeredRun()}, RunsAround(1500),
		{FinishedRun(600)}, nil,
	}
	return SweepOf(func(n int) []result.Run { return cells[n] }, Axis("budget", "0", "1", "25%", "6"),
		Axis("interval", "0s", "5m"))
}

func PacedRun() result.Run {
	run := FinishedRun(3250)
	run.Pace = &result.Pace{GapSeconds: 300, ReplacementSeconds: 48, DrainSeconds: 235}
	run.Summary.MaxStartsPerInterval = new(1)
	run.Budgets["default"] = append(run.Budgets["default"], FiveMinuteWindow)
	run.Workloads["default/single"] = result.Workload{Replicas: 1, MinAvailable: new(0.9), BelowTargetSeconds: 215,
		OutageSeconds: 95, Evictions: 2, EvictionsPerReplica: 2, Restarts: 3}
	run.Concurrency = map[string]result.Concurrency{"default": {
		Peak: 1, PeakAllowed: 1, Mean: 0.6, MeanAllowed: 1, FullSeconds: 400,
		Gap: &result.Blocker{Cause: "pdb", Object: "pdb/default/web"},
	}}
	run.Waits = []result.Wait{
		{Cause: "pdb", Object: "pdb/default/web", Seconds: 2400},
		{Cause: "replacement", Object: "nodepool/default", Seconds: 576},
		{Cause: "interval", Object: "nodepool/default", Seconds: 264},
		{Cause: "startupTaint", Object: "taint/cni.example/not-ready", Seconds: 10},
	}
	run.Checks = []result.Check{
		{Measure: "rolloutSeconds", Stat: "p95", Max: new(3249.9), Value: new(3250.0)},
		{Measure: "minReady", Workload: "default/web", Stat: "min", Min: new(40.0), Value: new(46.0), Passed: true},
		{Measure: "settledSeconds", Stat: "max", Max: new(30.0)},
	}
	run.Assumptions = []string{"Pods start in 10s."}
	return run
}

func AlwaysFinishes(int) []result.Run { return RunsAround(600) }

// PlanSweep has no rollout. Its nth cell costs $100 less than the one before, give or take $1.
func PlanSweep(axes ...result.Axis) *result.Sweep {
	sweep := SweepOf(func(n int) (runs []result.Run) {
		for _, off := range []float64{1, 0, -1} {
			run := UntriggeredRun()
			run.Summary.CostUSD, run.Summary.SimulatedSeconds = 1000-100*float64(n)+off, 86400
			runs = append(runs, run)
		}
		return runs
	}, axes...)
	for _, c := range sweep.Cells {
		c.Stats["costUSD"] = statsOf(c.Runs, func(s result.Summary) *float64 { return &s.CostUSD })
	}
	return sweep
}

// TradingSweep has a quick and rough cell, a slow and gentle one, and one that is slow and rough.
func TradingSweep() *result.Sweep {
	return SweepOf(func(n int) []result.Run {
		runs := RunsAround([]float64{600, 1200, 1800}[n])
		for _, run := range runs {
			run.Workloads["default/web"] = result.Workload{MinWarmShare: []float64{0.5, 0.8999, 0.6}[n]}
		}
		return runs
	}, Axis("budget", "3", "1", "2"))
}

func Thrice(run result.Run) []result.Run { return []result.Run{run, run, run} }

// VerificationOf has no differing decision, so its verdict follows from the medians.
func VerificationOf(real, fast []result.Run) *result.Verification {
	cellWith := func(runs []result.Run) result.Cell {
		c := SweepOf(func(int) []result.Run { return runs }).Cells[0]
		for name, value := range map[string]float64{"nodesReplaced": 12, "nodesLaunched": 13, "evictions": 48,
			"costUSD": 2.5, "minReady:default/web": 46} {
			c.Stats[name] = statsOf(runs, func(result.Summary) *float64 { return &value })
		}
		return c
	}
	v := &result.Verification{
		Scenario: "shop", Karpenter: cellWith(real), Fast: cellWith(fast),
		Questions: []result.Question{{Topic: "drift", Asked: 60, Acted: 36}, {Topic: "provisioning", Asked: 40, Acted: 12}},
	}
	r, f := v.Karpenter.Stats["rolloutSeconds"].P50, v.Fast.Stats["rolloutSeconds"].P50
	v.Agree = r == nil && f == nil
	if r != nil && f != nil {
		v.RolloutDifference = new(*f / *r - 1)
		v.Agree = max(*v.RolloutDifference, -*v.RolloutDifference) <= result.Tolerance
	}
	return v
}

func launchOf(types []string) string {
	return fmt.Sprintf("remove default-3; launch in default [a b] [on-demand] one of %v", types)
}

func Differing() *result.Verification {
	var types []string
	for i := range 600 {
		types = append(types, fmt.Sprintf("m%03d.large", i))
	}
	v := VerificationOf([]result.Run{FinishedRun(600), FinishedRun(660), UnfinishedRun(result.Stuck)}, RunsAround(720))
	v.Differences, v.FirstDifference = 2, &result.Difference{
		Seed: 2, Seconds: 243.5, Question: "drift of default-3",
		Karpenter: launchOf(types),
		Fast:      launchOf(slices.Concat(types[:300], types[301:500], []string{"m500.metal"}, types[501:])),
	}
	return v
}

// ConfirmedSweep has a verification of its last cell.
func ConfirmedSweep(v *result.Verification) *result.Sweep {
	sweep := SweepOf(AlwaysFinishes, Axis("budget", "4", "1"), Axis("interval", "0s", "5m"))
	sweep.Engine, sweep.Verification = "fast", v
	if v != nil {
		v.Karpenter.Settings, v.Fast.Settings = sweep.Cells[3].Settings, sweep.Cells[3].Settings
	}
	return sweep
}
