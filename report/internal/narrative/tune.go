package narrative

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// tuning tells the setting to deploy and its YAML, or else the closest miss and what would help.
func (p *story) tuning(sweep *result.Sweep) {
	if InDoubt(sweep) || sweep.Interrupted {
		p.Prose(lo.Ternary(sweep.Interrupted, sweep.Unconfirmed, Confirmation(sweep)))
		p.Add(page.Break{})
	}
	if sweep.Recommendation != nil {
		p.recommendation(sweep)
	} else {
		p.closestMiss(sweep)
		p.Prose(sweep.Unconfirmed)
	}
	p.EndVerdict()
	p.unprotected(sweep.Tuning)
	p.editedPlan(sweep)
	p.standings(sweep)
	p.dispute(sweep)
}

func (p *story) recommendation(sweep *result.Sweep) {
	rec, t := sweep.Recommendation, sweep.Tuning
	chosen, _, _ := digest.Chosen(sweep)
	p.Prose(unprotectedOutage(t, chosen.Runs))
	if news := newsOf(otherHarm(t, chosen.Runs), sweep.Checks(), chosen.Runs); len(news) > 0 {
		p.Say("Even with the recommended setting: %s", strings.Join(news, " "))
	}
	p.Say("Recommended: %s. The rollout takes %s (p95)%s.", planName(sweep, rec.Settings, rec.Pools), p95Time(rec.Search),
		leastWarm(t.Goal, rec.Search))
	p.Prose(unprotectedCount(t))
	p.Prose(fasterWithEdits(t))
	p.Prose(gain(t.Goal, t.Today, rec.Search))
	p.Prose(effects(rec))
	p.Prose(distanceFromFastest(t.Fastest, rec.Search, len(t.Freezes) > 0))
	goal := GoalPhrase(t.Goal)
	if len(t.Goal.MinAvailable) > 0 && slices.ContainsFunc(t.Unprotected, func(u result.Unprotected) bool { return u.Replicas > 1 }) {
		goal += "; the unprotected must fall no further than one node's drain takes them"
	}
	held := fmt.Sprintf("The goal is %s. It held on %d of %d seeds", goal, rec.Search.Kept, rec.Search.Seeds)
	if sweep.Interrupted {
		p.Say("%s so far.", held)
	} else {
		p.Say("%s, and on %d of %d fresh ones, where the rollout takes %s.", held, rec.Fresh.Kept, rec.Fresh.Seeds,
			p95Time(rec.Fresh))
		p.winnerConfirmed(sweep)
	}
	p.poolPlans(rec.Pools)
	p.freezes(t.Freezes)
	p.newBudgets(rec, t.Freezes)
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
	p.EndVerdict() // which ends with the last YAML to deploy
	p.intervalNote(rec.Pools)
}

// leastWarm tells of the workload with the least to spare. Among many with the default goal, none stands out.
func leastWarm(goal result.Goal, s result.Standing) string {
	if s.Workload == "" || len(goal.ByDefault) > fewNames && slices.Contains(goal.ByDefault, s.Workload) {
		return ""
	}
	return fmt.Sprintf(", and %s stays at least %s warm", s.Workload, result.Percent(s.WarmShare))
}

// effects says what a plan buys for the workloads, and what it costs any of them.
func effects(rec *result.Recommendation) string {
	told := func(list []result.Effect, how string) string {
		if len(list) == 0 {
			return ""
		}
		e := list[0]
		most := fmt.Sprintf("falls to %s warm on average, against %s today", result.Percent(e.WarmShare), result.Percent(e.TodayWarmShare))
		if math.Abs(e.OutageSeconds-e.TodayOutageSeconds) >= 1 {
			most = fmt.Sprintf("is down for %s on average, against %s today", units.Rounded(e.OutageSeconds),
				units.Rounded(e.TodayOutageSeconds))
		}
		return fmt.Sprintf("%s %s %s: %s %s.", words.Count(len(list), "workload"), english.PluralWord(len(list), "fares", "fare"),
			how, e.Workload, most)
	}
	return words.Joined(" ", told(rec.Warmer, "better for it"), told(rec.Worse, "worse"))
}

