package storytest

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/scenarios"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

// Grown sums the nodes that were asked of each group.
func (p Played) Grown() map[string]int {
	sum := map[string]int{}
	for _, e := range p.Log.Of("scale-up") {
		var nodes int
		_, _ = fmt.Sscan(Detail(e, "nodes"), &nodes)
		sum[e.Name] += nodes
	}
	return sum
}

func AssertStuck(t *testing.T, run Played, cause, object string) {
	t.Helper()
	assert.Equal(t, result.Stuck, run.Outcome)
	assert.Nil(t, run.Summary.RolloutSeconds)
	assert.Nil(t, run.Summary.SettledSeconds)
	assert.Contains(t, run.Blockers, result.Blocker{Cause: cause, Object: object})
}

func (p Played) Refusals() EventLog { return p.Log.Of("launch-failed") }

func (p Played) Advice() string { return strings.Join(p.Remedies, "\n") }

func EachGenerated(t *testing.T, count int, ties bool, test func(t *testing.T, s Story)) {
	for seed := range count {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			s := Generate(seed, ties)
			defer func() {
				if t.Failed() {
					t.Log("the scenario:\n" + strings.Join(s.documents, "\n---\n") + "\nwith: " + strings.Join(s.Settings, "\nwith: "))
				}
			}()
			test(t, s)
		})
	}
}

func (p Played) During(action string) (seconds float64) {
	for _, w := range p.Waits {
		seconds += w.During[action]
	}
	return seconds
}

func (p Played) Report(t *testing.T) result.Job {
	t.Helper()
	job := p.Workloads["job/default/report"].Job
	require.NotNil(t, job)
	return *job
}

func AssertDecisionsAgree(t *testing.T, s Story) {
	t.Helper()
	v, err := sim.Verify(t.Context(), s.Scenario(t), sim.VerifyOptions{Seeds: 2})
	require.NoError(t, err)
	assert.Nil(t, v.FirstDifference)
	assert.NotEmpty(t, v.Questions)
}

func RunSeeds(t testing.TB, scenario *scenarios.Scenario, engine string, seeds int64) {
	t.Helper()
	for seed := range seeds {
		_, err := sim.Run(t.Context(), scenario, sim.Options{Engine: engine, Seed: &seed, NoFixes: true})
		require.NoError(t, err)
	}
}

// GoroutinesWhenIdle counts those that remain when collecting garbage ends no more of them.
func GoroutinesWhenIdle() (count int) {
	for unchanged := 0; unchanged < 5; unchanged++ {
		CollectGarbage()
		if now := runtime.NumGoroutine(); now != count {
			count, unchanged = now, 0
		}
	}
	return count
}

// CollectGarbage also lets finalizers run: they alone stop the goroutines of Karpenter's caches.
func CollectGarbage() {
	runtime.GC()
	time.Sleep(10 * time.Millisecond)
}

func (p Played) TaintDeletions() EventLog { return p.Log.Of("pod-evicted").With("by=taint-manager") }

func (l EventLog) OfPods(workload string) EventLog {
	return l.Where(func(e result.Event) bool { return e.Kind == "Pod" && strings.HasPrefix(e.Name, workload+"-") })
}

func (l EventLog) Names() (names []string) {
	for _, e := range l {
		names = append(names, e.Name)
	}
	return names
}

func (s Story) Tune(t *testing.T, opts sim.TuneOptions) *result.Sweep {
	t.Helper()
	tuned, err := sim.Tune(t.Context(), s.Scenario(t), opts)
	require.NoError(t, err)
	require.NotEqual(t, tuned.Recommendation == nil, tuned.Tuning.ClosestMiss == nil, "there is one answer or the other")
	return tuned
}
