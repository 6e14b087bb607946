package karpenter_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clocktesting "k8s.io/utils/clock/testing"
	"pgregory.net/rapid"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/models/internal/modeltest"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/models/karpenter/release"
)

func budgets(list string) []karpv1.Budget {
	return modeltest.Parse[karpv1.Disruption]("budgets: [" + list + "]").Budgets
}

func TestASweptBudgetChangesOnlyDrift(t *testing.T) {
	const (
		swept  = "{nodes: '3', reasons: [Drifted]}"
		office = "schedule: '0 9 * * 1-5', duration: 8h"
	)
	for _, c := range []struct{ written, want string }{
		{"", swept},
		{"{nodes: 10%}", "{nodes: 10%, reasons: [Empty, Underutilized]}, " + swept},
		{"{nodes: 100%, reasons: [Drifted]}", swept},
		{"{nodes: '1', reasons: [Drifted, Empty]}", "{nodes: '1', reasons: [Empty]}, " + swept},
		{"{nodes: '1', reasons: [Empty]}", "{nodes: '1', reasons: [Empty]}, " + swept},
		{"{nodes: '0', " + office + "}", "{nodes: '0', " + office + "}, " + swept},
		{"{nodes: 0%}", "{nodes: 0%}, " + swept},
		{"{nodes: '1', reasons: [Drifted], " + office + "}", "{nodes: '3', reasons: [Drifted], " + office + "}, " + swept},
	} {
		written := budgets(c.written)
		assert.Equal(t, budgets(c.want), karpenter.Settings{DriftBudget: "3"}.Budgets(written), c.written)
		assert.Equal(t, budgets(c.written), written, "the cells of a sweep share the written budgets")
	}
}

func TestOnlyWindowPacingAddsABudget(t *testing.T) {
	const written = "{nodes: 10%}"
	assert.Equal(t, budgets(written), karpenter.Defaults().Budgets(budgets(written)))
	assert.Equal(t, budgets(written),
		karpenter.Settings{Pacing: karpenter.Cooldown, DriftInterval: 5 * time.Minute}.Budgets(budgets(written)))
	assert.Equal(t,
		budgets(written+", {nodes: '0', reasons: [Drifted], schedule: '1-59/5 * * * *', duration: 4m}"),
		karpenter.Settings{Pacing: karpenter.Window, DriftInterval: 5 * time.Minute}.Budgets(budgets(written)))
}

func TestWindowIntervals(t *testing.T) {
	var minutes []float64
	for _, interval := range karpenter.WindowIntervals() {
		minutes = append(minutes, interval.Minutes())
	}
	assert.Equal(t, []float64{2, 3, 4, 5, 6, 10, 12, 15, 20, 30, 60, 120, 180, 240, 360, 480, 720, 1440}, minutes)
}

// anyTime lies within 40 days, and often on a minute or just before one, where budgets change.
func anyTime(t *rapid.T) time.Duration {
	minute := time.Duration(rapid.IntRange(0, 40*24*60).Draw(t, "minute")) * time.Minute
	return minute + rapid.SampledFrom([]time.Duration{-1, 0, 1, 30 * time.Second}).Draw(t, "offset")
}

func TestKarpenterSeesAWindowOpenForExactlyTheFirstMinute(t *testing.T) {
	modeltest.Check(t, func(t *rapid.T) {
		near := anyTime(t) + 24*time.Hour
		for _, interval := range karpenter.WindowIntervals() {
			window := karpenter.Settings{Pacing: karpenter.Window, DriftInterval: interval}.Budgets(nil)[0]
			opens := near.Truncate(interval)
			for _, at := range []time.Duration{near, opens - 1, opens, opens + time.Minute - 1, opens + time.Minute} {
				blocked, err := window.IsActive(clocktesting.NewFakeClock(modeltest.Monday.Add(at)))
				require.NoError(t, err)
				require.Equal(t, at%interval >= time.Minute, blocked, "every %v, at %v", interval, at)
			}
		}
	})
}

func TestADriftBudgetLeavesTheOneForRepairs(t *testing.T) {
	settings := karpenter.Settings{DriftBudget: "3", Behavior: release.For(release.Newest)}
	assert.Equal(t, budgets("{nodes: 10%, reasons: [Empty, Underutilized, Unhealthy]}, {nodes: '3', reasons: [Drifted]}"),
		settings.Budgets(budgets("{nodes: 10%}")))
}
