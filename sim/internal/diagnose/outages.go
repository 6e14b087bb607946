package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/sim/internal/amend"
	"github.com/driftsim/driftsim/sim/internal/measure"
	"github.com/driftsim/driftsim/sim/result"
)

// The causes of outages that evictions bring about.
const (
	singleReplica cluster.Cause = result.SingleReplica
	noPDB         cluster.Cause = "noPDB"
	loosePDB      cluster.Cause = "loosePDB"
	readyTooSoon  cluster.Cause = "readinessProbe"
)

// fewWorkloads is how many workloads a finding of outages names, and how many its edit changes.
const fewWorkloads = 3

// explainOutages gives one finding for each cause. It leaves a workload that is down for want of a node
// to the finding on its Pending pods.
func (d *diagnosis) explainOutages(outages []measure.Outage) {
	if len(outages) == 0 {
		return
	}
	unschedulable := d.Unschedulable()
	outages = slices.DeleteFunc(outages, func(o measure.Outage) bool {
		return !o.Workload.IsUp() && slices.Contains(unschedulable, o.Workload.Latest)
	})
	for _, alike := range lo.PartitionBy(outages, outageCause) {
		f := d.outageFinding(outageCause(alike[0]), alike)
		f.Harm, f.Cost.Seconds = result.HarmOutage, downSeconds(alike)
		f.Workloads = resultKeys(longestDown(alike))
		d.findings = append(d.findings, f)
	}
}

func outageCause(o measure.Outage) cluster.Cause {
	ownDoing := o.Cause == measure.ProbeKilled || o.Cause == measure.Updated && o.Workload.Kind == cluster.Deployment
	switch {
	case o.Replicas == 1 && !ownDoing:
		return singleReplica
	case o.Unprobed && (o.Cause == measure.Evicted || o.Cause == measure.Updated):
		return readyTooSoon
	case o.Cause != measure.Evicted:
		return o.Cause
	case len(o.Workload.PDBs) == 0:
		return noPDB
	}
	return loosePDB
}

func (d *diagnosis) outageFinding(cause cluster.Cause, outages []measure.Outage) Finding {
	down := longestDown(outages)
	f := Finding{Cause: cause, Object: down[0].Ref()}
	// mend adds an edit of each workload or, where there are many, of the one that was down longest.
	mend := func(text string, set func(*cluster.Workload) []string) {
		edited := lo.Ternary(len(down) > fewWorkloads, down[:1], down)
		f.Edits = append(f.Edits, amend.Edit{
			Text: fmt.Sprintf(text, someKeys(edited)),
			Set:  lo.Uniq(lo.FlatMap(edited, func(w *cluster.Workload, _ int) []string { return set(w) })),
		})
	}
	switch cause {
	case singleReplica:
		mend("Run 2 replicas of %s, with a PDB.", func(w *cluster.Workload) []string {
			return append(d.secondReplica(w), d.oneAtATime(w)...)
		})
	case noPDB:
		f.Text = "with no PDB, all were evicted before a successor was Ready."
		mend("Give %s a PDB with maxUnavailable: 1.", d.oneAtATime)
	case loosePDB:
		f.Text = "the PDB allowed the eviction of the last Ready pod."
		if len(down[0].PDBs) > 0 {
			f.Object = down[0].PDBs[0].Ref()
		}
		mend("Set maxUnavailable: 1 in the PDB of %s.", d.oneAtATime)
	case readyTooSoon:
		f.Text = "new pods count as Ready before they answer, so the last old one was let go."
		mend("Give %s a readinessProbe on the port that it serves.", func(w *cluster.Workload) []string {
			return []string{amend.ProbeOnFirstPort(w)}
		})
		mend("Give %s a readinessProbe on the port that it serves, and a PDB.", func(w *cluster.Workload) []string {
			return append(d.oneAtATime(w), amend.ProbeOnFirstPort(w))
		})
	case measure.Updated:
		f.Text = "its own controller deleted the last Ready pod, as an update's strategy or a scale-down allowed."
		mend("Update %s with maxUnavailable: 0.", func(w *cluster.Workload) []string {
			return []string{amend.SurgeFirst(w)}
		})
	case measure.ProbeKilled:
		f.Text = "a probe killed the containers of the last Ready pod."
	case measure.Tainted:
		f.Text = "a NoExecute taint deleted the last Ready pod, which no PDB or budget holds back."
	case measure.Preempted:
		f.Text = "a pod of higher priority preempted the last Ready pod, which no budget holds back."
	case measure.DeletedByHand:
		f.Text = "the last Ready pod was deleted, which no PDB or budget holds back."
	default:
		f = d.lossFinding(lo.Map(outages, func(o measure.Outage, _ int) measure.Loss { return o.Loss }))
		f.Object = down[0].Ref()
	}
	if slices.Contains([]cluster.Cause{measure.NodeLost, measure.Repaired, measure.Tainted}, cause) {
		mend("Spread %s over nodes.", d.spreadOver(corev1.LabelHostname))
		mend("Spread %s over zones.", d.spreadOver(corev1.LabelTopologyZone))
	}
	f.Text = fmt.Sprintf("Every pod of %s went down: %s", someKeys(down), f.Text)
	if cause == singleReplica {
		f.Text = fmt.Sprintf("A single replica is down until its successor is Ready, which no budget can avoid: %s.",
			someKeys(down))
	}
	return f
}

func downSeconds(outages []measure.Outage) float64 {
	return lo.SumBy(outages, func(o measure.Outage) float64 { return float64((o.Till - o.From).Milliseconds()) }) / 1000
}

// longestDown lists the workloads of some outages, the one that was down longest first.
func longestDown(outages []measure.Outage) []*cluster.Workload {
	own := lo.GroupBy(outages, func(o measure.Outage) *cluster.Workload { return o.Workload.Latest })
	return slices.SortedFunc(maps.Keys(own), func(a, b *cluster.Workload) int {
		return cmp.Or(cmp.Compare(downSeconds(own[b]), downSeconds(own[a])), a.ID-b.ID)
	})
}

func workloadsLost(losses []measure.Loss) []*cluster.Workload {
	return lo.Uniq(lo.Map(losses, func(l measure.Loss, _ int) *cluster.Workload { return l.Workload.Latest }))
}

func resultKeys(workloads []*cluster.Workload) []string {
	return lo.Map(workloads, func(w *cluster.Workload, _ int) string { return lo.Ternary(w.Serves(), w.Key(), w.Ref()) })
}

// someKeys names a few workloads, and counts the rest with their namespaces.
func someKeys(workloads []*cluster.Workload) string {
	names := tree.Enumerate(lo.Map(workloads, func(w *cluster.Workload, _ int) string { return w.Key() }), fewWorkloads)
	namespaces := lo.UniqBy(workloads, func(w *cluster.Workload) string { return w.Namespace })
	if len(workloads) > fewWorkloads && len(namespaces) > 1 {
		names += fmt.Sprintf(" in %d namespaces", len(namespaces))
	}
	return names
}

// secondReplica edits the HPA if there is one, since it would take the replica back.
func (d *diagnosis) secondReplica(w *cluster.Workload) []string {
	return amend.Replicas(d.World, w, 2, 2).With(2).Set
}

// oneAtATime gives a workload a PDB that lets one pod go at a time.
func (d *diagnosis) oneAtATime(w *cluster.Workload) []string { return amend.PDB(d.World, w, 1) }

func (d *diagnosis) spreadOver(key string) func(*cluster.Workload) []string {
	return func(w *cluster.Workload) []string { return []string{amend.Spread(d.World, w, key, 1)} }
}
