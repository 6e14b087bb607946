package narrative

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/driftsim/driftsim/report/internal/resulttest"
	"github.com/driftsim/driftsim/sim/result"
)

func TestWhyNamesTheWindow(t *testing.T) {
	run := resulttest.FinishedRun(4000)
	run.Budgets["default"] = []result.Budget{
		{Nodes: "1"}, {Nodes: "0", Schedule: "0 9 * * mon-fri", Duration: "8h"},
		{Nodes: "0", Reasons: []string{"Empty"}, Schedule: "@daily", Duration: "1h"},
	}
	run.Waits = []result.Wait{{Cause: "schedule", Object: "nodepool/default", Seconds: 3600},
		{Cause: "drain", Object: "nodepool/default", Seconds: 400}}
	assert.Equal(t, []string{"The rollout waited longest on a budget's schedule in NodePool default: 1h, or 90% of the time. " +
		`The pool's budgets at 0s allow no drift for 8h from each "0 9 * * mon-fri" (UTC).`}, why(&run))
}

func TestOnlyARealGapInConcurrencyGetsAReason(t *testing.T) {
	gap := func(cause string) *result.Blocker { return &result.Blocker{Cause: cause, Object: "nodepool/a"} }
	for want, c := range map[string]result.Concurrency{
		"never allowed a drifted node to start.":            {},
		"no node, although its budgets allowed up to 2 at ": {PeakAllowed: 2, MeanAllowed: 2, Gap: gap("limits")},
		"allowed up to 2. Drifted nodes waited on a full": {Peak: 2, PeakAllowed: 2, Mean: 1.9, MeanAllowed: 2,
			FullSeconds: 60, Gap: gap("controller")},
		"1.2 of the 18.0 allowed, mostly because Karpenter": {Peak: 3, PeakAllowed: 36, Mean: 1.2, MeanAllowed: 18,
			Gap: gap("replacement")},
		"because it waited on the limits of NodePool a.": {Peak: 1, PeakAllowed: 2, Mean: 1, MeanAllowed: 2,
			Gap: gap("limits")},
	} {
		assert.Contains(t, concurrency("a", c), want)
	}
}

func TestPreviewFoldsLikeDaysAndSumsDenseOnes(t *testing.T) {
	week, at := result.Week{NodePool: "default", Nodes: 12}, time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)
	allow := func(nodes *int, lasts time.Duration) {
		week.Allowances = append(week.Allowances, result.Allowance{From: at, Until: at.Add(lasts), Nodes: nodes})
		at = at.Add(lasts)
	}
	for range 5 {
		allow(new(0), 17*time.Hour+30*time.Minute)
		allow(new(2), 6*time.Hour+30*time.Minute)
	}
	allow(nil, 24*time.Hour)
	for range 24 {
		allow(new(1), time.Minute)
		allow(new(0), 59*time.Minute)
	}
	var out strings.Builder
	require.NoError(t, Preview(&result.Preview{Scenario: "shop", Contents: "1 NodePool",
		Weeks: []result.Week{week}}).WriteText(&out))
	assert.Equal(t, `Scenario shop is valid: 1 NodePool

Drift budget of NodePool default (12 nodes), in the week from 2026-01-05, UTC
  Mon-Fri  00:00-17:30                  no drift
           17:30-24:00                  2 nodes at once
  Sat      all day                      no limit
  Sun      24m a day, in 24 windows     1 node at once
           23h36m a day, in 24 windows  no drift
`, out.String())
}
