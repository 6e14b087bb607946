package narrative

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/report/internal/digest"
	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// fewEdits is the most groups of workloads that a list of edits shows.
const fewEdits = 4

func unprotectedNames(list []result.Unprotected) []string {
	return lo.Map(list, func(u result.Unprotected, _ int) string { return u.Workload })
}

// unprotectedOutage tells of the outages that no setting avoids. The list of the unprotected has their names.
func unprotectedOutage(t *result.Tuning, runs []result.Run) string {
	h, names := digest.HarmOf(runs...), unprotectedNames(t.Unprotected)
	down := lo.Filter(slices.Concat(h.Down, h.SingleReplicas), func(w digest.Workload, _ int) bool {
		return slices.Contains(names, w.Name)
	})
	down = lo.UniqBy(down, func(w digest.Workload) string { return w.Name })
	if len(down) == 0 {
		return ""
	}
	longest := lo.Max(lo.Map(down, func(w digest.Workload, _ int) float64 { return w.OutageSeconds }))
	return fmt.Sprintf("Outage: %s that no budget can protect went down, for up to %s.", words.Count(len(down), "workload"),
		units.Rounded(longest))
}

// otherHarm leaves out of a setting's harm what the list of the unprotected tells.
func otherHarm(t *result.Tuning, runs []result.Run) digest.Harm {
	h, names := digest.HarmOf(runs...), unprotectedNames(t.Unprotected)
	listed := func(w digest.Workload, _ int) bool { return slices.Contains(names, w.Name) }
	h.Down, h.Cold = lo.Reject(h.Down, listed), lo.Reject(h.Cold, listed)
	return h
}

// unprotectedCount says how many workloads a plan makes no promise for.
func unprotectedCount(t *result.Tuning) string {
	if len(t.Unprotected) == 0 {
		return ""
	}
	mended := lo.CountBy(t.Unprotected, func(u result.Unprotected) bool { return u.Edit != nil })
	edits := fmt.Sprintf("the edits below protect %d of them", mended)
	switch mended {
	case 0:
		edits = "see below"
	case len(t.Unprotected):
		edits = lo.Ternary(mended == 1, "the edit below does", "the edits below do")
	}
	return fmt.Sprintf("No budget or interval can protect %s; %s.", workloadNames(unprotectedNames(t.Unprotected)), edits)
}

// unprotected lists those workloads, by the edit that protects them and the worst hit first.
func (p *story) unprotected(t *result.Tuning) {
	if len(t.Unprotected) == 0 {
		return
	}
	groups := lo.PartitionBy(t.Unprotected, func(u result.Unprotected) string {
		if p.all || len(t.Unprotected) <= fewNames {
			return u.Workload
		}
		return lo.FromPtr(u.Edit).Text
	})
	advised := t.ClosestMiss != nil && t.WithEdits != nil // the advice has their flags
	withFlags := p.all || len(t.Unprotected) <= fewNames && !advised
	// Those that nothing helps are never cut from the list.
	var rest []result.Unprotected
	var points page.Points
	for _, group := range groups {
		if !p.all && len(points) >= fewEdits && group[0].Edit != nil {
			rest = append(rest, group...)
			continue
		}
		point := page.Point{Text: fate(group) + " " + cure(group)}
		if edit := group[0].Edit; edit != nil && withFlags {
			point = page.Point{Text: fate(group), Options: []page.Option{{Text: cure(group), Command: tree.SetFlags(edit.Set...)}}}
		}
		points = append(points, point)
	}
	p.Add(page.Heading("Workloads that need an edit of their own"), points)
	var notes []string
	if len(rest) > 0 {
		notes = append(notes, fmt.Sprintf("Other edits protect %d more.", len(rest)))
	}
	if with := t.Protected; with != nil {
		notes = append(notes, togetherNote(t, with))
	}
	if !p.all && len(t.Unprotected) > fewNames {
		notes = append(notes, "--all lists each workload, with its --set values.")
	}
	p.Note(strings.Join(notes, " "))
}

// EveryUnprotected has a row for each workload that no budget protects, if the tuning's own list sums them up.
func EveryUnprotected(t *result.Tuning) []page.Block {
	if len(t.Unprotected) <= fewNames {
		return nil
	}
	table := page.NewTable("WORKLOAD", "REPLICAS", "GOAL", "LEAST WARM", "EDIT THAT PROTECTS IT", "GOAL HELD")
	for _, u := range t.Unprotected {
		edit, held := "none of those tried", ""
		if u.Edit != nil {
			edit, held = u.Edit.Text, fmt.Sprintf("%d/%d", u.Edit.Kept, u.Edit.Seeds)
		}
		goal := lo.Ternary(u.Goal > 0, result.Percent(u.Goal), "no outage")
		table.Add(u.Workload, strconv.Itoa(u.Replicas), goal, result.Percent(u.WarmShare), edit, held)
	}
	note := "Goal and least warm are without the edit. `tune --out` writes the edits as patches, in `patches/" + WorkloadsFolder + "`."
	return []page.Block{table, page.Prose{Text: note}}
}

func togetherNote(t *result.Tuning, with *result.Protected) string {
	note := "The edits were simulated together, with the setting above: the rollout takes " + p95Time(with.Standing)
	if with.AddedNodes > 0 {
		note += ", the cluster has " + words.Count(with.AddedNodes, "more node")
	}
	if t.ClosestMiss == nil && len(t.Goal.MinAvailable) == 0 {
		return note + "."
	}
	return fmt.Sprintf("%s, and the plan's goal holds on %d of %d seeds.", note, with.Kept, with.Seeds)
}

// fate says what became of some workloads without an edit.
func fate(group []result.Unprotected) string {
	names := tree.Enumerate(unprotectedNames(group), 2)
	lucky := lo.CountBy(group, func(u result.Unprotected) bool { return u.WarmShare >= u.Goal-1e-9 && u.WarmShare > 0 })
	if lucky == len(group) {
		return names + " did not fall, but only the luck of placement kept one drain from taking too many pods."
	}
	text := fmt.Sprintf("%s fell %s %s warm", names, lo.Ternary(len(group) > 1, "as low as", "to"),
		result.Percent(group[0].WarmShare))
	switch consolidated := lo.CountBy(group, func(u result.Unprotected) bool { return u.Consolidated }); {
	case consolidated == len(group):
		text += ", with pods lost to consolidation, which no drift budget paces"
	case consolidated > 0:
		text += fmt.Sprintf(", %d with pods lost to consolidation", consolidated)
	}
	if lucky > 0 {
		text += fmt.Sprintf("; %d kept the goal only by the luck of placement", lucky)
	}
	return text + "."
}

// cure says what the edit that some workloads share did for them, or that none helped.
func cure(group []result.Unprotected) string {
	first := group[0]
	if first.Edit != nil {
		kept := lo.Map(group, func(u result.Unprotected, _ int) int { return u.Edit.Kept })
		return fmt.Sprintf("With %s, the goal held on %s%d of %d seeds.", first.Edit.Text,
			lo.Ternary(lo.Min(kept) < lo.Max(kept), "at least ", ""), lo.Min(kept), first.Edit.Seeds)
	}
	switch {
	case lo.EveryBy(group, func(u result.Unprotected) bool { return len(u.Tried) == 0 }):
		return "No edit was tried."
	case len(group) == 1:
		return fmt.Sprintf("No edit that was tried is enough at this pace; the last was %s.", lo.LastOrEmpty(first.Tried))
	}
	return "No edit that was tried is enough at this pace."
}
