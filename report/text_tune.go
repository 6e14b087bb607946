package report

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/driftsim/driftsim/sim/result"
)

// TuneText writes a sweep that has a Tuning for people: the setting to deploy and
// its YAML, or else the closest miss and what would help.
func TuneText(w io.Writer, sweep *result.Sweep) error {
	var p page
	p.tuning(sweep)
	p.assumptions(sweep.Assumptions)
	return p.writeTo(w)
}

func (p *page) tuning(sweep *result.Sweep) {
	if inDoubt(sweep) {
		p.prose("", confirmation(sweep))
		p.gap()
	}
	if sweep.Recommendation != nil {
		p.recommendation(sweep)
	} else {
		p.closestMiss(sweep)
	}
	p.standings(sweep)
	if disputed(sweep) {
		p.difference(sweep.Verification.FirstDifference)
	}
}

func (p *page) recommendation(sweep *result.Sweep) {
	rec, t := sweep.Recommendation, sweep.Tuning
	p.say("Recommended: %s. The rollout takes %s (p95), and %s stays at least %s warm.",
		settingName(sweep.Axes, rec.Settings), p95Time(rec.Search), rec.Search.Workload, result.Percent(rec.Search.WarmShare))
	p.prose("", gain(t.Today, rec.Search))
	p.say("The goal is %s. It held on %d of %d seeds, and on %d of %d fresh ones, where the rollout takes %s.",
		goalPhrase(sweep), rec.Search.Kept, rec.Search.Seeds, rec.Fresh.Kept, rec.Fresh.Seeds, p95Time(rec.Fresh))
	switch real := rec.Karpenter; {
	case real != nil:
		p.say("On the real controllers it held on %d of %d seeds; %s", real.Kept, real.Seeds, agreementOf(sweep.Verification).evidence())
	case sweep.Engine == fastEngine && !inDoubt(sweep):
		p.say("It was not confirmed on the real controllers; `driftsim tune --verify` asks for it.")
	}

	p.heading("Replace the budgets of each NodePool with these, which are the ones simulated:")
	p.budgets(rec.NodePools)
	if slices.ContainsFunc(sweep.Cells, func(c result.Cell) bool { return c.IntervalSeconds > 0 && maps.Equal(c.Settings, rec.Settings) }) {
		p.heading(fmt.Sprintf("The last budget is the interval. It follows the clock, so a rollout that begins between two windows takes up to %s longer.", rec.Settings["interval"]))
	}
	if len(rec.PDBs) > 0 {
		p.heading("The result also needs this size of PDB, in place of any minAvailable:")
		size := rec.Settings["pdb"] // a count must stay a number
		p.snippet(append(comments("PodDisruptionBudget ", rec.PDBs), "spec:", "  maxUnavailable: "+size)...)
	}
	if len(rec.DoNotDisrupt) > 0 {
		p.heading("The result also needs this annotation. Adding it restarts the pods, so do that before the rollout:")
		p.snippet(append(comments("", rec.DoNotDisrupt), "spec:", "  template:", "    metadata:", "      annotations:",
			"        karpenter.sh/do-not-disrupt: "+strconv.Quote(rec.Settings["doNotDisrupt"]))...)
	}
}

func comments(kind string, objects map[string]string) (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(objects)) {
		lines = append(lines, "# "+kind+name)
	}
	return lines
}

// settingName leaves out the manifests that stay as they are.
func settingName(axes []result.Axis, settings map[string]string) string {
	changed := slices.DeleteFunc(slices.Clone(axes), func(a result.Axis) bool { return settings[a.Name] == "unchanged" })
	return cell{Cell: result.Cell{Settings: settings}}.name(changed)
}

func p95Time(s result.Standing) string {
	if s.RolloutSeconds == nil {
		return "unfinished"
	}
	return span(*s.RolloutSeconds)
}

func gain(today, best result.Standing) string {
	if today.RolloutSeconds == nil {
		return fmt.Sprintf("With today's settings the rollout does not finish, and they keep to the goal on %d of %d seeds.", today.Kept, today.Seeds)
	}
	saved := *today.RolloutSeconds - *best.RolloutSeconds
	change := "as fast"
	switch {
	case saved >= 1:
		change = fmt.Sprintf("%s (%s) faster", span(saved), percent(saved / *today.RolloutSeconds))
	case saved <= -1:
		change = span(-saved) + " slower"
	}
	switch {
	case today.Verdict != result.Meets:
		return fmt.Sprintf("Today's settings take %s but miss the goal on %d of %d seeds, with %s at %s warm. The recommendation is %s.",
			p95Time(today), today.Seeds-today.Kept, today.Seeds, today.Workload, result.Percent(today.WarmShare), change)
	case saved < 1:
		return fmt.Sprintf("Today's settings meet the goal too and take %s, so a change gains no time.", p95Time(today))
	}
	return fmt.Sprintf("Today's settings meet the goal too, but take %s. The recommendation is %s.", p95Time(today), change)
}

