package narrative

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// tuning tells the setting to deploy and its YAML, or else the closest miss and what would help.
func (p *story) tuning(sweep *result.Sweep) {
	if InDoubt(sweep) {
		p.Prose(Confirmation(sweep))
		p.Add(page.Break{})
	}
	if sweep.Recommendation != nil {
		p.recommendation(sweep)
	} else {
		p.closestMiss(sweep)
		p.Prose(sweep.Unconfirmed)
	}
	p.EndVerdict()
	p.standings(sweep)
	p.dispute(sweep)
}

func (p *story) recommendation(sweep *result.Sweep) {
	rec, t := sweep.Recommendation, sweep.Tuning
	chosen, _, _ := digest.Chosen(sweep)
	if news := WorstNews(sweep.Checks(), chosen.Runs...); len(news) > 0 {
		p.Say("Even with the recommended setting: %s", strings.Join(news, " "))
	}
	p.Say("Recommended: %s. The rollout takes %s (p95), and %s stays at least %s warm.",
		digest.SettingName(sweep.Axes, rec.Settings), p95Time(rec.Search), rec.Search.Workload,
		result.Percent(rec.Search.WarmShare))
	p.Prose(singleReplicas(chosen.Runs...))
	p.Prose(gain(t.Today, rec.Search))
	p.Say("The goal is %s. It held on %d of %d seeds, and on %d of %d fresh ones, where the rollout takes %s.",
		GoalPhrase(sweep), rec.Search.Kept, rec.Search.Seeds, rec.Fresh.Kept, rec.Fresh.Seeds, p95Time(rec.Fresh))
	p.winnerConfirmed(sweep)

	p.Paragraph("Replace the budgets of each NodePool with these, which are the ones simulated:")
	p.budgets(rec.NodePools)
	if len(rec.PDBs)+len(rec.DoNotDisrupt) == 0 {
		p.EndVerdict() // which ends with the last YAML to deploy
	}
	paced := func(c result.Cell) bool { return c.IntervalSeconds > 0 && maps.Equal(c.Settings, rec.Settings) }
	if slices.ContainsFunc(sweep.Cells, paced) {
		p.Paragraph("The last budget is the interval. It follows the clock, "+
			"so a rollout that begins between two windows takes up to %s longer.", rec.Settings["interval"])
	}
	if len(rec.PDBs) > 0 {
		p.Paragraph("The result also needs this size of PDB, in place of any minAvailable:")
		size := rec.Settings["pdb"] // a count must stay a number
		p.Add(append(comments("PodDisruptionBudget ", rec.PDBs), "spec:", "  maxUnavailable: "+size))
	}
	if len(rec.DoNotDisrupt) > 0 {
		p.Paragraph("The result also needs this annotation. Adding it restarts the pods, so do that before the rollout:")
		p.Add(append(comments("", rec.DoNotDisrupt), "spec:", "  template:", "    metadata:", "      annotations:",
			"        karpenter.sh/do-not-disrupt: "+strconv.Quote(rec.Settings["doNotDisrupt"])))
	}
}

func (p *story) winnerConfirmed(sweep *result.Sweep) {
	switch real := sweep.Recommendation.Karpenter; {
	case real != nil:
		p.Say("On the real controllers it held on %d of %d seeds; %s", real.Kept, real.Seeds,
			agreementOf(sweep.Verification).evidence())
	case sweep.Unconfirmed != "" && !InDoubt(sweep):
		p.Prose(sweep.Unconfirmed)
	case sweep.Engine == FastEngine && !InDoubt(sweep):
		p.Say("It was not confirmed on the real controllers; `driftsim tune --verify` asks for it.")
	}
}

func comments(kind string, objects map[string]string) (lines page.YAML) {
	for _, name := range slices.Sorted(maps.Keys(objects)) {
		lines = append(lines, "# "+kind+name)
	}
	return lines
}

func p95Time(s result.Standing) string {
	if s.RolloutSeconds == nil {
		return "unfinished"
	}
	return units.Rounded(*s.RolloutSeconds)
}

