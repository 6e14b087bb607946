package resolve

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/driftsim/driftsim/models/cluster"
)

// admitted lists every version of every workload, with what admission has added, in order of name.
func (r *resolver) admitted() (all []*cluster.Manifest) {
	for _, ref := range slices.Sorted(maps.Keys(r.workloads)) {
		all = append(all, r.workloads[ref]...)
	}
	return all
}

// hasVolumes reports whether any workload has volumes to detach.
func (r *resolver) hasVolumes() bool {
	return slices.ContainsFunc(r.admitted(), (*cluster.Manifest).HasZonalVolumes)
}

// requireVolumeZones adds the zones that a workload's volumes are in, or may be made in.
func (named *namedZones) requireVolumeZones(volumes *cluster.Volumes) {
	named.require(corev1.LabelTopologyZone, slices.Collect(maps.Values(volumes.Zones))...)
	for _, term := range volumes.Allowed {
		for _, rule := range term.Requirements() {
			named.require(rule.Key, rule.Values...)
		}
	}
}

// warnOfSurge explains a rolling update that may wait for ever.
func (r *resolver) warnOfSurge(w *cluster.Manifest) {
	if !w.Volumes.Shared || w.Revision == 0 || w.Strategy.Recreate {
		return
	}
	spare, _ := intstr.GetScaledValueFromIntOrPercent(&w.Strategy.MaxUnavailable, w.Replicas, false) // validated on the way in
	surge, _ := intstr.GetScaledValueFromIntOrPercent(&w.Strategy.MaxSurge, w.Replicas, true)
	if spare == 0 && surge > 0 {
		r.warnings.about("A rolling update keeps the old pod until the new one is Ready, which on another node it cannot be "+
			"while the old one has its volume; use the strategy Recreate: %s.", w.Ref())
	}
}
