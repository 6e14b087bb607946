package compare_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

func savedRuns(runs ...[]result.Run) *result.Saved {
	s := &result.Sweep{Engine: "fast", Seeds: len(runs[0]), Axes: []result.Axis{{Name: "budget"}}}
	for i := range runs {
		budget := fmt.Sprint(i + 1)
		s.Axes[0].Values = append(s.Axes[0].Values, budget)
		s.Cells = append(s.Cells, result.Cell{Settings: map[string]string{"budget": budget}, Runs: runs[i]})
	}
	return &result.Saved{Name: "file.json", Sweep: s}
}

// runsWith makes a run for each value of one measure, on seeds from 1. A negative rollout time never finishes.
func runsWith(measure string, values ...float64) (runs []result.Run) {
	for i, v := range values {
		run := result.Run{Seed: int64(i + 1), Outcome: result.Settled, Summary: result.Summary{Triggered: true, RolloutSeconds: new(100.0)}}
		web := result.Workload{Replicas: 10}
		switch measure {
		case "rolloutSeconds":
			if run.Summary.RolloutSeconds, run.Summary.CostUSD = &v, 1; v < 0 {
				run.Summary.RolloutSeconds, run.Summary.CostUSD, run.Outcome = nil, 0.1, result.Stuck
			}
		case "peakNodes":
			run.Summary.PeakNodes = int(v)
		case "outageSeconds:web":
			web.OutageSeconds = v
		case "minWarmShare:web":
			web.MinWarmShare = v
		}
		run.Workloads = map[string]result.Workload{"web": web}
		runs = append(runs, run)
	}
	return runs
}

func rollouts(seconds ...float64) []result.Run { return runsWith("rolloutSeconds", seconds...) }

func compared(t *testing.T, base, next *result.Saved, opts sim.CompareOptions) (*result.Comparison, map[string]result.Change) {
	t.Helper()
	c, err := sim.Compare(base, next, opts)
	require.NoError(t, err)
	moved := map[string]result.Change{}
	for _, change := range c.Changes {
		if change.Finding != result.Same {
			moved[change.Measure] = change
		}
	}
	return c, moved
}

var fivePercent = sim.CompareOptions{Tolerance: 0.05}

func TestCompareFindings(t *testing.T) {
	type values = []float64
	for name, c := range map[string]struct {
		measure    string
		base, next values
		want       result.Judgement
	}{
		"pairs show what the spread hides": {"rolloutSeconds", values{100, 200, 300}, values{120, 221, 319}, result.Regression},
		"faster":                           {"rolloutSeconds", values{120, 221, 319}, values{100, 200, 300}, result.Improvement},
		"real but small":                   {"rolloutSeconds", values{100, 200, 300}, values{104, 204, 304}, result.Tolerated},
		"exactly the tolerance":            {"rolloutSeconds", values{100, 100}, values{105, 105}, result.Tolerated},
		"no variance":                      {"rolloutSeconds", values{100, 100}, values{106, 106}, result.Regression},
		"noise":                            {"rolloutSeconds", values{100, 100, 100}, values{90, 112, 101}, result.Noise},
		"large but scattered":              {"rolloutSeconds", values{100, 100, 100}, values{90, 150, 101}, result.Unclear},
		"one seed":                         {"rolloutSeconds", values{100}, values{120}, result.Unclear},
		"roundoff":                         {"rolloutSeconds", values{100, 100}, values{100 + 1e-12, 100 + 1e-12}, ""},
		"from a base of 0":                 {"outageSeconds:web", values{0, 0, 0}, values{30, 31, 32}, result.Regression},
		"less is worse":                    {"minWarmShare:web", values{.9, .9, .9}, values{.5, .5, .5}, result.Regression},
		"one more node, twice":             {"peakNodes", values{7, 8}, values{8, 9}, result.Unclear},
		"one more node, five times":        {"peakNodes", values{7, 8, 7, 7, 8}, values{8, 9, 8, 8, 9}, result.Regression},
	} {
		t.Run(name, func(t *testing.T) {
			base, next := savedRuns(runsWith(c.measure, c.base...)), savedRuns(runsWith(c.measure, c.next...))
			got, moved := compared(t, base, next, fivePercent)
			assert.Equal(t, c.want, moved[c.measure].Finding)
			assert.Equal(t, c.want != result.Regression, got.Passed)
			strict, _ := compared(t, base, next, sim.CompareOptions{Tolerance: 0.05, Strict: true})
			assert.Equal(t, got.Passed && c.want != result.Unclear, strict.Passed)
		})
	}
}

