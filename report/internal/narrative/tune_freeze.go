package narrative

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

func freezePhrase(freezes []string) string { return "no eviction for drift in " + words.List(freezes) }

func hasFreeze(freezes []result.PoolFreeze, pool string) bool {
	return slices.ContainsFunc(freezes, func(f result.PoolFreeze) bool { return f.NodePool == pool })
}

// freezes tells each pool's frozen hours, how early its budgets close, and what shows that this is early enough.
func (p *story) freezes(freezes []result.PoolFreeze) {
	if len(freezes) == 0 {
		return
	}
	table := page.NewTable("POOL", "FREEZE", "LONGEST DRAIN", "CLOSES EARLY BY", "BLOCKS DRIFT (UTC)")
	for _, f := range freezes {
		drain := lo.Ternary(f.LongestDrainSeconds > 0, units.Rounded(f.LongestDrainSeconds), "none")
		withLead := lo.FilterMap(f.Budgets, func(b result.Budget, i int) (string, bool) {
			return fmt.Sprintf("%q for %s", b.Schedule, b.Duration), i%2 == 0
		})
		table.Add(f.NodePool, strings.Join(f.Hours, "; "), drain, units.Rounded(f.LeadSeconds), strings.Join(withLead, "; "))
	}
	p.Add(page.Break{}, table)
	p.Paragraph("A budget of 0 stops only new drains, so each freeze closes early: by the longest time from a node being " +
		"chosen to its last eviction, and a margin of about a quarter or 5m, whichever is more. Keep each pair of " +
		"budgets together: the first closes early, and the second marks the hours in which frozenEvictions counts.")
	most := func(figure func(result.PoolFreeze) float64) float64 {
		return lo.Max(lo.Map(freezes, func(f result.PoolFreeze, _ int) float64 { return figure(f) }))
	}
	if seasons := most(func(f result.PoolFreeze) float64 { return f.SeasonsSeconds }); seasons > 0 {
		p.Say("Schedules are in UTC, so covering both summer and winter time closes %s more each week.", units.Rounded(seasons))
	}
	if runs := lo.SumBy(freezes, func(f result.PoolFreeze) int { return f.ClosingRuns }); runs > 0 {
		p.Say("In %s with drift just before the budgets close, in January and in July, nothing was evicted for drift in "+
			"the frozen hours. Such a rollout waits for them to end, and took up to %s.", words.Count(runs, "run"),
			units.Rounded(most(func(f result.PoolFreeze) float64 { return f.ClosingRolloutSeconds })))
	}
}
