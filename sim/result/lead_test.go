package result

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestASweepLeadsWithTheFastestThatIsSoundOrElsePasses(t *testing.T) {
	cell := func(seconds, outage float64, passed bool) Cell {
		run := Run{
			Summary:   Summary{Triggered: true, RolloutSeconds: &seconds},
			Workloads: map[string]Workload{"default/web": {Replicas: 2, MinWarmShare: 0.5, OutageSeconds: outage}},
		}
		return Cell{Runs: []Run{run}, Stats: map[string]Stats{"rolloutSeconds": {P50: &seconds}}, Checks: []Check{{Passed: passed}}}
	}
	sweep := Sweep{Cells: []Cell{cell(20, 0, false), cell(10, 0, false), cell(30, 5, true), cell(40, 0, true)}}
	for among, want := range []int{-1, 0, 1, 2, 3} {
		assert.Equal(t, want, sweep.Lead(func(cell int) bool { return cell < among }), "of the first %d", among)
	}
}
