package karpenter_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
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

// anyTime lies within 40 days, and often on a minute or just before one, where budgets change.
func anyTime(t *rapid.T) time.Duration {
	minute := time.Duration(rapid.IntRange(0, 40*24*60).Draw(t, "minute")) * time.Minute
	return minute + rapid.SampledFrom([]time.Duration{-1, 0, 1, 30 * time.Second}).Draw(t, "offset")
}

func TestADriftBudgetLeavesTheOneForRepairs(t *testing.T) {
	settings := karpenter.Settings{DriftBudget: "3", Behavior: release.For(release.Newest)}
	assert.Equal(t, budgets("{nodes: 10%, reasons: [Empty, Underutilized, Unhealthy]}, {nodes: '3', reasons: [Drifted]}"),
		settings.Budgets(budgets("{nodes: 10%}")))
}