func distanceFromFastest(fastest *result.Standing, plan result.Standing, frozen bool) string {
	if fastest == nil || fastest.MedianSeconds == nil || plan.MedianSeconds == nil {
		return ""
	}
	limit := fmt.Sprintf("With no budget at all, and only the PDBs%s to hold it back, a typical rollout takes %s",
		lo.Ternary(frozen, " and the freeze", ""), units.Rounded(*fastest.MedianSeconds))
	times := *plan.MedianSeconds / max(*fastest.MedianSeconds, 1)
	switch longer := *plan.MedianSeconds - *fastest.MedianSeconds; {
	case times < 1.05 && longer < 10*60:
		return limit + ", so this is about as fast as it can go."
	case times < 2:
		return fmt.Sprintf("%s; this takes %s longer.", limit, units.Rounded(longer))
	}
	return fmt.Sprintf("%s; this takes %.1f times as long.", limit, times)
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

func p95Time(s result.Standing) string { return timeOrUnfinished(s.RolloutSeconds) }

// worstHit names the workload that fell furthest below its goal, if one did.
func worstHit(goal result.Goal, s result.Standing) string {
	if s.WarmShare >= goal.MinAvailable[s.Workload] {
		return ""
	}
	return fmt.Sprintf(", with %s at %s warm", s.Workload, result.Percent(s.WarmShare))
}

func gain(goal result.Goal, today, best result.Standing) string {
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
		return fmt.Sprintf("Today's settings take %s but miss the goal on %d of %d seeds%s. The recommendation is %s.",
			p95Time(today), today.Seeds-today.Kept, today.Seeds, worstHit(goal, today), change)
	case saved < 1:
		return fmt.Sprintf("Today's settings meet the goal too and take %s, so a change gains no time.", p95Time(today))
	}
	return fmt.Sprintf("Today's settings meet the goal too, but take %s. The recommendation is %s.", p95Time(today), change)
}

// GoalPhrase says what a tuning must achieve.
func GoalPhrase(goal result.Goal) string {
	byShare := map[float64][]string{}
	for _, name := range lo.Without(slices.Sorted(maps.Keys(goal.MinAvailable)), goal.ByDefault...) {
		byShare[goal.MinAvailable[name]] = append(byShare[goal.MinAvailable[name]], name)
	}
	var parts []string
	for _, share := range slices.Backward(slices.Sorted(maps.Keys(byShare))) {
		parts = append(parts, result.Percent(share)+" warm for "+workloadNames(byShare[share]))
	}
	if len(goal.ByDefault) > 0 {
		parts = append(parts, "90% warm, or one pod at a time, for "+workloadNames(goal.ByDefault))
	}
	if len(parts) == 0 {
		parts = append(parts, "to take no workload lower than one node's drain does")
	}
	if goal.DeadlineSeconds != nil {
		parts = append(parts, "a rollout within "+units.Rounded(*goal.DeadlineSeconds))
	}
	if len(goal.Freezes) > 0 {
		parts = append(parts, freezePhrase(goal.Freezes))
	}
	if goal.MaxExtraNodes != nil {
		parts = append(parts, "at most "+words.Count(*goal.MaxExtraNodes, "extra node"))
	}
	return strings.Join(parts, "; ")
}

// fewNames is the most workloads that a sentence names.
const fewNames = 3

func workloadNames(names []string) string {
	if len(names) > fewNames {
		return words.Count(len(names), "workload")
	}
	return words.List(names)
}

var missedWhere = map[result.Verdict]string{
	result.MissesFreshSeeds:  " that were fresh, after it had passed the search",
	result.MissesOnKarpenter: " on the real controllers, after it had passed on the fast engine",
}

