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
	p.leadWithDoubt(sweep)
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
	p.Prose(strings.Join(newsOf(otherHarm(t, chosen.Runs), sweep.Checks(), chosen.Runs, underRecommendation), " "))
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

func p95Time(s result.Standing) string { return words.TimeOrUnfinished(s.RolloutSeconds) }

// worstHit names the workload that fell furthest below its goal, if one did.
func worstHit(goal result.Goal, s result.Standing) string {
	if s.WarmShare >= goal.MinAvailable[s.Workload] {
		return ""
	}
	return fmt.Sprintf(", with %s at %s warm", s.Workload, result.Percent(s.WarmShare))
}

// howItMisses completes a sentence that says that a standing misses the goal.
func howItMisses(goal result.Goal, s result.Standing) string {
	switch {
	case worstHit(goal, s) != "":
		return worstHit(goal, s)
	case s.BrokeFreeze > 0:
		return ", by evicting in the frozen hours"
	case goal.DeadlineSeconds != nil && *s.RolloutSeconds > *goal.DeadlineSeconds:
		return ", by passing the deadline"
	case goal.MaxExtraNodes != nil && s.ExtraNodes > *goal.MaxExtraNodes:
		return ", with " + words.Count(s.ExtraNodes, "extra node")
	case len(goal.ByDefault) > 0 || len(goal.MinAvailable) == 0:
		return ", as a workload loses the pods of several nodes at once"
	}
	return ""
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
			p95Time(today), today.Seeds-today.Kept, today.Seeds, howItMisses(goal, today), change)
	case saved < 1:
		return fmt.Sprintf("Today's settings meet the goal too and take %s, so a change gains no time.", p95Time(today))
	}
	return fmt.Sprintf("Today's settings meet the goal too, but take %s. The recommendation is %s.", p95Time(today), change)
}
