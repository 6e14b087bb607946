package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/kube/kubelet"
	"github.com/driftsim/driftsim/sim/internal/amend"
	"github.com/driftsim/driftsim/sim/result"
)

func (d *diagnosis) pdb(ref string) *cluster.PDB {
	pdb, _ := lo.Find(d.PDBs, func(pdb *cluster.PDB) bool { return pdb.Ref() == ref })
	return pdb
}

func pdbName(pdb *cluster.PDB) string { return strings.TrimPrefix(pdb.Ref(), "pdb/") }

// servicesUnder returns the Deployments and StatefulSets that a PDB selects, each once.
func servicesUnder(pdb *cluster.PDB) []*cluster.Workload {
	return lo.Filter(pdb.Workloads, func(w *cluster.Workload, _ int) bool {
		return w == w.Latest && !w.Daemon() && w.Kind != cluster.Job
	})
}

func replicasUnder(pdb *cluster.PDB) int {
	return lo.SumBy(servicesUnder(pdb), func(w *cluster.Workload) int { return w.Wanted })
}

func (d *diagnosis) pdbRemedy(pdb *cluster.PDB) remedy {
	if shared, found := lo.Find(pdb.Workloads, func(w *cluster.Workload) bool { return len(w.PDBs) > 1 }); found {
		return severalPDBsRemedy(shared)
	}
	if text := unhealthyRemedy(pdb); text != "" {
		return remedy{text: text, edits: slices.Concat(d.moreReplicas(pdb), []amend.Edit{evictUnready(pdb), looserPDB(pdb, 2)})}
	}
	if r := d.unscaledPodsRemedy(pdb); r.text != "" {
		return r
	}
	name, replicas := pdbName(pdb), replicasUnder(pdb)
	crashing, crashes := lo.Find(pdb.Workloads, func(w *cluster.Workload) bool { return d.run.Workloads[w.Key()].Restarts > 0 })
	switch {
	case cluster.GuardsPostgresPrimary(pdb.Manifest):
		return postgresRemedy(pdb)
	case pdb.Forbids:
		return remedy{
			text:  fmt.Sprintf("PDB %s allows no eviction at any number of replicas. Set maxUnavailable: 1.", name),
			edits: d.onePodAtATime(pdb),
		}
	case pdb.Desired >= replicas && pdb.Manifest.Spec.MinAvailable != nil && replicas > 0:
		return d.tooFewReplicasRemedy(pdb)
	case crashes:
		return remedy{edits: startupProbeEdits(crashing), text: fmt.Sprintf(
			"PDB %s waits for pods of %s, which a probe kills as they start. "+
				"Give them a startupProbe that outlasts the slowest start.", name, crashing.Ref())}
	case d.run.Outcome == result.Stuck:
		return remedy{follows: true, text: fmt.Sprintf(
			"PDB %s needs more than %d Ready to allow an eviction, and has %d of %d. "+
				"Get the other pods Ready, or loosen it.", name, pdb.Desired, pdb.Healthy, replicas)}
	}
	return remedy{}
}

func severalPDBsRemedy(w *cluster.Workload) remedy {
	r := remedy{text: fmt.Sprintf("The pods of %s are under %d PDBs, and Kubernetes evicts no such pod. Keep one of %s.",
		w.Ref(), len(w.PDBs), english.WordSeries(lo.Map(w.PDBs, func(b *cluster.PDB, _ int) string { return pdbName(b) }), "and"))}
	// Keeping the widest leaves the fewest pods with no PDB.
	widestFirst := slices.SortedStableFunc(slices.Values(w.PDBs), func(a, b *cluster.PDB) int {
		return len(b.Workloads) - len(a.Workloads)
	})
	for _, kept := range widestFirst {
		var edit amend.Edit
		var names []string
		for _, dropped := range lo.Without(w.PDBs, kept) {
			edit.Set, names = append(edit.Set, dropped.Ref()+"=null"), append(names, pdbName(dropped))
			if bare, found := lo.Find(dropped.Workloads, func(o *cluster.Workload) bool { return len(o.PDBs) == 1 }); found {
				edit.Risk = bare.Ref() + " is then left with no PDB."
			}
		}
		edit.Text = fmt.Sprintf("Keep PDB %s and delete %s.", pdbName(kept), english.WordSeries(names, "and"))
		r.edits = append(r.edits, edit)
	}
	return r
}

