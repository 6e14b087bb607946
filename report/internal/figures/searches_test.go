package figures

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/report/internal/chart"
	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/sim/result"
)

func TestATuningChartsEachPoolsOwnTrials(t *testing.T) {
	sweep := &result.Sweep{Recommendation: &result.Recommendation{}, Tuning: &result.Tuning{Searches: []result.PoolSearch{
		{NodePools: []string{"general"}, Nodes: 30, Tried: []result.PoolTrial{
			{Budget: "10%", Interval: "0s", Verdict: result.Meets, Chosen: true, MedianSeconds: new(800.0)},
		}},
		{NodePools: []string{"jvm"}, Nodes: 12, Tried: []result.PoolTrial{
			{Budget: "1", Interval: "8m", Verdict: result.Meets, Chosen: true, MedianSeconds: new(5400.0)},
			{Budget: "1", Interval: "1h", Verdict: result.Misses},
			{Budget: "10%", Interval: "0s", Verdict: result.Misses, MedianSeconds: new(1500.0)},
		}},
	}}}
	f := Lines(sweep, result.Chart{Measure: digest.RolloutTime, Axis: digest.IntervalAxis})
	var marks []string
	for _, s := range f.Series {
		for _, m := range s.Marks {
			marks = append(marks, fmt.Sprintf("%s %v hollow=%t chosen=%t",
				f.X.Ticks[int(math.Round(m.X))].Label, m.Y, s.Hollow, s.Symbol == chart.Diamond))
		}
	}
	assert.ElementsMatch(t, []string{
		"0s 800 hollow=false chosen=false", "0s 800 hollow=false chosen=true", "0s 1500 hollow=true chosen=false",
		"8m 5400 hollow=false chosen=false", "8m 5400 hollow=false chosen=true",
	}, marks)
	require.Len(t, f.Bands, 1)
	assert.Equal(t, "1h", f.X.Ticks[f.Bands[0].Marks[0].Category].Label)
}