func TestCompareGivesStudentsInterval(t *testing.T) {
	next := rollouts(110, 220, 330)
	next[0], next[2] = next[2], next[0]
	_, moved := compared(t, savedRuns(rollouts(100, 200, 300)), savedRuns(next), fivePercent)
	// The differences have a mean of 20 and a deviation of 10, and t(0.975, 2) is 4.303.
	change := moved["rolloutSeconds"]
	assert.InDelta(t, 20-4.303*10/1.732, *change.Low, 0.01)
	assert.InDelta(t, 20+4.303*10/1.732, *change.High, 0.01)
	// (3.182 + 0.978) × 10 / √4 is above 20, and (2.776 + 0.941) × 10 / √5 below.
	assert.Equal(t, 5, change.SeedsNeeded)
}

func TestCompareRunsThatDoNotFinish(t *testing.T) {
	for name, c := range map[string]struct {
		base, next []result.Run
		want       result.Judgement
	}{
		"one seed hangs":     {rollouts(100, 100, 100), rollouts(100, -1, 100), result.Regression},
		"the only seed":      {rollouts(100), rollouts(-1), result.Regression},
		"another seed hangs": {rollouts(-1, 100, 100), rollouts(100, -1, 100), result.Noise},
		"one more hangs":     {rollouts(-1, 100, 100), rollouts(-1, -1, 100), result.Unclear},
		"most now hang":      {rollouts(-1, 1, 1, 1, 1, 1, 1, 1), rollouts(-1, -1, -1, -1, -1, -1, -1, -1), result.Regression},
		"mended, so dearer":  {rollouts(-1, -1, -1, -1), rollouts(100, 100, 100, 100), result.Improvement},
	} {
		_, moved := compared(t, savedRuns(c.base), savedRuns(c.next), fivePercent)
		assert.Equal(t, c.want, moved["unfinished"].Finding, name)
		assert.Len(t, moved, 1, name)
	}
}

func TestALargeChangeIsNotBlamedBesideHarmThatIsSure(t *testing.T) {
	base, next := runsWith("minWarmShare:web", 0.9, 0.9), runsWith("minWarmShare:web", 0.3, 0.8)
	c, moved := compared(t, savedRuns(base), savedRuns(next), fivePercent)
	assert.False(t, c.Passed)
	assert.True(t, moved["minWarmShare:web"].Large)

	for i := range next {
		next[i].Summary.ForcedDeletions = 50
	}
	c, moved = compared(t, savedRuns(base), savedRuns(next), fivePercent)
	assert.False(t, c.Passed)
	assert.Equal(t, result.Regression, moved["forcedDeletions"].Finding)
	assert.False(t, c.Fails(moved["minWarmShare:web"]))
}

func TestCompareARequestThatNoLongerGetsItsNodes(t *testing.T) {
	base, next := rollouts(100), rollouts(100)
	base[0].ProvisioningRequests = []result.ProvisioningRequest{{ReadyAfterSeconds: new(60.0)}}
	next[0].ProvisioningRequests = []result.ProvisioningRequest{{}}
	_, moved := compared(t, savedRuns(base), savedRuns(next), fivePercent)
	assert.Equal(t, result.Regression, moved["unmetRequests"].Finding)
}