func (p *story) closestMiss(sweep *result.Sweep) {
	miss := sweep.Tuning.ClosestMiss
	p.Say("No setting meets the goal of %s.", GoalPhrase(sweep.Tuning.Goal))
	sentence := fmt.Sprintf("Closest miss: %s. It keeps to the goal on %d of %d seeds%s: ",
		planName(sweep, miss.Settings, miss.Pools), miss.Kept, miss.Seeds, missedWhere[miss.Verdict])
	if miss.RolloutSeconds == nil {
		sentence += words.Joined(", ", "the rollout does not finish",
			words.HeldBy(result.Run{Blockers: miss.Blockers})) + "."
	} else {
		sentence += fmt.Sprintf("the rollout takes %s (p95) and %s%s.",
			p95Time(miss.Standing), words.Count(miss.ExtraNodes, "extra node"), worstHit(sweep.Tuning.Goal, miss.Standing))
	}
	p.Prose(sentence)
	if miss.Nearest != nil {
		p.Say("The nearest goal that it keeps is %s.", easedParts(sweep.Tuning.Goal, *miss.Nearest))
	}
	closest, _, _ := digest.Chosen(sweep)
	p.Prose(unprotectedOutage(sweep.Tuning, closest.Runs))
	p.Prose(strings.Join(newsOf(otherHarm(sweep.Tuning, closest.Runs), nil, closest.Runs), " "))
	p.Prose(fasterWithEdits(sweep.Tuning))
	p.poolPlans(miss.Pools)
	p.whatWouldHelp(miss.Advice)
}

// easedParts tells the parts of a goal that differ from what was asked.
func easedParts(asked, nearest result.Goal) string {
	eased := lo.PickBy(nearest.MinAvailable, func(name string, share float64) bool { return share < asked.MinAvailable[name] })
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(eased)) {
		parts = append(parts, result.Percent(eased[name])+" warm for "+name)
	}
	if len(parts) > fewNames {
		parts = []string{fmt.Sprintf("a lower share for %s, as below", words.Count(len(parts), "workload"))}
	}
	if lo.FromPtr(nearest.DeadlineSeconds) > lo.FromPtr(asked.DeadlineSeconds) {
		parts = append(parts, "a rollout within "+units.Rounded(*nearest.DeadlineSeconds))
	}
	if !slices.Equal(nearest.Freezes, asked.Freezes) {
		parts = append(parts, lo.Ternary(len(nearest.Freezes) > 0, freezePhrase(nearest.Freezes), "one with no freeze"))
	}
	if lo.FromPtr(nearest.MaxExtraNodes) > lo.FromPtr(asked.MaxExtraNodes) {
		parts = append(parts, "at most "+words.Count(*nearest.MaxExtraNodes, "extra node"))
	}
	return lo.CoalesceOrEmpty(strings.Join(parts, "; "), "the same, on fewer seeds")
}

func (p *story) standings(sweep *result.Sweep) {
	t := sweep.Tuning
	table := page.NewTable("", "SETTING", "ROLLOUT", "LEAST WARM", "EXTRA NODES", "GOAL HELD")
	add := func(role string, s result.Standing) {
		name := "as in the input"
		switch {
		case len(s.Settings) == 0:
		case len(t.Searches) > 1:
			name = "as above"
		default:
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
	verdicts := lo.Map(sweep.Cells, func(c result.Cell, _ int) result.Verdict { return c.Standing.Verdict })
	if searches := sweep.Tuning.Searches; len(searches) > 1 {
		tried := lo.FlatMap(searches, func(s result.PoolSearch, _ int) []result.PoolTrial { return s.Tried })
		verdicts = lo.Map(tried, func(t result.PoolTrial, _ int) result.Verdict { return t.Verdict })
	}
	var parts []string
	for _, v := range verdictPhrases {
		if n := lo.Count(verdicts, v.verdict); n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, v.phrase))
		}
	}
	return fmt.Sprintf("Of %s tried, %s. %s.", words.Count(len(verdicts), "setting"),
		strings.Join(parts, ", "), words.Simulated(sweep.Scenario, sweep.KarpenterVersion, sweep.Engine))
}
