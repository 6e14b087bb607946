package tune_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/result"
)

func TestAnUnprotectedWorkloadGetsAnEditThatWorks(t *testing.T) {
	t.Parallel()
	pairs := ThreeNodes().Sized(3, 2)
	for want, s := range map[string]Story{
		"a PDB with maxUnavailable: 1":                pairs,
		"maxUnavailable: 1 in the PDB":                pairs.Add(PDB("web", "web", "minAvailable: 50%")),
		"a readiness probe":                           pairs.Add(PDB("web", "web", "maxUnavailable: 1")).Set(Unprobed),
		"2 replicas and a PDB with maxUnavailable: 1": ThreeNodes().Sized(1, 1),
	} {
		tuned := s.Tune(t, tuning(0, "1", "10m"))
		require.Len(t, tuned.Tuning.Unprotected, 1, want)
		edit := tuned.Tuning.Unprotected[0].Edit
		require.NotNil(t, edit, want)
		assert.Equal(t, want, edit.Text)
		assert.Equal(t, 20, edit.Kept, want)
		assert.NotContains(t, tuned.Recommendation.Set, edit.Set[0])

		again := s.Set(edit.Set...).Tune(t, tuning(0, "1", "10m"))
		assert.Empty(t, again.Tuning.Unprotected, want)
		assert.InDelta(t, edit.Goal, again.Tuning.Goal.MinAvailable["default/web"], 1e-9, want)
	}
}

func TestNoEditIsOfferedThatDoesNotHelp(t *testing.T) {
	t.Parallel()
	// A PDB does not wait for warm-up, and the list of nodes refuses one pod per node.
	tuned := warming().Tune(t, tuning(0, "1", "10m"))
	require.Len(t, tuned.Tuning.Unprotected, 1)
	assert.Nil(t, tuned.Tuning.Unprotected[0].Edit)
	assert.Contains(t, tuned.Tuning.Unprotected[0].Tried, "a PDB with maxUnavailable: 1")
	assert.Nil(t, tuned.Tuning.Protected)
}

func TestAMissedGoalIsMetByTheEditsThatAreAdvised(t *testing.T) {
	t.Parallel()
	s, opts := ThreeNodes().Sized(4, 2), tuning(0.9, "1 2", "0s 10m")
	tuned := s.Tune(t, opts)
	require.Nil(t, tuned.Recommendation)
	plan := tuned.Tuning.WithEdits
	require.NotNil(t, plan)
	assert.Equal(t, "10 replicas and a PDB with maxUnavailable: 1", plan.Edits[0].Text)
	advice := tuned.Tuning.ClosestMiss.Advice
	require.Len(t, advice, 2)
	assert.Contains(t, advice[0], "--set deployment/default/web:spec.replicas=10")
	assert.Contains(t, advice[1], "--min-available default/web=75%")
	assert.Equal(t, result.Meets, s.Set(plan.Set...).Tune(t, opts).Tuning.Today.Verdict)
}

func TestASlowPlanComesWithAFasterOneThatNeedsEdits(t *testing.T) {
	t.Parallel()
	s := ThreeNodes().Sized(8, 1).Set("deployment/web:spec.template.spec.affinity.podAntiAffinity=" +
		"{requiredDuringSchedulingIgnoredDuringExecution: " +
		"[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}]}")
	tuned := s.Tune(t, tuning(0.75, "1 100%", "30m"))
	assert.Equal(t, "1 30m", choice(t, tuned))
	plan := tuned.Tuning.WithEdits
	require.NotNil(t, plan)
	assert.Equal(t, "a PDB with maxUnavailable: 2", plan.Edits[0].Text)
	assert.Equal(t, "100%", plan.Settings["budget"])
	assert.Less(t, *plan.RolloutSeconds, *tuned.Recommendation.Search.RolloutSeconds*0.8)
}

func TestAStuckRolloutGetsTheEditThatFreesIt(t *testing.T) {
	t.Parallel()
	miss := warming().Add(PDB("web", "web", "maxUnavailable: 0")).Tune(t, tuning(0.75, "1", "0s")).Tuning.ClosestMiss
	require.Len(t, miss.Advice, 1)
	assert.Contains(t, miss.Advice[0], "--set pdb/default/web:spec.maxUnavailable=1")
}

func TestInterruptingTheEditsLeavesTheConfirmedPlan(t *testing.T) {
	t.Parallel()
	s, opts := ThreeNodes().Sized(3, 2), tuning(0, "1", "10m")
	opts.Workers = 1
	whole := s.Tune(t, opts)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	opts.OnProgress = func(p result.Progress) {
		if p.Done >= whole.Tuning.Runs-10 {
			cancel()
		}
	}
	tuned, err := sim.Tune(ctx, s.Scenario(t), opts)
	require.NoError(t, err)
	assert.False(t, tuned.Interrupted)
	assert.Equal(t, whole.Recommendation, tuned.Recommendation)
	AssertWarns(t, tuned.Warnings, "Interrupted while trying edits")
}
