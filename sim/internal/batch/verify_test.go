package batch_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/driftsim/driftsim/internal/storytest"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/models/karpenter/fast/plan"
	"github.com/driftsim/driftsim/sim"
	"github.com/driftsim/driftsim/sim/internal/batch"
	"github.com/driftsim/driftsim/sim/internal/world"
	"github.com/driftsim/driftsim/sim/result"
)

// Each of these falsifies one fact between the engines, which is as if the rule that reads it were broken.
type (
	blindToLeaving  struct{ karpenter.DecisionObserver }
	everNominated   struct{ karpenter.DecisionObserver }
	offByOneBudget  struct{ karpenter.DecisionObserver }
	oneTypeTooFew   struct{ karpenter.DecisionObserver }
	neverValidating struct{ karpenter.DecisionObserver }
)

func (w blindToLeaving) See(n *cluster.Node, marks karpenter.Marks) {
	marks.Leaving = false
	w.DecisionObserver.See(n, marks)
}

func (w everNominated) See(n *cluster.Node, marks karpenter.Marks) {
	marks.Nominated = true
	w.DecisionObserver.See(n, marks)
}

func (w offByOneBudget) Listed(m karpenter.Method, round int, candidates []*cluster.Node, budgets map[string]int) {
	w.DecisionObserver.Listed(m, round, candidates, map[string]int{"default": budgets["default"] + 1})
}

func (w oneTypeTooFew) TriedDrift(n *cluster.Node, d karpenter.Decision) {
	for i := range d.Launch {
		d.Launch[i].Types = d.Launch[i].Types[1:]
	}
	w.DecisionObserver.TriedDrift(n, d)
}

func (w neverValidating) Validated(m karpenter.Method, _ []*cluster.Node) {
	w.DecisionObserver.Validated(m, nil)
}

func TestABrokenRuleShowsAsADifferentDecision(t *testing.T) {
	t.Parallel()
	type observer = karpenter.DecisionObserver
	drifting := ThreeNodes().Allowing("c4, c8")
	shrinking := ThreeNodes().Consolidating("WhenEmptyOrUnderutilized", "1m").Events("{at: 0s, scale: {target: deployment/web, replicas: 2}}")
	for name, broken := range map[string]struct {
		Story
		corrupt  func(observer) observer
		question string
	}{
		"a leaving node spends budget": {drifting, func(w observer) observer { return blindToLeaving{w} }, "of drift"},
		"budget arithmetic":            {drifting, func(w observer) observer { return offByOneBudget{w} }, "budgets of drift"},
		"the replacement's types":      {drifting, func(w observer) observer { return oneTypeTooFew{w} }, "drift of default-"},
		"nomination":                   {shrinking, func(w observer) observer { return everNominated{w} }, "candidates of"},
		"validation":                   {shrinking, func(w observer) observer { return neverValidating{w} }, "validation of"},
	} {
		t.Run(name, func(t *testing.T) {
			first, err := firstDifference(t, broken.Story, func(w observer) observer { return w })
			require.NoError(t, err)
			require.Nil(t, first, "with the rule intact")
			first, err = firstDifference(t, broken.Story, broken.corrupt)
			require.NoError(t, err)
			require.NotNil(t, first)
			assert.Contains(t, first.Question, broken.question)
		})
	}
}

func TestASweepConfirmsTheCellThatItLeadsWithOnSmallClusters(t *testing.T) {
	t.Parallel()
	confirmed := func(s Story, opts sim.SweepOptions) *result.Verification {
		opts.Budgets, opts.Seeds = []string{"1", "3"}, 1
		sweep, err := sim.Sweep(t.Context(), s.Scenario(t), opts)
		require.NoError(t, err)
		return sweep.Verification
	}
	v := confirmed(Roomy(3), sim.SweepOptions{})
	require.NotNil(t, v)
	assert.True(t, v.Agree)
	assert.Equal(t, map[string]string{"budget": "1"}, v.Karpenter.Settings, "a budget of 3 is faster, but takes web down")
	assert.Equal(t, []string{"karpenter", "fast"}, []string{v.Karpenter.Runs[0].Engine, v.Fast.Runs[0].Engine})

	assert.Nil(t, confirmed(Roomy(3), sim.SweepOptions{Verify: new(false)}))
	assert.Nil(t, confirmed(Roomy(3), sim.SweepOptions{Engine: "karpenter"}))
	brief := ThreeNodes().Set("duration=1s")
	assert.NotNil(t, confirmed(brief.Sized(40, 2), sim.SweepOptions{}))
	assert.Nil(t, confirmed(brief.Sized(41, 2), sim.SweepOptions{}))
	assert.NotNil(t, confirmed(brief.Sized(41, 2), sim.SweepOptions{Verify: new(true)}))
}

func TestThinkTimeDelaysEachStartByOneEvaluation(t *testing.T) {
	OnEachEngine(t, func(t *testing.T, engine string) {
		firstStart := func(thinkTime string) float64 {
			return ThreeNodes().Set("karpenter.thinkTime="+thinkTime).Run(t, engine).Log.Of("nodeclaim-created").First(t).Seconds
		}
		// The two listings that come before drift's own are small at three nodes.
		assert.InDelta(t, 8, firstStart("{nodes: 3, driftEvaluation: 8s}")-firstStart("0s"), 0.2)
	})
}

// firstDifference compares decisions as a verification does, through an observer that a test may corrupt.
func firstDifference(t *testing.T, s Story, corrupt func(karpenter.DecisionObserver) karpenter.DecisionObserver) (*plan.Difference, error) {
	var checker *plan.DecisionChecker
	job := batch.Job{Trial: world.Trial{Scenario: s.Scenario(t).Spec(), Engine: world.Real, Seed: 1}}
	job.Observer = func(f *karpenter.Fleet) karpenter.DecisionObserver {
		checker = plan.NewDecisionChecker(f)
		return corrupt(checker)
	}
	_, err := job.Run(t.Context())
	return checker.First, err
}