func goalPhrase(sweep *result.Sweep) string {
	goal := sweep.Tuning.Goal
	byShare := map[float64][]string{}
	for _, name := range slices.Sorted(maps.Keys(goal.MinAvailable)) {
		byShare[goal.MinAvailable[name]] = append(byShare[goal.MinAvailable[name]], name)
	}
	var parts []string
	for _, share := range slices.Backward(slices.Sorted(maps.Keys(byShare))) {
		parts = append(parts, result.Percent(share)+" warm for "+list(byShare[share]))
	}
	if goal.DeadlineSeconds != nil {
		parts = append(parts, "a rollout within "+span(*goal.DeadlineSeconds))
	}
	if goal.MaxExtraNodes != nil {
		parts = append(parts, "at most "+count(*goal.MaxExtraNodes, "extra node"))
	}
	return strings.Join(parts, "; ")
}

var missedWhere = map[result.Verdict]string{
	result.MissesFreshSeeds: " that were fresh, after it had passed the search", result.MissesOnKarpenter: " on the real controllers, after it had passed on the fast engine",
}

func (p *page) closestMiss(sweep *result.Sweep) {
	miss := sweep.Tuning.ClosestMiss
	p.say("No setting meets the goal of %s.", goalPhrase(sweep))
	sentence := fmt.Sprintf("Closest miss: %s. It keeps to the goal on %d of %d seeds%s: ",
		settingName(sweep.Axes, miss.Settings), miss.Kept, miss.Seeds, missedWhere[miss.Verdict])
	if miss.RolloutSeconds == nil {
		sentence += joined(", ", "the rollout does not finish", heldBy(result.Run{Blockers: miss.Blockers})) + "."
	} else {
		sentence += fmt.Sprintf("the rollout takes %s (p95) with %s, and %s falls to %s warm.",
			p95Time(miss.Standing), count(miss.ExtraNodes, "extra node"), miss.Workload, result.Percent(miss.WarmShare))
	}
	p.prose("", sentence)
	p.heading("What would help")
	for _, advice := range miss.Advice[:min(len(miss.Advice), tableRows)] {
		p.prose("  - ", advice)
	}
	if more := len(miss.Advice) - tableRows; more > 0 {
		p.prose("  - ", fmt.Sprintf("JSON has %d more.", more))
	}
}

func (p *page) standings(sweep *result.Sweep) {
	t := sweep.Tuning
	rows := [][]string{{"", "SETTING", "ROLLOUT", "LEAST WARM", "EXTRA NODES", "GOAL HELD"}}
	add := func(role string, s result.Standing) {
		name := "as in the input"
		if len(s.Settings) > 0 {
			name = settingName(sweep.Axes, s.Settings)
		}
		rows = append(rows, []string{role, name, p95Time(s), result.Percent(s.WarmShare), strconv.Itoa(s.ExtraNodes), fmt.Sprintf("%d/%d", s.Kept, s.Seeds)})
	}
	if rec := sweep.Recommendation; rec != nil {
		add("recommended", rec.Search)
	} else {
		add("closest miss", t.ClosestMiss.Standing)
	}
	for _, s := range t.RunnersUp {
		add("runner-up", s)
	}
	add("today", t.Today)
	p.gap()
	p.table(rows)
	p.gap()
	p.prose("  ", "Each figure holds on 95% of the seeds. Least warm is of the workload with the least to spare. "+searched(sweep))
}

var verdictPhrases = []struct {
	verdict result.Verdict
	phrase  string
}{
	{result.Meets, "met the goal"}, {result.Misses, "missed it"}, {result.MissesFreshSeeds, "missed it on fresh seeds"},
	{result.MissesOnKarpenter, "missed it on the real controllers"}, {result.Slower, "could not be the fastest"},
}

func searched(sweep *result.Sweep) string {
	var parts []string
	for _, v := range verdictPhrases {
		if n := countCells(cellsOf(sweep), func(c cell) bool { return c.Standing.Verdict == v.verdict }); n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, v.phrase))
		}
	}
	return fmt.Sprintf("Of %s tried, %s. Scenario %s, engine %s.", count(len(sweep.Cells), "setting"), strings.Join(parts, ", "), sweep.Scenario, sweep.Engine)
}
