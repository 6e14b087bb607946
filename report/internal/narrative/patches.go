package narrative

import (
	"strings"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/report/internal/page"
	"github.com/driftsim/driftsim/report/internal/words"
	"github.com/driftsim/driftsim/sim/result"
)

// Handover is a tuning's recommendation as patches.
type Handover struct {
	Plan result.Patches
	// Workloads are the optional edits that protect workloads, to lay over the Plan. WithEdits is a faster plan that needs
	// edits to workloads, to use in its place. Either may be nil.
	Workloads, WithEdits *result.Patches
	// Given are the --set values that the tuning started from. They are in no patch.
	Given []string
}

// These folders hold a Handover's optional Components, within the folder of its Plan.
const WorkloadsFolder, WithEditsFolder = "workloads", "with-edits"

// PatchSummary is the description of a pull request that merges a tuning's patches.
func PatchSummary(sweep *result.Sweep, h Handover) (title string, _ *page.Page) {
	var p story
	p.Add(withoutYAML(Sweep(sweep).Verdict)...)
	p.Add(checkTable(result.Failures(sweep.Checks())))
	p.Add(page.Heading("What changes"))
	p.patchChanges(h.Plan)
	p.List("The result also rests on these settings of the command, which are in no patch", h.Given)
	if len(h.Plan.Changes) > 0 || h.Workloads != nil || h.WithEdits != nil {
		p.howToApply()
	}
	if sweep.Tuning != nil {
		p.unprotected(sweep.Tuning)
	}
	if h.Workloads != nil {
		p.Add(page.Heading("Optional, for the workloads' owners"))
		p.Say("These protect workloads that the plan cannot. They are a Component of their own, in %s/, to list after "+
			"this one. A change to a pod's template restarts the pods, so merge it before the rollout.", WorkloadsFolder)
		p.Prose(unpatched(*h.Workloads))
	}
	if h.WithEdits != nil {
		faster := sweep.Tuning.WithEdits
		p.Add(page.Heading("Optional: a faster plan that edits workloads"))
		p.Say("The Component in %s/ takes the place of this one. With it the rollout takes %s (p95), and the goal held "+
			"on %d of %d fresh seeds.", WithEditsFolder, p95Time(faster.Standing), faster.Kept, faster.Seeds)
		p.Prose(unpatched(*h.WithEdits))
	}
	p.EndVerdict()
	p.optionalChanges(WorkloadsFolder, h.Workloads)
	p.optionalChanges(WithEditsFolder, h.WithEdits)
	p.Prose(words.Simulated(sweep.Scenario, sweep.KarpenterVersion, sweep.Engine) + ".")
	p.List("Warnings", sweep.Warnings)
	p.List("Assumptions", sweep.Assumptions)
	title = "Tuned settings for " + sweep.Scenario
	if sweep.Interrupted || InDoubt(sweep) {
		title = "NOT CONFIRMED: " + title
	}
	return title, &p.Page
}

// withoutYAML leaves out the YAML to paste and the sentence that leads to it, since the patches take their place.
func withoutYAML(blocks []page.Block) []page.Block {
	isYAML := func(i int) bool {
		_, is := lo.NthOrEmpty(blocks, i).(page.YAML)
		return is
	}
	return lo.Reject(blocks, func(_ page.Block, i int) bool { return isYAML(i) || isYAML(i+1) })
}

func (p *story) patchChanges(patches result.Patches) {
	if len(patches.Changes) == 0 {
		p.Prose("No manifest is patched.")
	} else {
		p.Add(changeLines(patches.Changes))
	}
	if len(patches.ByHand) > 0 {
		p.Prose("No patch can make these changes, and the result needs them. Make them by hand:")
		p.Add(changeLines(patches.ByHand))
	}
	if len(patches.Settings) > 0 {
		p.Prose("No manifest holds these settings. To simulate the result again, make them in the Scenario or give " +
			"each with --set; null removes a field:")
		p.Add(page.YAML(patches.Settings))
	}
}

// unpatched warns that a Component is not all of its change.
func unpatched(patches result.Patches) string {
	if len(patches.ByHand)+len(patches.Settings) == 0 {
		return ""
	}
	return "It also needs changes that no patch can make, which the details list."
}

func (p *story) optionalChanges(folder string, patches *result.Patches) {
	if patches != nil {
		p.Add(page.Heading("What " + folder + "/ changes"))
		p.patchChanges(*patches)
	}
}

// changeLines lists the fields of each object, with their old values as comments.
func changeLines(changes []result.FieldChange) (lines page.YAML) {
	for i, c := range changes {
		if i == 0 || changes[i-1].Object != c.Object {
			lines = append(lines, words.Joined(" # ", c.Object+":", c.Obstacle))
		}
		was := "was " + lo.CoalesceOrEmpty(c.From, "not set")
		switch {
		case c.Field == "" && c.To == "":
			lines = append(lines, "  # deleted")
		case c.Field == "":
			lines = append(lines, "  spec: "+c.To+" # a new object")
		case strings.HasPrefix(c.To, "[{"): // a list of budgets is too long for one line
			lines = append(lines, "  "+c.Field+": # "+was)
			lines = append(lines, strings.Split("    "+strings.ReplaceAll(c.To, "}, {", "},\n     {"), "\n")...)
		default:
			lines = append(lines, "  "+c.Field+": "+lo.CoalesceOrEmpty(c.To, "null")+" # "+was)
		}
	}
	return lines
}

func (p *story) howToApply() {
	p.Add(page.Heading("How to apply"))
	p.Prose("This folder is a kustomize Component. Copy it into your repository, and list it in a kustomization " +
		"around your manifests:")
	p.Add(page.YAML{"resources:", "  - ../production # your overlay, or each of your files", "components:", "  - patches"})
	p.Prose("An overlay can also list it among its own components, but that overlay's patches and replicas then win " +
		"over these. Kustomize skips a patch that matches nothing, so check the outcome with kubectl diff -k. " +
		"Without kustomize, make the changes above in your chart or files. Merge them before the rollout starts.")
}

// PatchesNote tells where a tuning's patches are, and how to apply them.
func PatchesNote(folder string, h Handover) *page.Page {
	var p story
	summary := folder + "/README.md"
	if len(h.Plan.Changes) == 0 {
		p.Paragraph("No manifest needs a patch. %s has a summary.", summary)
	} else {
		p.Paragraph("The patches are in %s, with a summary for the pull request in README.md. To apply them, copy "+
			"that folder beside a kustomization that has your manifests as its resources, and add:", folder)
		p.Add(page.YAML{"components: [patches]"})
	}
	if others := len(h.Plan.ByHand) + len(h.Plan.Settings) + len(h.Given); others > 0 {
		p.Paragraph("The result also needs %s that no patch makes; the summary lists %s.",
			words.Count(others, "setting"), lo.Ternary(others == 1, "it", "them"))
	}
	if h.Workloads != nil {
		p.Paragraph("The optional edits to workloads are a Component of their own, in %s/%s.", folder, WorkloadsFolder)
	}
	if h.WithEdits != nil {
		p.Paragraph("The faster plan that edits workloads is in %s/%s, to use in place of the first.", folder, WithEditsFolder)
	}
	return &p.Page
}
