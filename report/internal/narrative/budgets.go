package narrative

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// isCooldown tells the interval that no budget expresses from the window, which one does.
func isCooldown(whatIf []string) bool {
	return slices.ContainsFunc(whatIf, func(setting string) bool { return strings.Contains(setting, "cooldown") })
}

func (p *story) pacing(maxStarts int, budgets map[string][]result.Budget, whatIf []string) {
	p.Paragraph("At most %s started in one drift interval in one NodePool.", words.Count(maxStarts, "replacement"))
	if isCooldown(whatIf) {
		p.Say("Cooldown pacing is a what-if, not deployable: these budgets alone will not keep the interval.")
	} else {
		p.Say("To deploy the interval, use these budgets, which are the ones simulated:")
	}
	p.budgets(budgets)
}

func (p *story) budgets(byPool map[string][]result.Budget) {
	for _, pool := range slices.Sorted(maps.Keys(byPool)) {
		lines := []string{"# NodePool " + pool, "spec:", "  disruption:", "    budgets:"}
		for _, b := range byPool[pool] {
			lines = append(lines, "      - "+budgetYAML(b))
		}
		p.Add(page.YAML(lines))
	}
}

func budgetYAML(b result.Budget) string {
	fields := []string{"nodes: " + strconv.Quote(b.Nodes)}
	if len(b.Reasons) > 0 {
		fields = append(fields, "reasons: ["+strings.Join(b.Reasons, ", ")+"]")
	}
	if b.Schedule != "" {
		fields = append(fields, "schedule: "+strconv.Quote(b.Schedule))
	}
	if b.Duration != "" {
		fields = append(fields, "duration: "+b.Duration)
	}
	return "{" + strings.Join(fields, ", ") + "}"
}

// windows lists the budgets that make each interval. They are the last of every pool's.
func (p *story) windows(cells []digest.Cell) {
	windows := map[float64][]result.Budget{}
	for _, c := range cells {
		if c.IntervalSeconds == 0 || isCooldown(c.WhatIf) || len(c.Budgets) == 0 {
			continue
		}
		budgets := c.Budgets[slices.Min(slices.Collect(maps.Keys(c.Budgets)))]
		// Each gap is a minute short of the interval, give or take rounding, but for the last of a day.
		others := lo.DropRightWhile(budgets, func(b result.Budget) bool {
			gap, _ := time.ParseDuration(b.Duration) // a budget with no schedule has none
			return b.Nodes == "0" && slices.Equal(b.Reasons, []string{"Drifted"}) && strings.HasSuffix(b.Schedule, " * * *") &&
				gap.Seconds() > c.IntervalSeconds-120 && gap.Seconds() < 2*c.IntervalSeconds
		})
		if len(others) < len(budgets) {
			windows[c.IntervalSeconds] = budgets[len(others):]
		}
	}
	if len(windows) == 0 {
		return
	}
	var table page.Table
	for _, seconds := range slices.Sorted(maps.Keys(windows)) {
		for i, b := range windows[seconds] {
			table.Add(lo.Ternary(i == 0, units.Rounded(seconds), ""), "- "+budgetYAML(b))
		}
	}
	p.Paragraph("To deploy an interval, add its window to each NodePool's spec.disruption.budgets. " +
		"Keep a drift budget beside it: alone, a window sets no limit while it is open. " +
		"`driftsim run` with --budget and --interval prints the whole list.")
	p.Add(table)
}
