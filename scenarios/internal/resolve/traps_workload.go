package resolve

import (
	"fmt"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/units"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/kube/kubelet"
)

// slowPDB is a floor under the rollout time that no budget lowers, and that is worth knowing beforehand.
const slowPDB = 2 * time.Hour

// latest is a workload as the last event leaves it, with its timing.
func (r *resolver) latest(o *manifest.Object) *cluster.Manifest {
	versions := r.workloads[o.Ref()]
	return versions[len(versions)-1]
}

// untilStarted is the least that a typical pod takes from being bound until it serves. Probes can only add to it.
func untilStarted(w *cluster.Manifest) time.Duration {
	return (w.Timing.ImagePull.Quantile(0.5) + w.Timing.Startup.Quantile(0.5)).Round(time.Second)
}

// untilReady is the part of that for which a PDB waits.
func untilReady(w *cluster.Manifest) time.Duration {
	if kubelet.ReadyOnceStarted(&w.Template.Spec) {
		return untilStarted(w)
	}
	return w.Timing.ImagePull.Quantile(0.5).Round(time.Second)
}

// warnOfWorkloadTraps is told whether a PDB keeps the workload's pods from ever being evicted.
func (r *resolver) warnOfWorkloadTraps(o *manifest.Object, pinned bool) {
	w := r.latest(o)
	protection := w.Template.Annotations[karpv1.DoNotDisruptAnnotationKey]
	if lasts, _ := time.ParseDuration(protection); lasts > 0 && lasts <= untilStarted(w) {
		r.warnings.about("A do-not-disrupt duration counts from the pod's start, not from Ready, so it runs out before these pods serve; add their start-up time to it: %s.",
			fmt.Sprintf("%s (%s, but %s to start)", o.Ref(), units.Short(lasts), units.Short(untilStarted(w))))
	}
	if seconds := o.Value(nil).Get("spec", "minReadySeconds"); seconds.Given() && seconds.Text != "0" {
		r.warnings.about("minReadySeconds does not pace drift, because PDBs count a pod as soon as it is Ready; delay the readiness probe instead: %s.", o.Ref())
	}
	if w.Replicas != 1 || pinned || protection == "true" {
		return
	}
	r.warnings.about("A single replica is down from each eviction until its successor is Ready, since Karpenter starts no pod first; run two, with a PDB: %s.", o.Ref())
	if w.Timing.PreStop > 0 {
		r.warnings.about("A preStop sleep does not keep a single replica serving, because a terminating pod has left the endpoints: %s.", o.Ref())
	}
}

// warnOfPDBTraps reports whether the PDB allows no eviction even when all its pods are Ready.
func (r *resolver) warnOfPDBTraps(pdb *manifest.Object, selected []*manifest.Object) (pins bool) {
	replicas, starting := 0, time.Duration(0)
	for _, o := range selected {
		if o.Kind == "DaemonSet" || o.Workload.Kind == cluster.Job { // neither has a replica count to go by
			return false
		}
		w := r.latest(o)
		replicas += w.Replicas
		starting += time.Duration(w.Replicas) * min(untilReady(w), time.Hour) // capped against overflow
	}
	if replicas == 0 {
		return false
	}
	atOnce := evictable(&pdb.PDB.Spec, replicas)
	if atOnce <= 0 && cluster.GuardsPostgresPrimary(pdb.PDB) {
		r.warnings.about("CloudNativePG lets no primary be evicted, so Karpenter passes over its node until you switch over. "+
			"The switchover that the operator itself makes on a draining node is not modelled: %s.", pdb.Namespace+"/"+pdb.Name)
		return true
	}
	if atOnce <= 0 {
		r.warnings.about("These PDBs allow no eviction even with every pod Ready, so they hold their pods' nodes for ever, or until a terminationGracePeriod ends; "+
			"add a replica or allow one to be unavailable: %s.", pdb.Namespace+"/"+pdb.Name)
		return true
	}
	if floor := starting / time.Duration(atOnce); floor >= slowPDB {
		r.warnings.about("Each eviction under a PDB waits for an earlier pod to start, so moving all the pods takes hours whatever the budget; allow more to be unavailable: %s.",
			fmt.Sprintf("%s/%s (%d pods, %d at a time: about %s)", pdb.Namespace, pdb.Name, replicas, atOnce, units.Short(floor.Round(time.Minute))))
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