// unscaledPodsRemedy is for a PDB that the pods of a DaemonSet or Job keep from allowing an eviction.
func (d *diagnosis) unscaledPodsRemedy(pdb *cluster.PDB) remedy {
	name, services, needsScale := pdbName(pdb), servicesUnder(pdb), cluster.NeedsScale(&pdb.Manifest.Spec)
	var edits []amend.Edit
	if len(services) == 1 {
		edits = append(edits, amend.Edit{
			Text: fmt.Sprintf("Have PDB %s select only %s.", name, services[0].Ref()),
			Set:  []string{pdb.Ref() + ":spec.selector=" + amend.OwnSelector(d.World, services[0])},
		})
	}
	whole := amend.Edit{
		Text: fmt.Sprintf("Give PDB %s only minAvailable: {n}.", name), From: max(pdb.Healthy-1, 0),
		Set: []string{pdb.Ref() + ":spec.maxUnavailable=null", pdb.Ref() + ":spec.minAvailable={n}"},
	}
	for _, w := range pdb.Workloads {
		isJob := w.Kind == cluster.Job && len(w.Pods)+w.Finished > 0
		switch {
		case w.Daemon() && needsScale:
			return remedy{
				text:  fmt.Sprintf("PDB %s also selects %s. Narrow its selector.", name, w.Ref()),
				edits: append(edits, whole),
			}
		case isJob && needsScale:
			return remedy{edits: append(edits, whole), text: fmt.Sprintf(
				"PDB %s selects pods of %s, running or finished. A Job has no replicas to count by, so the PDB allows "+
					"no eviction. Narrow its selector, or give it only a whole number as minAvailable.", name, w.Ref())}
		case isJob && len(services) == 0 && pdb.Desired >= w.Active:
			return remedy{edits: []amend.Edit{whole}, text: fmt.Sprintf(
				"PDB %s needs %d Ready pods of %s, which runs %d, so it keeps them until the Job ends. "+
					"Wait for that, or lower minAvailable.", name, pdb.Desired, w.Ref(), w.Active)}
		}
	}
	return remedy{}
}

func postgresRemedy(pdb *cluster.PDB) remedy {
	database := pdb.Manifest.Namespace + "/" + pdb.Manifest.Spec.Selector.MatchLabels["cnpg.io/cluster"]
	return remedy{
		text: fmt.Sprintf("PDB %s keeps a CloudNativePG primary in place, at any number of instances. "+
			"Promote a replica on a new node (kubectl cnpg promote), "+
			"or set enablePDB: false in the Cluster and accept a failover.", pdbName(pdb)),
		edits: []amend.Edit{{
			Text: fmt.Sprintf("Set enablePDB: false in Cluster %s.", database),
			Set:  []string{"cluster/" + database + ":spec.enablePDB=false"},
			Risk: "The primary is evicted with no switchover, and several instances may go at once.",
		}},
	}
}

func (d *diagnosis) tooFewReplicasRemedy(pdb *cluster.PDB) remedy {
	replicas, w := replicasUnder(pdb), largestUnder(pdb)
	enough := w.Wanted + replicasLacking(pdb)
	text := fmt.Sprintf("PDB %s needs %d Ready of %d, so it allows no eviction. ", pdbName(pdb), pdb.Desired, replicas)
	if h := amend.HPAOf(d.World, w); h != nil {
		scaler := amend.ScalerOf(h.Spec)
		text += fmt.Sprintf("%s would take back replicas that are added by hand, so raise its %s to %d",
			scaler.Name, scaler.Min, enough)
	} else {
		text += fmt.Sprintf("Give %s %d replicas", w.Ref(), enough)
	}
	// With one replica, maxUnavailable: 1 frees the rollout by taking the service down.
	if replicas == 1 {
		return remedy{text: text + ".", edits: append(d.moreReplicas(pdb), maxUnavailable(pdb, 1, 1))}
	}
	return remedy{
		text:  text + ", or set maxUnavailable: 1 in place of minAvailable.",
		edits: append(d.moreReplicas(pdb), maxUnavailable(pdb, 1, 1)),
	}
}

func largestUnder(pdb *cluster.PDB) *cluster.Workload {
	return lo.MaxBy(servicesUnder(pdb), func(a, b *cluster.Workload) bool { return a.Wanted > b.Wanted })
}

