package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/sim/internal/amend"
	"github.com/driftsim/driftsim/sim/internal/measure"
	"github.com/driftsim/driftsim/sim/result"
)

// explainLosses gives a finding for each cause of forced deletions in each pool, and for each cause of outages.
// An outage that forced deletions caused is told with them.
func (d *diagnosis) explainLosses(meter *measure.Meter) {
	outages := slices.DeleteFunc(slices.Clone(meter.Outages()), func(o measure.Outage) bool { return o.Till == o.From })
	for _, alike := range lo.PartitionBy(meter.ForcedDeletions(), func(f measure.ForcedDeletion) string {
		return string(f.Cause) + f.Pool
	}) {
		var caused []measure.Outage
		caused, outages = lo.FilterReject(outages, func(o measure.Outage, _ int) bool {
			return slices.ContainsFunc(alike, func(f measure.ForcedDeletion) bool {
				return f.Cause == o.Cause && f.Pool == o.Pool && f.Workload.Owner == o.Workload.Owner
			})
		})
		d.findings = append(d.findings, d.forcedFinding(alike, caused))
	}
	d.explainOutages(outages)
}

func (d *diagnosis) forcedFinding(alike []measure.ForcedDeletion, caused []measure.Outage) Finding {
	losses := lo.Map(alike, func(f measure.ForcedDeletion, _ int) measure.Loss { return f.Loss })
	guards := lo.Uniq(lo.Map(alike, func(f measure.ForcedDeletion, _ int) string {
		return lo.Ternary(f.PDB == nil, "do-not-disrupt", "a PDB")
	}))
	f := d.lossFinding(losses)
	f.Harm, f.Cost.Pods, f.Workloads = result.HarmForced, len(alike), resultKeys(workloadsLost(losses))
	f.Text = fmt.Sprintf("%s of %s %s deleted past %s: %s", english.Plural(len(alike), "pod", ""),
		someKeys(workloadsLost(losses)), english.PluralWord(len(alike), "was", "were"), strings.Join(guards, " or "), f.Text)
	if len(caused) > 0 {
		down := longestDown(caused)
		f.Harm, f.Cost.Seconds = result.HarmOutage, downSeconds(caused)
		f.Text += " That took down " + someKeys(down) + "."
	}
	return f
}

// lossFinding has the object, the end of the sentence and the edits for pods that one cause took with no eviction.
func (d *diagnosis) lossFinding(losses []measure.Loss) Finding {
	first, lost := losses[0], workloadsLost(losses)
	kind, name, _ := strings.Cut(first.Pool, "/")
	pool := lo.Ternary(kind == "nodepool", "NodePool ", "node group ") + name
	f := Finding{Cause: first.Cause, Object: first.Pool}
	switch first.Cause {
	case measure.GraceRanOut:
		f.Text = fmt.Sprintf("the terminationGracePeriod of %s ran out%s.", pool, afterRemovals(losses))
		f.Edits = d.graceEdits(name, lost)
	case measure.Repaired:
		f.Text = fmt.Sprintf("Karpenter ends an unhealthy node of %s at once, whatever guards its pods.", pool)
	case measure.SpotCritical:
		slow := lo.Uniq(lo.Map(losses, func(l measure.Loss, _ int) *cluster.Workload { return l.Behind.Latest }))
		f.Object = slow[0].Ref()
		f.Text = fmt.Sprintf("Karpenter evicts critical pods only once the others are gone, and pods of %s outlasted "+
			"the 2m spot notice, so they died with the instance.", someKeys(slow))
		f.Edits = append(d.onDemandEdits(first.Pool), amend.Edit{
			Text: fmt.Sprintf("Give %s a terminationGracePeriodSeconds of 60.", someKeys(slow)),
			Set: lo.Map(slow, func(w *cluster.Workload, _ int) string {
				return amend.InPodTemplate(w, "spec.terminationGracePeriodSeconds=60")
			}),
			Risk: "A shutdown that takes longer is cut short.",
		})
	case measure.SpotRanOut:
		f.Text = fmt.Sprintf("the 2m spot notice ran out in %s before they could be evicted, "+
			"so they died with the instance.", pool)
		f.Edits = d.onDemandEdits(first.Pool)
	case measure.SpotUnheard:
		f.Text = fmt.Sprintf("nothing drains a node of %s on a spot notice, so they died with the instance.", pool)
		if kind == "nodepool" && !d.Fleet.InterruptionQueue {
			f.Edits = []amend.Edit{{Text: "Give Karpenter an interruption queue.", Set: []string{"karpenter.interruptionQueue=true"}}}
		}
		f.Edits = append(f.Edits, d.onDemandEdits(first.Pool)...)
	case measure.ToleratesDrain:
		f.Object = lost[0].Ref()
		f.Text = "they tolerate the taint karpenter.sh/disrupted, so Karpenter does not evict them, " +
			"and they died with the instance."
		f.Edits = []amend.Edit{{
			Text: fmt.Sprintf("Take the tolerations out of %s.", someKeys(lost)),
			Set:  lo.Map(lost, func(w *cluster.Workload, _ int) string { return amend.InPodTemplate(w, "spec.tolerations=null") }),
			Risk: "The pods no longer run on tainted nodes.",
		}}
	default:
		f.Text = fmt.Sprintf("they were lost with their node in %s, which no budget can prevent.", pool)
	}
	return f
}

