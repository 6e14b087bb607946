package narrative

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// merge says whether a change to manifests drifts nodes by itself, and what that rollout does.
func (p *story) merge(c *result.Comparison) {
	m := c.Merge
	switch {
	case m == nil:
		return
	case m.Unknown != "":
		p.Say("Whether merging it drifts nodes is not known: %s.", m.Unknown)
		return
	case len(m.Runs) == 0:
		p.Prose("Merging it drifts no node.")
		return
	}
	takes := ""
	if m.RolloutSeconds != nil {
		takes = fmt.Sprintf("That rollout takes about %s%s.", units.Rounded(*m.RolloutSeconds),
			lo.Ternary(mayMeetAFreeze(m.Runs[0]), ", or more if it meets a freeze", ""))
	} else if m.NodesDrifted > 0 {
		takes = words.Joined(", ", "That rollout does not finish", words.HeldBy(m.Runs...)) + "."
	}
	news := lo.CoalesceSliceOrEmpty(WorstNews(nil, m.Runs...), []string{lowestShare(m.Runs)})
	harms := lo.Without(m.Harms, "That rollout never finishes.") // which takes has said
	p.Prose(words.Joined(" ", slices.Concat([]string{"Merging it " + mergeDoes(m) + ".", takes}, harms, news,
		[]string{singleReplicas(m.Runs...)})...))
}

// mayMeetAFreeze reports whether a pool that drifts blocks that for an hour or more at a time.
func mayMeetAFreeze(run result.Run) bool {
	return slices.ContainsFunc(lo.Keys(run.Pools), func(pool string) bool {
		return slices.ContainsFunc(run.Budgets[pool], func(b result.Budget) bool {
			length, _ := time.ParseDuration(b.Duration) // there is none without a schedule
			return length >= time.Hour && blocksDrift(b)
		})
	})
}

// mergeDoes completes "Merging it". It is empty if no node is known to go.
func mergeDoes(m *result.Merge) string {
	if m == nil {
		return ""
	}
	var does []string
	if m.NodesDrifted > 0 {
		does = append(does, fmt.Sprintf("drifts %d of %s", m.NodesDrifted, words.Count(m.StartingNodes, "node")))
	}
	if m.NodesDeleted > 0 {
		does = append(does, fmt.Sprintf("deletes %s with their NodePool, past any budget", words.Count(m.NodesDeleted, "node")))
	}
	return words.List(does)
}

// nextRollout says how long the next AMI rollout takes after a change to manifests.
func (p *story) nextRollout(c *result.Comparison) {
	change, found := lo.Find(c.Changes, func(change result.Change) bool { return change.Measure == digest.RolloutTime })
	switch {
	case c.Merge == nil || !found:
	case change.Finding == result.Same:
		p.Say("The next AMI rollout takes %s, as before.", units.Rounded(change.New))
	default:
		p.Say("The next AMI rollout takes %s, where it took %s%s.", units.Rounded(change.New), units.Rounded(change.Base),
			lo.Ternary(change.MayBeChance(), ", a difference that may be chance", ""))
	}
}

// lowestShare names the workload of several replicas that falls furthest in some runs.
func lowestShare(runs []result.Run) string {
	lowest, sentence := 1.0, ""
	for _, run := range runs {
		for _, name := range slices.Sorted(maps.Keys(run.Workloads)) {
			if w := run.Workloads[name]; w.MinWarmShare < lowest && w.Replicas > 1 && w.Job == nil {
				lowest, sentence = w.MinWarmShare, fmt.Sprintf("%s falls to %s warm.", name, result.Percent(w.MinWarmShare))
			}
		}
	}
	return sentence
}

// EditsBehind tells the edits of some objects: as the cause if it is sure, and otherwise as suspects.
func EditsBehind(c *result.Comparison, objects []string, sure bool) string {
	edits := lo.Filter(c.Edits, func(e result.Edit, _ int) bool { return slices.Contains(objects, e.Object) })
	switch {
	case len(edits) == 0:
		return ""
	case !sure:
		names := lo.Map(objects, func(object string, _ int) string { return editedName(object) })
		return fmt.Sprintf("No one edit was shown to be behind it; those of %s may be.", tree.Enumerate(names, fewNames))
	}
	told := lo.Map(edits[:min(len(edits), 2)], func(e result.Edit, _ int) string {
		return words.Joined(" ", EditPhrase(e), lo.Ternary(e.File == "", "", "("+placeOf(e).String()+")"))
	})
	return fmt.Sprintf("%s: %s%s.", english.PluralWord(len(edits), "The edit", "The edits"), strings.Join(told, "; "),
		andOthers(len(edits)-len(told), "edit"))
}

func editedName(object string) string {
	return lo.Ternary(object == result.ScenarioObject, "the Scenario", words.ObjectName(object))
}

// EditPhrase says what an edit does, without a full stop.
func EditPhrase(e result.Edit) string {
	if e.Path == "" {
		return fmt.Sprintf("%s is %s", editedName(e.Object), e.Kind)
	}
	return fmt.Sprintf("in %s, `%s` %s", editedName(e.Object), e.Path, valueChange(e))
}

func valueChange(e result.Edit) string {
	switch {
	case e.Kind == result.Changed && e.Base != "" && e.New != "":
		return fmt.Sprintf("goes from `%s` to `%s`", e.Base, e.New)
	case e.Kind == result.Added && e.New != "":
		return fmt.Sprintf("is added as `%s`", e.New)
	case e.Kind == result.Removed && e.Base != "":
		return fmt.Sprintf("is removed, and was `%s`", e.Base)
	}
	return "is " + string(e.Kind)
}

// edits lists the edits, unless the failures have told them all.
func (p *story) edits(c *result.Comparison) {
	if !c.Passed && len(c.Edits) == 1 && len(c.FailedChecks) == 0 {
		return
	}
	told := lo.Map(c.Edits[:min(len(c.Edits), tableRows)], func(e result.Edit, _ int) string {
		return lo.Capitalize(EditPhrase(e)[:1]) + EditPhrase(e)[1:] + "."
	})
	if more := len(c.Edits) - len(told); more > 0 {
		told = append(told, fmt.Sprintf("And %d more, which `--format json` lists.", more))
	}
	p.List("Edits", told)
}

// seedsUsed says how much a comparison of manifests simulated.
func seedsUsed(c *result.Comparison) string {
	if c.Seeds == 0 {
		return ""
	}
	return fmt.Sprintf("Each side had %d of at most %s; there were %s in all.", c.Seeds, words.Count(c.MostSeeds, "seed"),
		words.Count(c.Runs, "run"))
}
