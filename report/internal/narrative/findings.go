package narrative

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// findings tells what went badly in the runs, and then the remedies that no finding has told.
func (p *story) findings(runs ...result.Run) {
	found := FindingsOf(runs)
	p.listFindings(found)
	p.remedies(found, runs...)
}

func (p *story) remedies(found []result.Finding, runs ...result.Run) {
	remedies := lo.Uniq(lo.FlatMap(runs, func(run result.Run, _ int) []string { return run.Remedies }))
	p.advice("What would free it", slices.DeleteFunc(remedies, func(remedy string) bool {
		return slices.ContainsFunc(found, func(f result.Finding) bool { return strings.Contains(f.Text, remedy) })
	}))
}

// FindingsOf gives each finding of the runs once, worst first. It comes from a run that tried fixes, if one did.
func FindingsOf(runs []result.Run) (found []result.Finding) {
	for _, run := range runs {
		earlier := len(found)
		for _, f := range run.Findings {
			i := slices.IndexFunc(found[:earlier], func(seen result.Finding) bool {
				// One finding tells of all single replicas, and its object is whichever was down longest.
				sameObject := seen.Object == f.Object || f.Cause == result.SingleReplica
				return seen.Harm == f.Harm && seen.Cause == f.Cause && sameObject
			})
			if i < 0 {
				found = append(found, f)
			} else if found[i].Tried == 0 && f.Tried > 0 {
				found[i] = f
			}
		}
	}
	if len(runs) > 1 {
		slices.SortStableFunc(found, func(a, b result.Finding) int {
			return a.Harm.Compare(b.Harm)
		})
	}
	return found
}

func (p *story) listFindings(found []result.Finding) {
	if len(found) == 0 {
		return
	}
	heading := "Findings, worst first"
	groups := p.grouped(found)
	if shown := lo.SumBy(groups, func(alike []result.Finding) int { return len(alike) }); shown < len(found) {
		heading += fmt.Sprintf(" (%d of %d)", shown, len(found))
	}
	var points page.Points
	offered := map[string]int{} // the number of the finding under which each command stands
	for i, alike := range groups {
		f := alike[0]
		point := page.Point{Text: words.Joined(" ", f.Text, whereAndCost(f))}
		if f.Tried > 0 && len(f.Fixes) == 0 {
			point.Text += " Nothing safe that was tried helps."
		}
		if f.Tried == 0 && f.Untried > 0 {
			point.Text += " No fix was simulated for it."
		}
		if len(alike) > 1 {
			objects := lo.Map(alike[1:], func(other result.Finding, _ int) string { return words.ObjectName(other.Object) })
			point.Text += " Likewise " + words.List(objects) + "."
		}
		if p.all && len(f.Workloads) > 1 {
			point.Text += " It hit " + strings.Join(f.Workloads, ", ") + "."
		}
		for _, fix := range capped(lo.Ternary(p.summedUp, 1, len(f.Fixes)), f.Fixes) {
			command := tree.SetFlags(fix.Set...)
			if first, seen := offered[command]; seen {
				point.Options = append(point.Options, page.Option{Text: fmt.Sprintf("Fix: as for %d.", first)})
				continue
			}
			offered[command] = i + 1
			point.Options = append(point.Options, page.Option{Text: fixSentence(fix), Command: command})
		}
		point.Options = lo.Uniq(point.Options)
		points = append(points, point)
	}
	p.Add(page.Heading(heading), points)
}

// grouped lets the worst finding of each cause stand for the rest, where there are too many to read.
func (p *story) grouped(found []result.Finding) [][]result.Finding {
	if !p.summedUp && len(found) <= p.rows() {
		return lo.Chunk(found, 1)
	}
	groups := lo.PartitionBy(found, func(f result.Finding) string { return string(f.Harm) + " " + f.Cause })
	return capped(lo.Ternary(p.summedUp, p.mostFindings, p.rows()), groups)
}

// whereAndCost reads "(PDB default/web, web.yaml:12; cost: 2 pods, 4m)".
func whereAndCost(f result.Finding) string {
	var where string
	if f.Source != "" {
		where = words.Joined(" at ", words.ObjectName(f.Object), f.Source)
	}
	var costs []string
	if f.Cost.Pods > 0 {
		costs = append(costs, words.Count(f.Cost.Pods, "pod"))
	}
	if f.Cost.Seconds > 0 {
		costs = append(costs, units.Rounded(f.Cost.Seconds))
	}
	if f.Cost.DollarsPerHour > 0 {
		costs = append(costs, words.Dollars(f.Cost.DollarsPerHour)+" an hour")
	}
	if len(costs) > 0 {
		where = words.Joined("; ", where, "cost: "+strings.Join(costs, ", "))
	}
	if where == "" {
		return ""
	}
	return "(" + where + ")"
}

// fixSentence says what to do, what the simulation of it gave, and what it risks.
func fixSentence(fix result.Fix) string {
	var ending string
	switch {
	case fix.Outcome == result.Stuck:
		ending = "still stuck"
	case fix.Outcome == result.Timeout:
		ending = "not settled at the timeout"
	case fix.Outcome == result.Settled && fix.RolloutSeconds == nil:
		ending = "settles"
	}
	if fix.RolloutSeconds != nil {
		ending = words.Joined(", ", "rollout in "+units.Rounded(*fix.RolloutSeconds), ending)
	}
	gave := words.Joined(", ", ending, "least warm "+result.Percent(fix.MinWarmShare), "cost "+words.Dollars(fix.CostDollars))
	sentence := fmt.Sprintf("Fix: %s. Simulated: %s.", strings.TrimSuffix(fix.Text, "."), gave)
	if fix.Risk != "" {
		sentence += " Risk: " + strings.TrimSuffix(fix.Risk, ".") + "."
	}
	return sentence
}
