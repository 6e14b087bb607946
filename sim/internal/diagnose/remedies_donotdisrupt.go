package diagnose

import (
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"
	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/sim/internal/amend"
	"github.com/driftsim/driftsim/sim/result"
)

const doNotDisruptPath = `metadata.annotations["` + karpv1.DoNotDisruptAnnotationKey + `"]`

func (d *diagnosis) protectedNodesRemedy(poolName string) remedy {
	edit := amend.Edit{Text: fmt.Sprintf("Take do-not-disrupt off the nodes of NodePool %s.", poolName)}
	if d.Fleet.Pool(poolName).Object.Spec.Template.Annotations[karpv1.DoNotDisruptAnnotationKey] != "" {
		edit.Set = append(edit.Set, "nodepool/"+poolName+":spec.template."+doNotDisruptPath+"=null")
	}
	for i, listed := range d.Scenario.Nodes {
		if listed.DoNotDisrupt && listed.NodePool == poolName {
			edit.Set = append(edit.Set, fmt.Sprintf("nodes[%d].doNotDisrupt=false", i))
		}
	}
	return remedy{edits: lo.Ternary(edit.Set != nil, []amend.Edit{edit}, nil), text: fmt.Sprintf(
		"Nodes of NodePool %s have karpenter.sh/do-not-disrupt. "+
			"Remove the annotation from them, and from its template if it is there.", poolName)}
}

func (d *diagnosis) protectedPodsRemedy(w *cluster.Workload) remedy {
	if w.Kind == cluster.Job {
		return d.protectedJobRemedy(w)
	}
	if d.Fleet.Protection(w) != engine.Never {
		return remedy{}
	}
	instead := "the NodePool a terminationGracePeriod before its nodes are launched"
	edits := []amend.Edit{d.pdbInPlaceOfAnnotation(w)}
	if !d.Fleet.Behavior.IgnoresDoNotDisruptDurations {
		instead = `it a duration such as "30m"`
		edits = append(edits, amend.Edit{
			Text: fmt.Sprintf(`Give %s do-not-disrupt: "30m", which guards each pod for its first 30m.`, w.Ref()),
			Set:  []string{amend.InPodTemplate(w, doNotDisruptPath+"=30m")},
		})
	}
	return remedy{edits: edits, text: fmt.Sprintf(
		`The pods of %s have karpenter.sh/do-not-disrupt: "true". Remove the annotation, or give %s.`, w.Ref(), instead)}
}

// pdbInPlaceOfAnnotation lets a workload's pods be evicted, but never all at once.
func (d *diagnosis) pdbInPlaceOfAnnotation(w *cluster.Workload) amend.Edit {
	edit := amend.Edit{
		Text: fmt.Sprintf("Take do-not-disrupt off %s.", w.Ref()),
		Set:  []string{amend.InPodTemplate(w, doNotDisruptPath+"=null")},
	}
	if w.Daemon() {
		return edit
	}
	if len(w.PDBs) == 0 {
		edit.Text = fmt.Sprintf("Guard %s with a PDB in place of do-not-disrupt.", w.Ref())
		edit.Set = append(edit.Set, d.oneAtATime(w)...)
	}
	if w.Wanted == 1 && w.Kind == cluster.Deployment {
		second := amend.Replicas(d.World, w, 2, 2).With(2)
		edit.Text, edit.Set = edit.Text+" "+second.Text, append(edit.Set, second.Set...)
	}
	return edit
}

func (d *diagnosis) protectedJobRemedy(w *cluster.Workload) remedy {
	longest := w.Timing.RunTime.Quantile(0.99)
	recurs := lo.FromPtr(d.run.Workloads[w.Ref()].Job).Runs != nil
	if !recurs && d.Fleet.Protection(w) != engine.Never {
		return remedy{}
	}
	if !recurs {
		return remedy{edits: []amend.Edit{unprotectJob(w)}, text: fmt.Sprintf(
			`The pods of %s have karpenter.sh/do-not-disrupt: "true", so their nodes stay until they finish. `+
				"Wait for that, or remove the annotation and lose their work.", w.Ref())}
	}
	// A node that has been chosen takes no new pod, and one pod's run is too short a wait to tell by.
	chosen := !slices.ContainsFunc(w.Pods, func(p *cluster.Pod) bool {
		return p.Node != nil && p.Node.Outdated && !p.Node.Reached(cluster.ClaimDeleting)
	})
	if chosen || d.run.Outcome == result.Duration && d.waited(cluster.ByDoNotDisrupt, w.Ref()) <= longest.Seconds() {
		return remedy{}
	}
	return remedy{edits: d.recurringJobEdits(w), text: fmt.Sprintf(
		"Pods of %s with karpenter.sh/do-not-disrupt keep landing on the old nodes, each for up to %s, so the nodes "+
			"are never free of one. Cordon the old nodes. For later rollouts, give the NodePool a "+
			"terminationGracePeriod longer than a run: Karpenter then stops new pods from landing, and waits for the rest.",
		w.Ref(), units.Rounded(longest.Seconds()))}
}

func (d *diagnosis) recurringJobEdits(w *cluster.Workload) []amend.Edit {
	var pools []string
	for _, pool := range d.Fleet.Pools {
		if _, rolled := d.run.Pools[pool.Name]; rolled && pool.Object.Spec.Template.Spec.TerminationGracePeriod == nil {
			pools = append(pools, pool.Name)
		}
	}
	if len(pools) == 0 {
		return []amend.Edit{unprotectJob(w)}
	}
	// The period holds a pod's start, its run and its own grace period, with some to spare.
	const spareMinutes = 5
	needed := w.Timing.Startup.Quantile(0.99) + w.Timing.RunTime.Quantile(0.99) + w.Grace
	minutes := int(math.Ceil(needed.Minutes())) + spareMinutes
	return []amend.Edit{gracePeriodEdit(pools, minutes), unprotectJob(w)}
}

func unprotectJob(w *cluster.Workload) amend.Edit {
	return amend.Edit{
		Text: fmt.Sprintf("Take do-not-disrupt off %s.", w.Ref()),
		Set:  []string{amend.InPodTemplate(w, doNotDisruptPath+"=null")},
		Risk: "Nothing then guards a run.",
	}
}

// onlyNewNodes is the caveat of an edit to a terminationGracePeriod.
const onlyNewNodes = "This is simulated for nodes that were launched with it: those that exist keep their own, " +
	"so it helps only from the next rollout on."

func gracePeriodEdit(pools []string, minutes int) amend.Edit {
	return amend.Edit{
		Text: fmt.Sprintf("Give NodePool %s a terminationGracePeriod of %dm. %s",
			english.WordSeries(pools, "and"), minutes, onlyNewNodes),
		Set: lo.Map(pools, func(pool string, _ int) string {
			return fmt.Sprintf("nodepool/%s:spec.template.spec.terminationGracePeriod=%dm", pool, minutes)
		}),
	}
}
