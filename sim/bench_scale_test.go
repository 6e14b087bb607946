//go:build linux

package sim_test

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

// BenchmarkScale goes from small to large, since the process's peak memory only rises.
func BenchmarkScale(b *testing.B) {
	var cpuAt100 float64
	tight := func(engine, nodes string, also func(b *testing.B, cpu float64)) {
		b.Run(engine+"/tight-"+nodes, func(b *testing.B) {
			run, cpu := benchmarkRun(b, engine, "tight-"+nodes, result.Settled)
			require.Equal(b, run.Summary.StartingNodes, run.Summary.NodesReplaced)
			var usage syscall.Rusage
			require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
			b.ReportMetric(float64(usage.Maxrss)/1024, "peak-MiB")
			also(b, cpu)
		})
	}
	compare := func(b *testing.B, cpu float64) {
		if cpuAt100 > 0 { // unless -bench left it out
			b.ReportMetric(cpu/cpuAt100, "x-fast-100")
		}
	}
	tight("fast", "100", func(_ *testing.B, cpu float64) { cpuAt100 = cpu })
	tight("fast", "1000", compare)
	tight("fast", "5000", compare)
	tight("karpenter", "100", compare)
}

func BenchmarkMixed100Sweep(b *testing.B) {
	scenario, err := scenarios.Load("testdata/bench/mixed-100.yaml")
	require.NoError(b, err)
	benchmarkCPU(b, func() {
		sweep, err := sim.Sweep(b.Context(), scenario, sim.SweepOptions{})
		require.NoError(b, err)
		require.Equal(b, 300, len(sweep.Cells)*sweep.Seeds)
		for _, cell := range sweep.Cells {
			require.Equal(b, cell.Settings["budget"] == "0", cell.Stats["rolloutSeconds"].Unfinished > 0, cell.Settings)
		}
	})
}

func BenchmarkNothingToDo(b *testing.B) {
	for _, name := range []string{"tight-100", "mixed-100"} {
		b.Run(name+"/stuck", func(b *testing.B) { benchmarkRun(b, "fast", name, result.Stuck, "karpenter.budget=0") })
		b.Run(name+"/30-idle-days", func(b *testing.B) {
			benchmarkRun(b, "fast", name, result.Duration, "events=[]", "timeout=null", "duration=30d")
		})
	}
}
