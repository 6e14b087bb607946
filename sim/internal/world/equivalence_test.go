package world_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/models/karpenter/fast/plan"
	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

func TestTheEnginesAgreeUnderDemand(t *testing.T) {
	t.Parallel()
	s := Autoscaled("steps: {0s: 4, 3m: 9, 8m: 2}").Add(ReportCronJob).Consolidating("WhenEmptyOrUnderutilized", "30s").
		Events("{at: 5m, drift: {}}").Set("duration=25m", "workloads[1]={target: cronjob/report, runTime: {min: 1m, max: 4m}}",
		"demand[1]={target: cronjob/report, metric: jobsPerHour, constant: 30}")
	assert.Empty(t, firstDifference(decisiveLines(t, s, "karpenter"), decisiveLines(t, s, "fast")))
	var everyPoll EventLog
	_, err := runEveryPoll(t.Context(), s.Scenario(t), sim.Options{OnEvent: everyPoll.Record})
	require.NoError(t, err)
	run := s.Run(t, "fast")
	AssertSameLog(t, everyPoll, run.Log)
	assert.Positive(t, run.Workloads["cronjob/default/report"].Job.LostWorkSeconds)
}

func TestDecisionsAgreeOnGeneratedScenarios(t *testing.T) {
	t.Parallel()
	var total coverage
	t.Cleanup(func() {
		t.Log(&total)
		if len(total.clusters) < *Generated { // some were left out by -run, or have failed
			return
		}
		for _, kind := range decisionKinds {
			decisions, _ := total.reached(kind.name)
			assert.Positive(t, decisions, "no cluster reached this kind of decision: %s", kind.name)
		}
	})
	EachGenerated(t, *Generated, true, func(t *testing.T, s Story) {
		job, err := jobOf(s.Scenario(t), sim.Options{Engine: "karpenter"})
		require.NoError(t, err)
		var checkers []*plan.DecisionChecker // for the starting cluster, and for the run
		counts := map[string]int{}
		job.Observer = func(f *karpenter.Fleet) karpenter.DecisionObserver {
			checker := plan.NewDecisionChecker(f)
			checkers = append(checkers, checker)
			return counter{checker, f, counts}
		}
		_, err = job.Run(t.Context())
		require.NoError(t, err)
		answers := 0
		for _, checker := range checkers {
			assert.Nil(t, checker.First)
			answers += lo.Sum(lo.Values(checker.Compared))
		}
		total.add(answers, counts)
	})
}

func TestTheEnginesAgreeOnEveryExample(t *testing.T) {
	t.Parallel()
	for _, example := range scenarios.Examples() {
		t.Run(example.Name, func(t *testing.T) {
			scenario, err := scenarios.Parse(example.Name, example.Text)
			require.NoError(t, err)
			switch s := scenario.Spec(); {
			case !s.HasKarpenter():
				t.Skip("no Karpenter runs")
			case example.Name == "peak-week": // its peak, with the rollout
				scenario, err = scenario.With("duration=30m", "start=2026-01-07T13:45:00Z", "events[0].at=10m")
			case s.RunToEnd && s.Timeout > 6*time.Hour && len(s.Events) == 0:
				scenario, err = scenario.With("duration=1h")
			}
			require.NoError(t, err)
			v, err := sim.Verify(t.Context(), scenario, sim.VerifyOptions{})
			require.NoError(t, err)
			assert.Nil(t, v.FirstDifference)
			if v.Fast.Runs[0].Summary.Triggered {
				require.NotNil(t, v.RolloutDifference)
				assert.InDelta(t, 0, *v.RolloutDifference, result.Tolerance)
			}
			assert.True(t, v.Agree)
		})
	}
}

// decisiveLines are the steps of nodes and pods to the millisecond, whatever their order within one.
func decisiveLines(t *testing.T, s Story, engine string) (lines []string) {
	_, err := runFromFastStart(t.Context(), s.Scenario(t), sim.Options{Engine: engine, OnEvent: func(e result.Event) {
		if slices.Contains([]string{
			"disruption-reason", "launched", "launch-failed", "initialized", "deleting", "drained", "node-gone", "pod-evicted", "pod-deleted", "pod-bound",
		}, e.Event) {
			lines = append(lines, fmt.Sprintf("%09.3f %s %s %s", e.Seconds, e.Event, e.Name, e.Detail))
		}
	}})
	require.NoError(t, err)
	slices.Sort(lines)
	return lines
}

func firstDifference(want, got []string) string {
	for i := range max(len(want), len(got)) {
		if i >= len(want) || i >= len(got) || want[i] != got[i] {
			return fmt.Sprintf("want %q\ngot  %q", want[min(i, len(want)):min(i+2, len(want))], got[min(i, len(got)):min(i+2, len(got))])
		}
	}
	return ""
}

// Where upstream has no tie to break, the timers too can be held to it exactly.
func TestWholeRunsAgreeWhereUpstreamRepeatsItself(t *testing.T) {
	t.Parallel()
	EachGenerated(t, *Generated, false, func(t *testing.T, s Story) {
		assert.Empty(t, firstDifference(decisiveLines(t, s, "karpenter"), decisiveLines(t, s, "fast")))
	})
}

func TestTheFastEnginesShortcutsChangeNothing(t *testing.T) {
	t.Parallel()
	EachGenerated(t, 10**Generated, true, func(t *testing.T, s Story) {
		var plain, quick []string
		into := func(log *[]string) sim.Options {
			return sim.Options{Engine: "fast", OnEvent: func(e result.Event) { *log = append(*log, fmt.Sprint(e)) }}
		}
		scenario := s.Set("duration=2h").Scenario(t)
		_, err := runEveryPoll(t.Context(), scenario, into(&plain))
		require.NoError(t, err)
		_, err = sim.Run(t.Context(), scenario, into(&quick))
		require.NoError(t, err)
		assert.Empty(t, firstDifference(plain, quick))
	})
}