// afterRemovals reads " after drift or expiry".
func afterRemovals(losses []measure.Loss) string {
	nouns := map[string]string{
		"Drifted": "drift", "Expired": "expiry", "Underutilized": "consolidation", "Empty": "consolidation",
		"interruption": "a spot notice", "deleted": "a node's deletion", "nodepool-deleted": "the pool's deletion",
	}
	reasons := lo.Compact(lo.Uniq(lo.Map(losses, func(l measure.Loss, _ int) string { return nouns[l.Removal] })))
	if len(reasons) == 0 {
		return ""
	}
	return " after " + english.WordSeries(reasons, "or")
}

// graceEdits give a pool's drains the time that their pods need, or let the pods be evicted sooner.
func (d *diagnosis) graceEdits(poolName string, lost []*cluster.Workload) (edits []amend.Edit) {
	pinned := lo.Filter(lost, func(w *cluster.Workload, _ int) bool { return d.Fleet.Protection(w) == engine.Never })
	if len(pinned) > 0 {
		// No grace period is long enough for these.
		edit := amend.Edit{
			Text: fmt.Sprintf("Guard %s with a PDB in place of do-not-disrupt.", someKeys(pinned)),
			Risk: "The pods can then be evicted at any time, also for consolidation.",
		}
		for _, w := range pinned {
			annotation := fmt.Sprintf("metadata.annotations[%q]=null", karpv1.DoNotDisruptAnnotationKey)
			edit.Set = slices.Concat(edit.Set, []string{amend.InPodTemplate(w, annotation)}, d.oneAtATime(w))
		}
		return []amend.Edit{edit}
	}
	grace := graceMinutes(d.Fleet.Pool(poolName))
	if grace == 0 {
		return nil
	}
	const stepMinutes, mostSteps = 10, 144
	from := int(grace)/stepMinutes + 1
	return []amend.Edit{{
		Text: fmt.Sprintf("Raise the terminationGracePeriod of NodePool %s from %s to {n}0m. %s",
			poolName, units.Rounded(grace*60), onlyNewNodes),
		Set:  []string{"nodepool/" + poolName + ":spec.template.spec.terminationGracePeriod={n}0m"},
		From: from, To: from + mostSteps,
	}}
}

// graceMinutes is a pool's terminationGracePeriod, and 0 for a pool that has none or is gone.
func graceMinutes(pool *karpenter.Pool) float64 {
	if pool == nil || pool.Object.Spec.Template.Spec.TerminationGracePeriod == nil {
		return 0
	}
	return pool.Object.Spec.Template.Spec.TerminationGracePeriod.Minutes()
}

// onDemandEdits take a NodePool off spot.
func (d *diagnosis) onDemandEdits(ref string) []amend.Edit {
	name, isPool := strings.CutPrefix(ref, "nodepool/")
	if !isPool || d.Fleet.Pool(name) == nil {
		return nil
	}
	requirements := d.Fleet.Pool(name).Object.Spec.Template.Spec.Requirements
	index := len(requirements)
	for i, r := range requirements {
		if r.Key == karpv1.CapacityTypeLabelKey {
			index = i
		}
	}
	return []amend.Edit{{
		Text: fmt.Sprintf("Run NodePool %s on demand, at its higher price.", name),
		Set: []string{fmt.Sprintf("%s:spec.template.spec.requirements[%d]={key: %s, operator: In, values: [on-demand]}",
			ref, index, karpv1.CapacityTypeLabelKey)},
	}}
}
