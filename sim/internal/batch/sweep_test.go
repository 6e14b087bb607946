package batch_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

func twoJitteredNodes() Story { return ThreeNodes().Sized(2, 2).Jittered() }

func TestSweepCellsAreThePlainRunsInOrder(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		base := twoJitteredNodes().Set("seed=4")
		var progress []int
		sweep, err := sim.Sweep(t.Context(),
			base.Set(`sweep={budget: [2, 1], interval: [5m], vary: {"deployment/web:spec.replicas": [4, 6]}, seeds: 2}`).Scenario(t),
			sim.SweepOptions{Engine: engine, Verify: new(false), OnProgress: func(p result.Progress) { progress = append(progress, p.Total-p.Done) }})
		require.NoError(t, err)
		assert.Equal(t, []int{8, 7, 6, 5, 4, 3, 2, 1, 0}, slices.Compact(progress))
		assert.False(t, sweep.Interrupted)
		require.Len(t, sweep.Cells, 4)
		for i, want := range [][2]string{{"2", "4"}, {"2", "6"}, {"1", "4"}, {"1", "6"}} {
			cell := sweep.Cells[i]
			assert.Equal(t, map[string]string{"budget": want[0], "interval": "5m", "deployment/web:spec.replicas": want[1]}, cell.Settings)
			assert.Contains(t, cell.Budgets["default"], result.Budget{Nodes: want[0], Reasons: []string{"Drifted"}})
			require.Len(t, cell.Runs, 2)
			assert.Equal(t, int64(4), cell.Runs[0].Seed)
			// Cells share starting clusters, which must not show.
			alone := base.Set("seed=5", "karpenter.budget="+want[0], "karpenter.driftInterval=5m", "deployment/web:spec.replicas="+want[1]).Run(t, engine)
			for j, f := range alone.Findings { // a sweep neither locates findings nor searches for fixes
				f.Source, f.Fixes, f.Tried, f.Untried = "", []result.Fix{}, 0, f.Tried+f.Untried
				alone.Findings[j] = f
			}
			assert.Equal(t, *alone.Run, cell.Runs[1])
		}
	})
}

// Otherwise the difference between two cells would be partly noise.
func TestSeedGivesTheSameLatenciesWhateverThePacing(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		boots := func(settings ...string) (seconds []float64) {
			run := Roomy(3).Jittered().Set(settings...).Run(t, engine)
			for _, claim := range run.Log.Of("nodeclaim-created") {
				seconds = append(seconds, run.Log.About(claim.Name).Of("node-ready").First(t).Seconds-claim.Seconds)
			}
			require.Len(t, seconds, 3)
			return seconds
		}
		plain := boots()
		assert.InDeltaSlice(t, plain, boots("karpenter.budget=3"), 0.002)
		assert.InDeltaSlice(t, plain, boots("karpenter.driftInterval=15m"), 0.002)
		assert.NotEqual(t, plain[0], plain[1])
		assert.NotEqual(t, plain, boots("seed=2"))
	})
}

func TestCancelledSweepKeepsFinishedRuns(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		sweep, err := sim.Sweep(ctx, twoJitteredNodes().Scenario(t), sim.SweepOptions{
			Engine: engine, Budgets: []string{"1", "2"}, Seeds: 3, Workers: 1,
			OnProgress: func(p result.Progress) {
				if p.Done == 3 {
					cancel()
				}
			},
		})
		require.NoError(t, err)
		assert.True(t, sweep.Interrupted)
		for i, want := range []int{2, 1} { // it goes seed by seed, so that every cell has something
			assert.Len(t, sweep.Cells[i].Runs, want)
			assert.Equal(t, want, sweep.Cells[i].Stats["rolloutSeconds"].N)
		}
	})
}

func TestStatsAreNearestRankWithUnfinishedRunsLast(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		repeat := func(s Story) result.Cell {
			sweep, err := sim.Repeat(t.Context(), s.Scenario(t), sim.SweepOptions{Engine: engine, Seeds: 6})
			require.NoError(t, err)
			require.Len(t, sweep.Cells, 1)
			return sweep.Cells[0]
		}
		base := ThreeNodes().Sized(1, 2).Jittered()
		var times []float64
		all := repeat(base)
		for _, run := range all.Runs {
			times = append(times, *run.Summary.RolloutSeconds)
		}
		slices.Sort(times)
		require.Len(t, slices.Compact(slices.Clone(times)), 6)
		assert.Equal(t, result.Stats{N: 6, Min: &times[0], P5: &times[0], P50: &times[2], P95: &times[5], Max: &times[5]}, all.Stats["rolloutSeconds"])

		cutAfter := func(i int) result.Stats {
			return repeat(base.Set(fmt.Sprintf("timeout=%.3fs", (times[i]+times[i+1])/2))).Stats["rolloutSeconds"]
		}
		assert.Equal(t, result.Stats{N: 6, Unfinished: 3, Min: &times[0], P5: &times[0], P50: &times[2]}, cutAfter(2))
		assert.Equal(t, result.Stats{N: 6, Unfinished: 4, Min: &times[0], P5: &times[0]}, cutAfter(1))
	})
}

func TestExpectations(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		verdicts := func(s Story, expect string) (passed []bool) {
			for _, check := range s.Set("expect="+expect).Run(t, engine).Checks {
				passed = append(passed, check.Passed)
			}
			return passed
		}
		assert.Equal(t, []bool{true, true, false, true, false, true, false}, verdicts(ThreeNodes(), `[
			{measure: evictions, min: 6, max: 6}, {measure: evictions, max: 5},
			{measure: minReady, workload: default/web, min: 4}, {measure: minReady, workload: default/web, min: 5},
			{measure: rolloutSeconds, stat: p95, max: 1h}, {measure: rolloutSeconds, stat: p50, max: 1m}]`))
		assert.Equal(t, []bool{false, false, false, false}, verdicts(ThreeNodes().Set("timeout=1m"), `[
			{measure: rolloutSeconds, max: 1h}, {measure: rolloutSeconds, min: 1s}, {measure: settledSeconds, stat: p5, min: 0},
			{measure: maxStartsPerInterval, max: 9}]`), "null fails every bound")
	})
}

func TestSweepRefusesBadAxes(t *testing.T) {
	for want, opts := range map[string]sim.SweepOptions{
		"repeated":  {Budgets: []string{"1", "1"}},
		"many":      {Budgets: []string{"many"}},
		"7m10s":     {Intervals: []string{"7m10s"}},
		"the limit": {Seeds: 100_000},
	} {
		_, err := sim.Sweep(t.Context(), ThreeNodes().Scenario(t), opts)
		assert.ErrorContains(t, err, want)
	}
}
