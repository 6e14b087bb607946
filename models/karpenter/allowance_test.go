package karpenter_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"
	"pgregory.net/rapid"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/internal/modeltest"
	"github.com/driftsim/driftsim/models/karpenter"
)

var reasons = []karpv1.DisruptionReason{
	karpv1.DisruptionReasonDrifted, karpv1.DisruptionReasonEmpty, karpv1.DisruptionReasonUnderutilized,
}

var anyBudget = rapid.Custom(func(t *rapid.T) karpv1.Budget {
	b := karpv1.Budget{Nodes: rapid.SampledFrom([]string{"3", "10%", "0", "1", "0%", "33%", "100%"}).Draw(t, "nodes")}
	if rapid.Bool().Draw(t, "has reasons") {
		b.Reasons = rapid.SliceOfN(rapid.SampledFrom(reasons), 0, 2).Draw(t, "reasons")
	}
	if rapid.Bool().Draw(t, "has a schedule") {
		// Among them are a date that never comes and an hour that does not parse.
		schedules := []string{
			"*/7 * * * *", "0 9 * * 1-5", "@hourly", "@daily", "30 22 * * sat", "0 0 1 * *", "0 0 30 2 *", "0 25 * * *",
		}
		b.Schedule = new(rapid.SampledFrom(schedules).Draw(t, "schedule"))
		b.Duration = &metav1.Duration{
			Duration: time.Minute * time.Duration(rapid.SampledFrom([]int{1, 10, 60, 480, 3000}).Draw(t, "minutes")),
		}
	}
	return b
})

func TestAllowedAgreesWithKarpenter(t *testing.T) {
	modeltest.Check(t, func(t *rapid.T) {
		f := newFleet(1, karpenter.Defaults(), rapid.SliceOfN(anyBudget, 0, 4).Draw(t, "budgets")...)
		nodes, reason := rapid.IntRange(0, 200).Draw(t, "nodes"), rapid.SampledFrom(reasons).Draw(t, "reason")
		upstream := func(at time.Duration) int {
			return f.pool.Object.MustGetAllowedDisruptions(clocktesting.NewFakeClock(modeltest.Monday.Add(at)), nodes, reason)
		}
		for range 10 {
			now := f.world.Now()
			allowed, _ := f.Allowed(f.pool, nodes, reason)
			require.Equal(t, upstream(now), allowed, "at %v", now)

			// An engine sleeps until the next edge, so nothing may change before it.
			next, edge := now+max(0, anyTime(t)), f.NextWindowEdge(now)
			require.Greater(t, edge, now)
			require.Equal(t, allowed, upstream(min(next, edge-1)), "from %v, before the edge at %v", now, edge)
			if edge != engine.Never && rapid.Bool().Draw(t, "stop on the edge") {
				next = edge
			}
			f.world.Loop.RunUntil(next)
		}
	})
}

func TestWhatIsBlamedForNoBudget(t *testing.T) {
	windowed := karpenter.Settings{Pacing: karpenter.Window, DriftInterval: 5 * time.Minute}
	for _, c := range []struct {
		settings karpenter.Settings
		budgets  string
		want     cluster.Cause
	}{
		{karpenter.Defaults(), "{nodes: 1%}", ""},
		{karpenter.Defaults(), "{nodes: '0', reasons: [Empty]}", ""},
		{karpenter.Defaults(), "{nodes: '0'}", cluster.ByBudget},
		{karpenter.Defaults(), "{nodes: '1'}, {nodes: '0', schedule: '@daily', duration: 1h}", cluster.BySchedule},
		{windowed, "{nodes: '1'}", cluster.ByInterval},
	} {
		f := newFleet(1, c.settings, budgets(c.budgets)...)
		f.adopt()
		f.world.Run(2 * time.Minute)
		var got cluster.Cause
		if block, blocked := f.BudgetBlock(f.pool); blocked {
			got = block.Cause
			assert.Equal(t, "nodepool/default", block.Object)
		}
		assert.Equal(t, c.want, got, c.budgets)
	}
}

func TestPercentagesAreOfInitializedNodesUntilKarpenterEndsThem(t *testing.T) {
	f := newFleet(1, karpenter.Defaults())
	f.adopt()
	f.world.Reach(f.adopt(), cluster.ClaimDeleting)
	reclaimed := f.adopt()
	f.Cloud.Terminate(reclaimed)
	f.launch(t, f.claim())
	f.NoteTerminating(f.launch(t, f.claim()))
	assert.Equal(t, 3, f.pool.Budgeted())
	f.NoteTerminating(reclaimed)
	assert.Equal(t, 2, f.pool.Budgeted())
}

func TestCooldownAllowsTheBudgetInAnySpan(t *testing.T) {
	f := newFleet(1, karpenter.Settings{Pacing: karpenter.Cooldown, DriftInterval: 10 * time.Minute},
		budgets("{nodes: 20%}")...)
	for range 10 {
		f.adopt()
	}
	f.world.SetDisruption(f.world.Nodes[0], "Drifted")
	f.world.SetDisruption(f.world.Nodes[1], "Underutilized")
	assert.Equal(t, 1, f.CooldownLeft(f.pool))

	f.world.Run(4 * time.Minute)
	f.world.SetDisruption(f.world.Nodes[2], "Drifted")
	f.world.Run(6*time.Minute - 1)
	block, blocked := f.BudgetBlock(f.pool)
	assert.True(t, blocked)
	assert.Equal(t, cluster.ByInterval, block.Cause)
	assert.Equal(t, 10*time.Minute, f.NextCooldownEnd(f.world.Now()))

	f.world.Run(1)
	assert.Equal(t, 1, f.CooldownLeft(f.pool))
	assert.Equal(t, 14*time.Minute, f.NextCooldownEnd(f.world.Now()))

	f.world.Run(4 * time.Minute)
	assert.Equal(t, 2, f.CooldownLeft(f.pool))
	assert.Equal(t, engine.Never, f.NextCooldownEnd(f.world.Now()))
}

func TestWindowPacingHasNoCooldown(t *testing.T) {
	f := newFleet(1, karpenter.Settings{Pacing: karpenter.Window, DriftInterval: 10 * time.Minute}, budgets("{nodes: '1'}")...)
	f.world.SetDisruption(f.adopt(), "Drifted")
	assert.Equal(t, math.MaxInt32, f.CooldownLeft(f.pool))
	assert.Equal(t, engine.Never, f.NextCooldownEnd(0))
}
