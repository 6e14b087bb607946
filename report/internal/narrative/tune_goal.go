package narrative

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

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
	p.Prose(strings.Join(newsOf(otherHarm(sweep.Tuning, closest.Runs), nil, closest.Runs, underClosestMiss), " "))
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
