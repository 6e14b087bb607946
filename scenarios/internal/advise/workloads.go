package advise

import (
	"fmt"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/kube/kubelet"
	"github.com/driftsim/driftsim/sim/result"
)

// slowPDB is a floor under the rollout time that no budget lowers, and that is worth knowing beforehand.
const slowPDB = 2 * time.Hour

// untilStarted is the least that a typical pod takes from being bound until it serves. Probes can only add to it.
func untilStarted(w *cluster.Manifest) time.Duration {
	return (untilRunning(w) + w.Timing.Startup.Quantile(0.5)).Round(time.Second)
}

// untilRunning is the part of that before its containers start, on a node that has its images.
func untilRunning(w *cluster.Manifest) time.Duration {
	return w.Timing.ImagePull.Quantile(0.5) + kubelet.SidecarDelay(&w.Template.Spec)
}

// untilReady is the part of that for which a PDB waits.
func untilReady(w *cluster.Manifest) time.Duration {
	if kubelet.ReadyOnceStarted(&w.Template.Spec) {
		return untilStarted(w)
	}
	return untilRunning(w).Round(time.Second)
}

// warnOfWorkloadTraps is told whether a PDB keeps the workload's pods from ever being evicted.
func (a *adviser) warnOfWorkloadTraps(o *manifest.Object, pinned bool) {
	w := a.latest(o)
	protection := w.Template.Annotations[karpv1.DoNotDisruptAnnotationKey]
	heeded := !a.Scenario.Karpenter.Behavior.IgnoresDoNotDisruptDurations
	if lasts, _ := time.ParseDuration(protection); heeded && lasts > 0 && lasts <= untilStarted(w) {
		a.WarnOf(fmt.Sprintf("%s (%s, but %s to start)", o.Ref(), units.Short(lasts), units.Short(untilStarted(w))),
			"A do-not-disrupt duration counts from the pod's start, not from Ready, so it runs out before these pods serve; "+
				"add their start-up time to it: %s.")
	}
	if seconds := o.Value(nil).Get("spec", "minReadySeconds"); seconds.Given() && seconds.Text != "0" {
		a.WarnOf(o.Ref(),
			"minReadySeconds does not pace drift, because PDBs count a pod as soon as it is Ready; delay the readiness probe instead: %s.")
	}
	if w.Replicas != 1 || pinned || protection == "true" {
		return
	}
	a.WarnOf(o.Ref(),
		result.SingleReplicaWarning+", since Karpenter starts no pod first; run two, with a PDB: %s.")
	if w.Timing.PreStop > 0 {
		a.WarnOf(o.Ref(),
			"A preStop sleep does not keep a single replica serving, because a terminating pod has left the endpoints: %s.")
	}
}

// warnOfPDBTraps reports whether the PDB allows no eviction even when all its pods are Ready.
func (a *adviser) warnOfPDBTraps(pdb *manifest.Object, selected []*manifest.Object) (pins bool) {
	replicas, starting := 0, time.Duration(0)
	for _, o := range selected {
		if o.Kind == "DaemonSet" || o.Workload.Kind == cluster.Job { // neither has a replica count to go by
			return false
		}
		w := a.latest(o)
		replicas += w.Replicas
		starting += time.Duration(w.Replicas) * min(untilReady(w), time.Hour) // capped against overflow
	}
	if replicas == 0 {
		return false
	}
	atOnce := evictable(&pdb.PDB.Spec, replicas)
	if atOnce <= 0 && cluster.GuardsPostgresPrimary(pdb.PDB) {
		a.WarnOf(pdb.Namespace+"/"+pdb.Name,
			"CloudNativePG lets no primary be evicted, so Karpenter passes over its node until you switch over. "+
				"The switchover that the operator itself makes on a draining node is not modelled: %s.")
		return true
	}
	if atOnce <= 0 {
		a.WarnOf(pdb.Namespace+"/"+pdb.Name,
			"These PDBs allow no eviction even with every pod Ready, so they hold their pods' nodes for ever, "+
				"or until a terminationGracePeriod ends; "+
				"add a replica or allow one to be unavailable: %s.")
		return true
	}
	if floor := starting / time.Duration(atOnce); floor >= slowPDB {
		a.WarnOf(
			fmt.Sprintf("%s/%s (%d pods, %d at a time: about %s)", pdb.Namespace, pdb.Name, replicas, atOnce, units.Short(floor.Round(time.Minute))),
			"Each eviction under a PDB waits for an earlier pod to start, "+
				"so moving all the pods takes hours whatever the budget; allow more to be unavailable: %s.",
		)
	}
	return false
}

func evictable(spec *policyv1.PodDisruptionBudgetSpec, replicas int) int {
	if spec.MinAvailable != nil {
		needed, _ := intstr.GetScaledValueFromIntOrPercent(spec.MinAvailable, replicas, true) // validated on the way in
		return replicas - needed
	}
	allowed, _ := intstr.GetScaledValueFromIntOrPercent(spec.MaxUnavailable, replicas, true) // with neither, nothing is allowed
	return min(allowed, replicas)
}

// adviseOnPDBs looks at the cluster after the last event, when every workload exists.
func (a *adviser) adviseOnPDBs() {
	inNamespace := map[string][]*manifest.Object{}
	for _, o := range a.Final.Sorted(manifest.WorkloadKinds...) {
		inNamespace[o.Namespace] = append(inNamespace[o.Namespace], o)
	}
	coveredBy, pinned := map[*manifest.Object]string{}, map[*manifest.Object]bool{}
	for _, pdb := range a.Final.Sorted("PodDisruptionBudget") {
		var selected []*manifest.Object
		for _, o := range inNamespace[pdb.Namespace] {
			if !pdb.Selector.Matches(labels.Set(o.Workload.Template.Labels)) {
				continue
			}
			if other, twice := coveredBy[o]; twice {
				a.WarnOf(fmt.Sprintf("%s (%s and %s)", o.Ref(), other, pdb.Name),
					"Pods that two PDBs select can never be evicted: %s.")
			}
			selected, coveredBy[o] = append(selected, o), pdb.Name
		}
		if a.warnOfPDBTraps(pdb, selected) {
			for _, o := range selected {
				pinned[o] = true
			}
		}
		if len(selected) == 0 {
			a.WarnOf(pdb.Namespace+"/"+pdb.Name,
				"These PDBs select no workload, so they protect nothing; check their namespace and selector: %s.")
		}
	}
	for _, o := range a.Final.Sorted(manifest.ScalableKinds...) {
		if a.Scenario.HasKarpenter() {
			a.warnOfWorkloadTraps(o, pinned[o])
		}
	}
}

// warnOfSurge explains a rolling update that may wait for ever.
func (a *adviser) warnOfSurge(w *cluster.Manifest) {
	if !w.Volumes.Shared || w.Revision == 0 || w.Strategy.Recreate {
		return
	}
	spare, _ := intstr.GetScaledValueFromIntOrPercent(&w.Strategy.MaxUnavailable, w.Replicas, false) // validated on the way in
	surge, _ := intstr.GetScaledValueFromIntOrPercent(&w.Strategy.MaxSurge, w.Replicas, true)
	if spare == 0 && surge > 0 {
		a.WarnOf(w.Ref(),
			"A rolling update keeps the old pod until the new one is Ready, which on another node it cannot be "+
				"while the old one has its volume; use the strategy Recreate: %s.")
	}
}
