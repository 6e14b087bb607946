package sim_test

import (
	"cmp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

// A chart must not tell another story than the figures beside it.
func TestReplayRepeatsARunAndItsTimelineAgreesWithItsMeasures(t *testing.T) {
	scenario, err := scenarios.Load("java-slow-start")
	require.NoError(t, err)
	sweep, err := sim.Sweep(t.Context(), scenario, sim.SweepOptions{Budgets: []string{"1", "25%"}, Intervals: []string{"5m"}, Seeds: 2, Verify: new(false)})
	require.NoError(t, err)
	want := sweep.Cells[1].Runs[1]
	reruns := []result.Rerun{{Set: sweep.Cells[1].Set, Seed: want.Seed}, {Set: sweep.Cells[0].Set, Seed: 1}}
	runs, err := sim.Replay(t.Context(), scenario, reruns, sim.ReplayOptions{})
	require.NoError(t, err)
	require.Equal(t, sweep.Cells[0].Runs[0].Summary, runs[1].Summary)
	run := runs[0]
	require.Equal(t, want.Summary, run.Summary)

	line, s := run.Timeline, run.Summary
	byValue := func(a, b result.Step) int { return cmp.Compare(a.Value, b.Value) }
	assert.EqualValues(t, s.PeakNodes, slices.MaxFunc(line.NodeCount, byValue).Value)
	assert.Equal(t, result.Step{Seconds: line.Outdated[1].Seconds + *s.RolloutSeconds}, line.Outdated[len(line.Outdated)-1])
	require.Len(t, line.Workloads, len(run.Workloads))
	for name, w := range run.Workloads {
		assert.EqualValues(t, w.MinReady, slices.MinFunc(line.Workloads[name].Ready, byValue).Value, name)
		assert.EqualValues(t, w.MinWarm, slices.MinFunc(line.Workloads[name].Warm, byValue).Value, name)
	}
	cost, until := 0.0, s.SimulatedSeconds
	for _, step := range slices.Backward(line.USDPerHour) {
		cost, until = cost+step.Value*(until-step.Seconds)/3600, step.Seconds
	}
	assert.InDelta(t, s.CostUSD, cost, 1e-4)

	require.Len(t, line.Nodes, s.StartingNodes+s.NodesLaunched)
	for _, n := range line.Nodes {
		var phases []result.Phase
		for i, span := range n.Spans {
			phases = append(phases, span.Phase)
			assert.True(t, i == 0 || span.From == n.Spans[i-1].To, n.Name)
		}
		if n.Starting {
			assert.Equal(t, []result.Phase{result.Outdated, result.Waiting, result.Draining, result.Terminating}, phases[len(phases)-4:], n.Name)
		} else {
			assert.Equal(t, []result.Phase{result.Launching, result.Current}, phases, n.Name)
			assert.Equal(t, s.SimulatedSeconds, n.Spans[1].To)
		}
	}
}