// replicasLacking is how many more replicas, and at least one, let a PDB's minAvailable spare a pod.
func replicasLacking(pdb *cluster.PDB) int {
	replicas := replicasUnder(pdb)
	ready := lo.SumBy(servicesUnder(pdb), func(w *cluster.Workload) int { return w.Attainable() })
	needed := func(of int) int {
		return lo.Must(intstr.GetScaledValueFromIntOrPercent(pdb.Manifest.Spec.MinAvailable, of, true))
	}
	more := 1
	for ready+more <= needed(replicas+more) {
		more++
	}
	return more
}

// moreReplicas raises the replicas of the largest workload under a PDB that has a minAvailable.
func (d *diagnosis) moreReplicas(pdb *cluster.PDB) []amend.Edit {
	w := largestUnder(pdb)
	if w == nil || pdb.Manifest.Spec.MinAvailable == nil || pdb.Forbids {
		return nil
	}
	from := w.Wanted + replicasLacking(pdb)
	return []amend.Edit{amend.Replicas(d.World, w, from, 2*from)}
}

func maxUnavailable(pdb *cluster.PDB, from, to int) amend.Edit {
	edit := amend.Edit{
		Text: fmt.Sprintf("Give PDB %s maxUnavailable: {n}.", pdbName(pdb)),
		Set:  []string{pdb.Ref() + ":spec.maxUnavailable={n}"}, From: from, To: to,
	}
	if pdb.Manifest.Spec.MinAvailable != nil {
		edit.Text = fmt.Sprintf("Give PDB %s maxUnavailable: {n} in place of minAvailable.", pdbName(pdb))
		edit.Set = append(edit.Set, pdb.Ref()+":spec.minAvailable=null")
	}
	return edit
}

// onePodAtATime lets a PDB spare one pod. A single replica first gets a second, so that the service stays up.
func (d *diagnosis) onePodAtATime(pdb *cluster.PDB) []amend.Edit {
	alone := maxUnavailable(pdb, 1, 1)
	if replicasUnder(pdb) != 1 {
		return []amend.Edit{alone}
	}
	both := amend.Replicas(d.World, largestUnder(pdb), 2, 2)
	fixed := alone.With(1)
	both.Text, both.Set = both.Text+" "+fixed.Text, append(both.Set, fixed.Set...)
	return []amend.Edit{both, alone}
}

// looserPDB lets a PDB spare more pods than it does, and at least so many.
func looserPDB(pdb *cluster.PDB, least int) amend.Edit {
	from := max(least, replicasUnder(pdb)-pdb.Desired+1)
	edit := maxUnavailable(pdb, from, max(from, replicasUnder(pdb)-1))
	edit.Risk = "Fewer pods stay Ready than the PDB asks for now."
	return edit
}

func evictUnready(pdb *cluster.PDB) amend.Edit {
	return amend.Edit{
		Text: fmt.Sprintf("Give PDB %s unhealthyPodEvictionPolicy: AlwaysAllow.", pdbName(pdb)),
		Set:  []string{pdb.Ref() + ":spec.unhealthyPodEvictionPolicy=AlwaysAllow"},
	}
}

// startupProbeEdits give the container that a probe kills more time to start.
func startupProbeEdits(w *cluster.Workload) []amend.Edit {
	killer := kubelet.KillerOf(&w.Template.Spec)
	container, i, found := lo.FindIndexOf(w.Template.Spec.Containers, func(c corev1.Container) bool {
		return killer != nil && c.Name == killer.Container
	})
	if !found {
		return nil
	}
	const periodSeconds = 10
	probe := corev1.Probe{
		ProbeHandler:     lo.CoalesceOrEmpty(container.StartupProbe, container.LivenessProbe).ProbeHandler,
		PeriodSeconds:    periodSeconds,
		FailureThreshold: int32(2*w.Timing.Startup.Quantile(0.99).Seconds()/periodSeconds) + 1,
	}
	return []amend.Edit{{
		Text: fmt.Sprintf("Give container %s of %s a startupProbe that allows %ds.",
			container.Name, w.Ref(), probe.FailureThreshold*periodSeconds),
		Set: []string{amend.InPodTemplate(w, fmt.Sprintf("spec.containers[%d].startupProbe=%s", i, flow(probe)))},
	}}
}
