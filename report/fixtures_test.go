package report

import (
	"math"
	"slices"

	"github.com/driftsim/driftsim/sim/result"
)

func finishedRun(seconds float64) result.Run {
	return result.Run{
		APIVersion: result.APIVersion, Engine: "karpenter", Scenario: "shop", Seed: 1, Outcome: result.Settled,
		Summary: result.Summary{
			RolloutSeconds: new(seconds), SettledSeconds: new(seconds + 20), Triggered: true, SimulatedSeconds: seconds + 140,
			StartingNodes: 12, NodesReplaced: 12, NodesLaunched: 12, PeakNodes: 14, FinalNodes: 12,
			MaxConcurrentDisruptions: 1, Evictions: 48, PendingPodSeconds: 75, CostUSD: 2.5, ExtraCostUSD: 0.25,
			Capacity: result.Capacity{NodeHours: 12.5, PeakVCPUs: 56, CPUUtilization: 0.8, MemoryUtilization: 0.55, PendingP95Seconds: 20, PendingMaxSeconds: 25},
		},
		Workloads: map[string]result.Workload{"default/web": {Replicas: 48, MinReady: 46, MinWarm: 42, MinWarmShare: 0.875, BelowTargetSeconds: 50, Evictions: 48, EvictionsPerReplica: 1}},
		Budgets:   map[string][]result.Budget{"default": {{Nodes: "1"}}},
	}
}

// unfinishedRun is held by a PDB until it ends with the outcome.
func unfinishedRun(outcome result.Outcome) result.Run {
	run := finishedRun(460)
	run.Outcome = outcome
	run.Summary.RolloutSeconds, run.Summary.SettledSeconds = nil, nil
	run.Summary.NodesReplaced, run.Summary.NodesOutdated = 3, 2
	run.Blockers = []result.Blocker{{Cause: "pdb", Object: "pdb/default/locked"}}
	run.Remedies = []string{"Loosen PDB default/locked."}
	return run
}

func untriggeredRun() result.Run {
	run := unfinishedRun(result.Settled)
	run.Summary.Triggered, run.Blockers, run.Remedies = false, nil, nil
	return run
}

func runsAround(seconds float64) []result.Run {
	return []result.Run{finishedRun(seconds), finishedRun(seconds * 0.9), finishedRun(seconds * 1.2)}
}

func axis(name string, values ...string) result.Axis { return result.Axis{Name: name, Values: values} }

// sweepOf builds a three-seed sweep whose nth cell holds runs(n).
func sweepOf(runs func(n int) []result.Run, axes ...result.Axis) *result.Sweep {
	sweep := &result.Sweep{APIVersion: result.APIVersion, Engine: "karpenter", Scenario: "shop", Axes: axes, Seeds: 3}
	size := 1
	for _, a := range axes {
		size *= len(a.Values)
	}
	for n := range size {
		c := result.Cell{Settings: map[string]string{}, Runs: runs(n), Budgets: finishedRun(0).Budgets}
		rest := n
		for _, a := range slices.Backward(axes) {
			c.Settings[a.Name] = a.Values[rest%len(a.Values)]
			rest /= len(a.Values)
		}
		c.IntervalSeconds = map[string]float64{"5m": 300, "15m": 900, "1h": 3600}[c.Settings[intervalAxis]]
		if c.Settings[intervalAxis] == "5m" {
			c.Budgets["default"] = append(c.Budgets["default"], fiveMinuteWindow)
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

var fiveMinuteWindow = result.Budget{Nodes: "0", Reasons: []string{"Drifted"}, Schedule: "1-59/5 * * * *", Duration: "4m"}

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

// troubledSweep has a cell for each way of lacking a rollout time.
func troubledSweep() *result.Sweep {
	stuck, late := unfinishedRun(result.Stuck), unfinishedRun(result.Timeout)
	cells := [][]result.Run{
		{stuck, stuck, stuck}, {late, late, finishedRun(3000)},
		runsAround(1200), {finishedRun(3600), finishedRun(3700), stuck},
		{untriggeredRun(), untriggeredRun(), untriggeredRun()}, runsAround(1500),
		{finishedRun(600)}, nil,
	}
	return sweepOf(func(n int) []result.Run { return cells[n] }, axis(budgetAxis, "0", "1", "25%", "6"), axis(intervalAxis, "0s", "5m"))
}
