package karpenter_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clocktesting "k8s.io/utils/clock/testing"
	"pgregory.net/rapid"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/models/internal/modeltest"
	"github.com/driftsim/driftsim/models/karpenter"
)

func anyOpenings(t *rapid.T) karpenter.Openings {
	minutes := func(least, most int) *rapid.Generator[time.Duration] {
		return rapid.Map(rapid.IntRange(least, most), func(n int) time.Duration { return time.Duration(n) * time.Minute })
	}
	odd := rapid.SampledFrom([]time.Duration{150 * time.Second, 200 * time.Second, 450 * time.Second})
	return karpenter.Openings{
		Interval: rapid.OneOf(minutes(2, 60), minutes(2, 24*60), odd).Draw(t, "interval"),
		Offset:   minutes(0, 59).Draw(t, "offset"),
	}
}

func TestKarpenterSeesEachOpeningOpenForExactlyAMinute(t *testing.T) {
	modeltest.Check(t, func(t *rapid.T) {
		openings := anyOpenings(t)
		budgets := openings.Budgets()
		require.LessOrEqual(t, len(budgets), 25)
		blocked := func(at time.Time) bool {
			return slices.ContainsFunc(budgets, func(b karpv1.Budget) bool {
				active, err := b.IsActive(clocktesting.NewFakeClock(at))
				require.NoError(t, err)
				return active
			})
		}
		opens := openings.After(modeltest.Monday.Add(anyTime(t)))
		next := openings.After(opens)
		require.False(t, blocked(opens) || blocked(opens.Add(time.Minute-1)))
		require.True(t, blocked(opens.Add(-1)) && blocked(opens.Add(time.Minute)) && blocked(opens.Add(next.Sub(opens)/2)))
		require.GreaterOrEqual(t, next.Sub(opens), openings.Interval.Truncate(time.Minute))
		require.Less(t, next.Sub(opens), 2*openings.Interval)
	})
}

func TestEightOpeningsAnHourTakeTwoBudgets(t *testing.T) {
	assert.Equal(t, budgets(`{nodes: '0', reasons: [Drifted], schedule: '9-59/15 * * * *', duration: 6m},
		{nodes: '0', reasons: [Drifted], schedule: '1-59/15 * * * *', duration: 7m}`),
		karpenter.Openings{Interval: 450 * time.Second}.Budgets())
}

func TestOpeningsAreFoundAgainAmongOtherBudgets(t *testing.T) {
	others := budgets(`{nodes: '2'}, {nodes: '0', schedule: '0 9 * * mon-fri', duration: 8h}`)
	modeltest.Check(t, func(t *rapid.T) {
		openings, kept := anyOpenings(t), others
		if openings.Interval <= time.Hour {
			kept = slices.Concat(others, budgets(`{nodes: '0', reasons: [Drifted], schedule: '51 7 * * *', duration: 9h9m}`))
		}
		rest, interval := karpenter.WithoutOpenings(slices.Concat(kept, openings.Budgets()))
		require.Equal(t, kept, rest)
		if openings.Interval <= 20*time.Minute {
			require.Equal(t, openings.Interval, interval)
		}
	})
	nightly := budgets(`{nodes: '0', reasons: [Drifted], schedule: '0 6 * * *', duration: 16h}`)
	rest, interval := karpenter.WithoutOpenings(nightly)
	assert.Equal(t, nightly, rest)
	assert.Zero(t, interval)
}
