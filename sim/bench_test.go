//go:build unix

package sim_test

import (
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

// cpuSeconds is what the process has used. Unlike wall time, it holds up on a busy machine.
func cpuSeconds(b *testing.B) float64 {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}

// benchmarkCPU runs op as the benchmark's loop, and reports its CPU seconds.
func benchmarkCPU(b *testing.B, op func()) float64 {
	before := cpuSeconds(b)
	for b.Loop() {
		op()
	}
	each := (cpuSeconds(b) - before) / float64(b.N)
	b.ReportMetric(each, "cpu-s/op")
	return each
}

// benchmarkRun times a scenario of testdata/bench, which must end as wanted.
func benchmarkRun(b *testing.B, engine, name string, want result.Outcome, settings ...string) (run *result.Run, cpu float64) {
	scenario, err := scenarios.Load("testdata/bench/" + name + ".yaml")
	require.NoError(b, err)
	scenario, err = scenario.With(settings...)
	require.NoError(b, err)
	cpu = benchmarkCPU(b, func() {
		run, err = sim.Run(b.Context(), scenario, sim.Options{Engine: engine, NoFixes: true})
		require.NoError(b, err)
	})
	require.Equal(b, want, run.Outcome)
	return run, cpu
}

func BenchmarkTight20(b *testing.B) {
	for _, engine := range sim.Engines() {
		b.Run(engine, func(b *testing.B) {
			run, _ := benchmarkRun(b, engine, "tight-20", result.Settled)
			require.Equal(b, 20, run.Summary.NodesReplaced)
		})
	}
}

func BenchmarkIdleDayAt20Nodes(b *testing.B) {
	idle := func(b *testing.B, engine string, settings ...string) {
		run, _ := benchmarkRun(b, engine, "tight-20", result.Duration, append(settings, "events=[]", "duration=1d")...)
		s := run.Summary
		require.Equal(b, []int{20, 20, 0}, []int{s.StartingNodes, s.FinalNodes, s.NodesLaunched}, "the day should be idle")
	}
	for _, engine := range sim.Engines() {
		b.Run(engine+"/no-consolidation", func(b *testing.B) { idle(b, engine) })
		// Every node is a candidate in every search, and none is worth moving: each is full,
		// and of the cheapest type that holds its pods.
		b.Run(engine+"/consolidation-on-ec2", func(b *testing.B) {
			idle(b, engine, "cloud.instanceTypes=null", "nodes[0].instanceType=t4g.2xlarge", "nodes[0].pods={deployment/web: 10}",
				WebPod+"spec.containers[0].resources.requests={cpu: 780m, memory: 2800Mi}", Pool+"disruption.consolidateAfter=0s")
		})
	}
}

// BenchmarkFiftyRuns reports what 50 runs leave behind, after one that fills the process's caches.
func BenchmarkFiftyRuns(b *testing.B) {
	for _, engine := range sim.Engines() {
		b.Run(engine, func(b *testing.B) {
			scenario := ThreeNodes().Sized(6, 2).Scenario(b)
			RunSeeds(b, scenario, engine, 1)
			goroutines, heap := leftBehind()
			benchmarkCPU(b, func() { RunSeeds(b, scenario, engine, 50) })
			goroutinesAfter, heapAfter := leftBehind()
			b.ReportMetric(float64(goroutinesAfter-goroutines), "more-goroutines")
			b.ReportMetric((heapAfter-heap)/1e6, "more-heap-MB")
		})
	}
}

func leftBehind() (goroutines int, heapBytes float64) {
	goroutines = GoroutinesWhenIdle()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return goroutines, float64(stats.HeapAlloc)
}

func BenchmarkJavaSlowStartSweepOnKarpenter(b *testing.B) {
	scenario, err := scenarios.Load("java-slow-start")
	require.NoError(b, err)
	benchmarkCPU(b, func() {
		sweep, err := sim.Sweep(b.Context(), scenario, sim.SweepOptions{Engine: "karpenter"})
		require.NoError(b, err)
		for _, cell := range sweep.Cells {
			require.Zero(b, cell.Stats["rolloutSeconds"].Unfinished)
		}
		b.ReportMetric(float64(len(sweep.Cells)*sweep.Seeds), "runs")
	})
}

func BenchmarkWeekAt200Nodes(b *testing.B) {
	run, _ := benchmarkRun(b, "fast", "week-200", result.Duration)
	require.NotNil(b, run.Summary.RolloutSeconds)
	b.ReportMetric(run.Summary.NodeHours/(7*24), "mean-nodes")
	b.ReportMetric(float64(run.Summary.NodesLaunched), "launches")
}
