package explore

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/report/internal/html"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

func follow(t *testing.T, scenario *scenarios.Scenario) (*result.Run, html.Course) {
	t.Helper()
	run, err := sim.Run(t.Context(), scenario, sim.Options{Timeline: true, NoFixes: true})
	require.NoError(t, err)
	return run, Course("", run)
}

func example(t *testing.T, name string, settings ...string) *scenarios.Scenario {
	t.Helper()
	scenario, err := scenarios.Load(name)
	require.NoError(t, err)
	scenario, err = scenario.With(settings...)
	require.NoError(t, err)
	return scenario
}

func chartNamed(charts []html.Chart, title string) html.Chart {
	return lo.FindOrElse(charts, html.Chart{}, func(c html.Chart) bool { return strings.HasPrefix(c.Title, title) })
}

// hoursOf integrates a series until a time.
func hoursOf(s html.Series, until float64) (sum float64) {
	for i, from := range slices.Backward(s.Seconds) {
		sum, until = sum+s.Values[i]*(until-from)/3600, from
	}
	return sum
}

func valueAt(s html.Series, at float64) float64 {
	_, i, _ := lo.FindLastIndexOf(s.Seconds, func(from float64) bool { return from <= at })
	return s.Values[i]
}

func TestACourseAgreesWithTheResult(t *testing.T) {
	all := map[string]*scenarios.Scenario{"peak-week": example(t, "peak-week", "events=[]", "duration=1d")}
	for _, name := range []string{"bad-ami", "gang-jobs", "java-slow-start", "spot-storm", "two-autoscalers", "zone-outage"} {
		all[name] = example(t, name)
	}
	for seed := range 12 {
		all[fmt.Sprint("generated ", seed)] = storytest.Generate(seed, true).Scenario(t)
		all[fmt.Sprint("chaos ", seed)] = storytest.NewChaos(seed).Scenario(t)
	}
	for name, scenario := range all {
		t.Run(name, func(t *testing.T) {
			run, c := follow(t, scenario)
			assertCostsAgree(t, run, c)
			assertWaitsAgree(t, run, c)
			assertNodesAgree(t, run, c)
			assertWorkloadsAgree(t, run, c)
		})
	}
}

func assertCostsAgree(t *testing.T, run *result.Run, c html.Course) {
	costOf := func(chart html.Chart) float64 {
		return lo.SumBy(chart.Series, func(s html.Series) float64 { return hoursOf(s, c.Seconds) })
	}
	for _, chart := range c.Charts {
		if chart.Unit == html.InUSD {
			assert.InDelta(t, run.Summary.CostUSD, costOf(chart), 1e-3, chart.Title)
		}
	}
	assert.Equal(t, len(run.Usage.ByCapacityType) > 1, chartNamed(c.Charts, "Cost an hour by capacity type").Parts)
	for i, pool := range c.Pools {
		use := run.Usage.ByPool[pool.Name]
		assert.Equal(t, pool.Name, c.PoolTable.Columns[0].Texts[i])
		assert.InDelta(t, use.CostUSD, costOf(chartNamed(pool.Charts, "Cost")), 1e-3, pool.Name)
		assert.EqualValues(t, use.PeakNodes, slices.Max(pool.Charts[0].Series[0].Values), pool.Name)
		if concurrency, drifted := run.Concurrency[pool.Name]; drifted {
			assert.EqualValues(t, concurrency.Peak, slices.Max(pool.Charts[1].Series[0].Values), pool.Name)
			assert.EqualValues(t, concurrency.PeakAllowed, slices.Max(pool.Charts[1].Series[1].Values), pool.Name)
		}
	}
}

func assertWaitsAgree(t *testing.T, run *result.Run, c html.Course) {
	spent := make([]float64, len(c.Causes))
	for _, pool := range c.Pools {
		for i, cause := range pool.Waits.Causes {
			assert.True(t, i == 0 || pool.Waits.From[i] >= pool.Waits.To[i-1], "the waits of %s overlap", pool.Name)
			spent[cause] += pool.Waits.To[i] - pool.Waits.From[i]
		}
	}
	for i, cause := range c.Causes {
		assert.InDelta(t, cause.Seconds, spent[i], 0.05, cause.Text)
	}
	for i, wait := range run.Waits {
		cause := c.Causes[i]
		assert.Equal(t, []any{wait.Cause, wait.Object, wait.Seconds}, []any{cause.Kind, cause.Object, cause.Seconds})
		if wait.Cause == "pdb" {
			assert.NotEmpty(t, cause.Workloads, wait.Object)
		}
	}
}