func TestCompareNamesWhatIsOnOneSideOnly(t *testing.T) {
	base, next := savedRuns(rollouts(1, 2, 3), rollouts(1, 2, 3)), savedRuns(rollouts(1, 2))
	next.Cells[0].Runs[0].Workloads = map[string]result.Workload{"api": {}}
	next.Cells[0].Runs[1].Summary = result.Summary{CostUSD: 1}
	got, _ := compared(t, base, next, fivePercent)
	assert.ElementsMatch(t, []string{
		"Only the base has budget 2.", "Only the base has the workload web.", "Only the base has a rollout: in the new result nothing drifts.",
		"The base has 3 seeds and the new result only 2; the rest are left out.",
	}, got.Missing)
	assert.Equal(t, []string{"Only the new result has the workload api."}, got.Notes)
	assert.True(t, got.Passed)
	got, _ = compared(t, base, next, sim.CompareOptions{Strict: true})
	assert.False(t, got.Passed)
}

func TestCompareJudgesOnlyTheChosenMeasures(t *testing.T) {
	base, next := savedRuns(rollouts(100, 100)), savedRuns(rollouts(200, 200))
	got, _ := compared(t, base, next, sim.CompareOptions{Measures: []string{"costUSD", "minReady:web"}})
	assert.True(t, got.Passed)
	got, _ = compared(t, base, next, sim.CompareOptions{Measures: []string{"all"}})
	assert.False(t, got.Passed)
	got, _ = compared(t, base, savedRuns(rollouts(-1, -1)), sim.CompareOptions{Measures: []string{"costUSD"}})
	assert.False(t, got.Passed, "finishing is always judged")

	base, next = savedRuns(runsWith("peakNodes", 0, 0, 0)), savedRuns(runsWith("peakNodes", 9, 9, 9))
	base.Lacks = []string{"peakNodes"}
	got, _ = compared(t, base, next, fivePercent)
	assert.True(t, got.Passed, "a measure that an old file lacks is not 0")
}

func TestCompareRefusals(t *testing.T) {
	for want, spoil := range map[string]func(*result.Saved, *sim.CompareOptions){
		"from engine karpenter":   func(s *result.Saved, _ *sim.CompareOptions) { s.Engine = "karpenter" },
		"was interrupted":         func(s *result.Saved, _ *sim.CompareOptions) { s.Interrupted = true },
		"holds 2 of 4 runs":       func(s *result.Saved, _ *sim.CompareOptions) { s.Axes[0].Values = []string{"1", "2"} },
		"no setting is in both":   func(s *result.Saved, _ *sim.CompareOptions) { s.Cells[0].Settings["budget"] = "9" },
		"that can get worse":      func(_ *result.Saved, o *sim.CompareOptions) { o.Measures = []string{"nodesReplaced"} },
		"a value of minReady:api": func(_ *result.Saved, o *sim.CompareOptions) { o.Measures = []string{"minReady:api"} },
	} {
		next, opts := savedRuns(rollouts(1, 2)), fivePercent
		spoil(next, &opts)
		_, err := sim.Compare(savedRuns(rollouts(1, 2)), next, opts)
		assert.ErrorContains(t, err, want)
	}
}

func TestCompareTuningsByTheirRecommendations(t *testing.T) {
	tuned := func(budget string) *result.Saved {
		s := savedRuns(rollouts(200, 210), rollouts(100, 110))
		if s.Tuning = (&result.Tuning{}); budget != "" {
			s.Recommendation = &result.Recommendation{Settings: map[string]string{"budget": budget}}
		}
		return s
	}
	_, moved := compared(t, tuned("2"), tuned("1"), fivePercent)
	assert.Equal(t, result.Regression, moved["rolloutSeconds"].Finding)
	_, moved = compared(t, tuned("2"), tuned(""), fivePercent)
	assert.Equal(t, result.Regression, moved["goalMissed"].Finding)
	_, err := sim.Compare(tuned(""), tuned("1"), fivePercent)
	assert.ErrorContains(t, err, "recommends no setting")
}
