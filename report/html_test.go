package report

import (
	"html"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/sim/result"
)

func sweepPage(t *testing.T, sweep *result.Sweep, shown *result.Run, origin Origin) string {
	t.Helper()
	var page strings.Builder
	require.NoError(t, SweepHTML(&page, sweep, shown, origin))
	assert.NotRegexp(t, `NaN|Inf\b|ZgotmplZ`, page.String())
	return page.String()
}

func TestHTMLKeepsNamesAsText(t *testing.T) {
	const name = "</title></style><script>x</script>\"><img src=x>`<u>`\u202e"
	run := finishedRun(600)
	run.Scenario, run.Workloads = name, map[string]result.Workload{name: {Replicas: 2, OutageSeconds: 5}}
	run.Waits = []result.Wait{{Cause: "pdb", Object: "pdb/" + name, Seconds: 600}}
	run.Timeline = &result.Timeline{Nodes: []result.NodeLife{{Name: name, Starting: true, Spans: []result.Span{
		{Phase: result.Draining, To: 600, HeldBy: result.Blocker{Cause: "pdb", Object: name}},
	}}}}
	sweep := sweepOf(func(int) []result.Run { return []result.Run{run} }, axis(budgetAxis, name), axis(name, name+"1", name+"2"))
	sweep.Scenario, sweep.Warnings, sweep.Assumptions = name, []string{name}, []string{name}

	page := sweepPage(t, sweep, &run, Origin{Command: name})
	assert.Contains(t, page, "&lt;script&gt;x")
	for _, raw := range []string{"<script", "<img", "<u>", "\u202e"} {
		assert.NotContains(t, page, raw)
	}
}

func TestHTMLGivesNoTimeToARolloutThatHasNone(t *testing.T) {
	sweep := troubledSweep()
	var shown []string
	for _, row := range newHeatMap(sweep).Rows {
		for _, c := range row.Cells {
			shown = append(shown, joined("; ", c.Time, c.Note))
		}
	}
	assert.Equal(t, []string{
		"never finishes", "out of time", "20m", "1h2m; 2/3 finished", "no rollout triggered", "25m", "10m; 1 seed", "not run",
	}, shown)
	assert.Contains(t, sweepPage(t, sweep, nil, Origin{}), "Not shown, for want of a p95: 4 settings.")

	for _, runs := range [][]result.Run{nil, {unfinishedRun(result.Stuck)}} {
		page := sweepPage(t, sweepOf(func(int) []result.Run { return runs }, axis(budgetAxis, "0", "1")), nil, Origin{})
		assert.NotContains(t, page, "against availability")
	}
}

// tradingSweep has a quick and rough cell, a slow and gentle one, and one that is slow and rough.
func tradingSweep() *result.Sweep {
	return sweepOf(func(n int) []result.Run {
		runs := runsAround([]float64{600, 1200, 1800}[n])
		for _, run := range runs {
			run.Workloads["default/web"] = result.Workload{MinWarmShare: []float64{0.5, 0.8999, 0.6}[n]}
		}
		return runs
	}, axis(budgetAxis, "3", "1", "2"))
}

func TestHTMLShowsTheRecommendationOrElseTheFastest(t *testing.T) {
	sweep := tradingSweep()
	cell, seed, _ := ChosenRun(sweep)
	assert.Equal(t, "3", cell.Settings[budgetAxis])
	assert.EqualValues(t, 1, seed)
	assert.Contains(t, sweepPage(t, sweep, nil, Origin{}), "With the fastest setting, default/web falls to 50% warm")

	sweep.Recommendation = &result.Recommendation{Settings: sweep.Cells[1].Settings}
	cell, _, _ = ChosenRun(sweep)
	assert.Equal(t, "1", cell.Settings[budgetAxis])

	f := tradeFigure(sweep)
	var legend []string
	for _, k := range f.Legend {
		legend = append(legend, k.Text)
	}
	assert.Equal(t, []string{
		"budget 1: p95 24m, 89.9% warm; recommended",
		"1. budget 3: p95 12m, 50% warm",
		"no faster and no safer than a setting on the dashed line",
	}, legend)
	chosen := f.Marks[len(f.Marks)-1]
	assert.Equal(t, "recommended", chosen.Flag)
	assert.InDelta(t, 24.0/40, chosen.X, 1e-9)
	assert.InDelta(t, 1-0.8999, chosen.Y/(1/0.6), 1e-9) // the axis runs from 40% to 100%
}

func TestHTMLLosesNoWordOfTheText(t *testing.T) {
	for _, sweep := range []*result.Sweep{tradingSweep(), troubledSweep()} {
		var text strings.Builder
		require.NoError(t, SweepText(&text, sweep))
		page := html.UnescapeString(sweepPage(t, sweep, nil, Origin{}))
		for word := range strings.FieldsSeq(strings.ReplaceAll(text.String(), "`", " ")) {
			var found bool
			_, page, found = strings.Cut(page, word)
			require.True(t, found, word)
		}
	}
}

func TestHTMLKeepsADipOfOneSecond(t *testing.T) {
	steps := result.Steps{{Value: 10}, {Seconds: 43200, Value: 2}, {Seconds: 43201, Value: 10}}
	f := clock{end: day}.chart("", "", podCount, curve{"Ready", steps})
	assert.Equal(t, "M0 0H50V80V0H100", f.Paths[0].D)
	assert.Equal(t, "12h to 12h29m: Ready 2 to 10", f.Boxes[hoverSlices/2].Tip)

	for i := range 100 {
		steps = append(steps, result.Step{Seconds: float64(50000 + i), Value: float64(9 + i%2)})
	}
	f = clock{end: day}.chart("", "", podCount, curve{"Ready", steps})
	assert.Equal(t, "M0 0H50V80H52V0H56V10H58V0H100", f.Paths[0].D)
	assert.Contains(t, f.Caption, "the lowest value in each 28m48s")
}

func TestAPageKeepsItsBlocksForHTML(t *testing.T) {
	long := strings.Repeat("word ", 30) + "end."
	rows := [][]string{{"", "FEWEST READY", "NOTE"}, {"default/wéb", "3", ""}, {"a b", "", "held by a PDB"}}
	var p page
	p.line("Done.")
	p.say("%s", long)
	p.snippet("# NodePool default", "spec:", "  disruption: {}")
	p.heading("Workloads")
	p.table(rows)
	p.heading("Advice")
	p.prose("  - ", long)

	opening, rest := p.split()
	assert.Equal(t, []block{{Prose: "Done."}, {Prose: long}, {YAML: []string{"# NodePool default", "spec:", "  disruption: {}"}}}, opening)
	assert.Equal(t, []block{{Heading: "Workloads"}, {Table: &table{rows[0], rows[1:]}}, {Heading: "Advice"}, {Item: long}}, rest)
}