func assertNodesAgree(t *testing.T, run *result.Run, c html.Course) {
	assert.EqualValues(t, run.Summary.PeakNodes, slices.Max(chartNamed(c.Charts, "Nodes").Series[0].Values))
	launched := lo.Filter(c.Nodes, func(n html.Node, _ int) bool { return n.Offering != html.None })
	assert.Len(t, launched, run.Summary.StartingNodes+run.Summary.NodesLaunched)
	assert.Equal(t, run.Summary.FinalNodes, lo.CountBy(launched, func(n html.Node) bool { return !n.Gone }))
	went := lo.CountValuesBy(launched, func(n html.Node) string { return n.Went })
	for reason, removed := range run.Usage.Removals {
		assert.GreaterOrEqual(t, went[reason], removed, reason) // some may still be going
	}
	for _, o := range c.Offerings {
		assert.Contains(t, run.Usage.ByInstanceType, o.InstanceType)
		assert.NotEmpty(t, o.Zone)
	}
}

func assertWorkloadsAgree(t *testing.T, run *result.Run, c html.Course) {
	require.Len(t, c.Workloads, len(run.Workloads))
	evictions := make([]int, len(c.Workloads))
	for _, n := range c.Nodes {
		for i, w := range n.Evicted {
			evictions[w] += n.Evictions[i]
			assert.Contains(t, c.Workloads[w].Pools, n.Pool)
		}
	}
	warm, _ := lo.Find(c.WorkloadTable.Columns, func(column html.Column) bool { return column.Title == "FEWEST WARM" })
	for i, w := range c.Workloads {
		want := run.Workloads[w.Name]
		assert.Equal(t, w.Name, c.WorkloadTable.Columns[0].Texts[i])
		assert.Equal(t, want.Evictions, evictions[i], w.Name)
		if want.Job != nil {
			continue
		}
		assert.Equal(t, want.MinWarmShare, *warm.Values[i], w.Name)
		assert.EqualValues(t, want.MinReady, slices.Min(w.Charts[0].Series[0].Values), w.Name)
		assert.EqualValues(t, want.MinWarm, slices.Min(w.Charts[0].Series[1].Values), w.Name)
		if want.Load != nil {
			capacity, load := w.Charts[1].Series[0], w.Charts[1].Series[1]
			at := want.Load.MinLoadCoverAtSeconds
			assert.Equal(t, want.Load.PeakCores, slices.Max(load.Values), w.Name)
			assert.InDelta(t, *want.Load.MinLoadCover, valueAt(capacity, at)/valueAt(load, at), 1e-3, w.Name)
		}
	}
}

func TestTimeLostToNodesThatNeverRegisterIsShownWhereItPassed(t *testing.T) {
	_, c := follow(t, example(t, "bad-ami"))
	waits := c.Pools[0].Waits
	i := slices.IndexFunc(waits.Causes, func(cause int) bool { return c.Causes[cause].Kind == "registration" })
	require.GreaterOrEqual(t, i, 0)
	first, _ := lo.Find(c.Nodes, func(n html.Node) bool { return n.Went == "NeverInitialized" })
	assert.InDelta(t, first.Spans.From[0], waits.From[i], 30, "from its launch, not from when it was given up")
}

func TestOnlyAStartThatIsGivenPutsACourseOnTheCalendar(t *testing.T) {
	_, c := follow(t, storytest.ThreeNodes().Scenario(t))
	assert.Empty(t, c.Start)
	for written, want := range map[string]string{
		"2026-03-02T09:00:00+01:00": "2026-03-02T08:00:00Z", "2026-01-05": "2026-01-05T00:00:00Z",
	} {
		_, c = follow(t, storytest.ThreeNodes().Set("start="+written).Scenario(t))
		assert.Equal(t, want, c.Start)
	}
}

func TestARealRolloutHasItsNodesAndStalls(t *testing.T) {
	c := RealCourse(&result.Explanation{
		ObservedSeconds: 3000,
		Timeline: []result.RealNode{
			{Name: "done", NodePool: "b", DisruptedSeconds: new(10.0), DrainingSeconds: new(70.0), GoneSeconds: new(100.0)},
			{Name: "held", NodePool: "b", DisruptedSeconds: new(90.0), DrainingSeconds: new(200.0)},
			{Name: "untouched", NodePool: "a"},
		},
		Stalls: []result.Stall{{StartSeconds: 200, Seconds: 2800, Cause: "pdb", Object: "pdb/shop/web", NodePool: "b"}},
	})
	assert.Equal(t, []int{int(result.Outdated), int(result.Waiting), int(result.Draining)}, c.Nodes[0].Phases)
	assert.Equal(t, []float64{10, 70, 100}, c.Nodes[0].Spans.To)
	assert.Equal(t, []float64{90, 200, 3000}, c.Nodes[1].Spans.To)
	assert.Equal(t, []float64{3000}, c.Nodes[2].Spans.To)
	assert.Equal(t, html.Spans{From: []float64{200}, To: []float64{3000}, Causes: []int{0}}, c.Pools[c.Nodes[1].Pool].Waits)
	assert.Empty(t, c.Pools[c.Nodes[2].Pool].Waits)
	assert.Equal(t, "PDB shop/web", c.Causes[0].Text)
	assert.Equal(t, []float64{3, 2}, c.Charts[0].Series[0].Values)
	assert.Equal(t, []float64{0, 1, 2, 1}, c.Charts[0].Series[1].Values)
}