func gain(today, best result.Standing) string {
	if today.RolloutSeconds == nil {
		return fmt.Sprintf("With today's settings the rollout does not finish, and they keep to the goal on %d of %d seeds.",
			today.Kept, today.Seeds)
	}
	saved := *today.RolloutSeconds - *best.RolloutSeconds
	change := "as fast"
	switch {
	case saved >= 1:
		change = fmt.Sprintf("%s (%s) faster", units.Rounded(saved), words.Percent(saved / *today.RolloutSeconds))
	case saved <= -1:
		change = units.Rounded(-saved) + " slower"
	}
	switch {
	case today.Verdict != result.Meets:
		return fmt.Sprintf("Today's settings take %s but miss the goal on %d of %d seeds, with %s at %s warm. "+
			"The recommendation is %s.",
			p95Time(today), today.Seeds-today.Kept, today.Seeds, today.Workload, result.Percent(today.WarmShare), change)
	case saved < 1:
		return fmt.Sprintf("Today's settings meet the goal too and take %s, so a change gains no time.", p95Time(today))
	}
	return fmt.Sprintf("Today's settings meet the goal too, but take %s. The recommendation is %s.", p95Time(today), change)
}

// GoalPhrase says what a tuning must achieve.
func GoalPhrase(sweep *result.Sweep) string {
	goal := sweep.Tuning.Goal
	byShare := map[float64][]string{}
	for _, name := range slices.Sorted(maps.Keys(goal.MinAvailable)) {
		byShare[goal.MinAvailable[name]] = append(byShare[goal.MinAvailable[name]], name)
	}
	var parts []string
	for _, share := range slices.Backward(slices.Sorted(maps.Keys(byShare))) {
		parts = append(parts, result.Percent(share)+" warm for "+words.List(byShare[share]))
	}
	if goal.DeadlineSeconds != nil {
		parts = append(parts, "a rollout within "+units.Rounded(*goal.DeadlineSeconds))
	}
	if goal.MaxExtraNodes != nil {
		parts = append(parts, "at most "+words.Count(*goal.MaxExtraNodes, "extra node"))
	}
	return strings.Join(parts, "; ")
}

var missedWhere = map[result.Verdict]string{
	result.MissesFreshSeeds:  " that were fresh, after it had passed the search",
	result.MissesOnKarpenter: " on the real controllers, after it had passed on the fast engine",
}

func (p *story) closestMiss(sweep *result.Sweep) {
	miss := sweep.Tuning.ClosestMiss
	p.Say("No setting meets the goal of %s.", GoalPhrase(sweep))
	sentence := fmt.Sprintf("Closest miss: %s. It keeps to the goal on %d of %d seeds%s: ",
		digest.SettingName(sweep.Axes, miss.Settings), miss.Kept, miss.Seeds, missedWhere[miss.Verdict])
	if miss.RolloutSeconds == nil {
		sentence += words.Joined(", ", "the rollout does not finish",
			words.HeldBy(result.Run{Blockers: miss.Blockers})) + "."
	} else {
		sentence += fmt.Sprintf("the rollout takes %s (p95) with %s, and %s falls to %s warm.",
			p95Time(miss.Standing), words.Count(miss.ExtraNodes, "extra node"), miss.Workload,
			result.Percent(miss.WarmShare))
	}
	p.Prose(sentence)
	closest, _, _ := digest.Chosen(sweep)
	p.worstNews(nil, closest.Runs...)
	p.Prose(singleReplicas(closest.Runs...))
	p.advice("What would help", miss.Advice)
}

func (p *story) standings(sweep *result.Sweep) {
	t := sweep.Tuning
	table := page.NewTable("", "SETTING", "ROLLOUT", "LEAST WARM", "EXTRA NODES", "GOAL HELD")
	add := func(role string, s result.Standing) {
		name := "as in the input"
		if len(s.Settings) > 0 {
			name = digest.SettingName(sweep.Axes, s.Settings)
		}
		table.Add(role, name, p95Time(s), result.Percent(s.WarmShare), strconv.Itoa(s.ExtraNodes),
			fmt.Sprintf("%d/%d", s.Kept, s.Seeds))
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
	p.Add(page.Break{}, table, page.Break{})
	p.Note("Each figure holds on 95% of the seeds. Least warm is of the workload with the least to spare. " +
		searched(sweep))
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
		n := lo.CountBy(sweep.Cells, func(c result.Cell) bool { return c.Standing.Verdict == v.verdict })
		if n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, v.phrase))
		}
	}
	return fmt.Sprintf("Of %s tried, %s. %s.", words.Count(len(sweep.Cells), "setting"),
		strings.Join(parts, ", "), words.Simulated(sweep.Scenario, sweep.KarpenterVersion, sweep.Engine))
}
