package narrative

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// planName names a tuning's setting: in full if the pools share it, and otherwise pool by pool.
func planName(sweep *result.Sweep, settings map[string]string, pools map[string]result.PoolPlan) string {
	if len(pools) < 2 {
		return digest.SettingName(sweep.Axes, settings)
	}
	changed := lo.Filter(slices.Sorted(maps.Keys(pools)), func(name string, _ int) bool { return pools[name].Changed })
	switch {
	case len(changed) == 0:
		return "today's budgets"
	case len(changed) > fewNames:
		return fmt.Sprintf("new budgets for %d of %d NodePools", len(changed), len(pools))
	}
	parts := lo.Map(changed, func(name string, _ int) string {
		return fmt.Sprintf("budget %s, interval %s for %s", pools[name].Budget, pools[name].Interval, name)
	})
	if len(changed) < len(pools) {
		parts = append(parts, "no change for the rest")
	}
	return strings.Join(parts, "; ")
}

// poolPlans is a table of the pools' settings, if there are several.
func (p *story) poolPlans(pools map[string]result.PoolPlan) {
	if len(pools) < 2 {
		return
	}
	table := page.NewTable("POOL", "BUDGET", "INTERVAL", "ROLLOUT", "TODAY", "FASTER WOULD HURT")
	for _, name := range slices.Sorted(maps.Keys(pools)) {
		plan := pools[name]
		budget := plan.Budget + lo.Ternary(plan.Changed, "", " (as today)")
		table.Add(name, budget, lo.Ternary(plan.Interval == "0s", "none", plan.Interval), words.TimeOrUnfinished(plan.RolloutSeconds),
			words.TimeOrUnfinished(plan.TodaySeconds), tree.Enumerate(plan.HeldBy, 1))
	}
	p.Add(page.Break{}, table)
}

// newBudgets gives the YAML of the pools that change.
func (p *story) newBudgets(rec *result.Recommendation, freezes []result.PoolFreeze) {
	changed := lo.PickBy(rec.NodePools, func(name string, _ []result.Budget) bool {
		plan, drifts := rec.Pools[name]
		// A result of a released version changes every pool.
		return rec.Pools == nil || plan.Changed || !drifts && hasFreeze(freezes, name)
	})
	if len(changed) == 0 {
		p.Paragraph("The budgets in the manifests stay as they are.")
		return
	}
	p.Paragraph("Replace the budgets of %s with these, which are the ones simulated:",
		lo.Ternary(len(changed) == 1, "this NodePool", "each of these NodePools"))
	p.budgets(changed)
}

// intervalNote says what the budgets of an interval do, if any pool has one.
func (p *story) intervalNote(pools map[string]result.PoolPlan) {
	longest := lo.Max(lo.MapToSlice(pools, func(_ string, plan result.PoolPlan) time.Duration {
		interval, _ := units.ParseDuration(plan.Interval) // the tuning wrote it
		return interval
	}))
	if longest == 0 {
		return
	}
	p.Paragraph("The scheduled budgets at the end make the interval, by leaving drift one minute in each. They follow "+
		"the clock, so a rollout that begins between two openings takes up to %s longer.", units.Short(longest))
}
