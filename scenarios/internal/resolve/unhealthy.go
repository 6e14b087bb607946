package resolve

import (
	"slices"

	"github.com/driftsim/driftsim/internal/manifest"
	"github.com/driftsim/driftsim/internal/tree"
	"github.com/driftsim/driftsim/models/cluster"
)

// readUnhealthy turns counts by reason, such as {CrashLoopBackOff: 2}, into a reason for each pod.
func readUnhealthy(v tree.Value) (reasons []cluster.Reason) {
	var names []string
	for _, reason := range cluster.Reasons {
		names = append(names, string(reason))
	}
	if !v.Given() || !v.Fields(names...) {
		return nil
	}
	for _, reason := range cluster.Reasons {
		count := v.Get(string(reason)).Int(0, manifest.MaxPods, 0)
		reasons = append(reasons, slices.Repeat([]cluster.Reason{reason}, int(count))...)
	}
	return reasons
}

// checkUnhealthy refuses unhealthy pods that a workload cannot have.
func (r *resolver) checkUnhealthy(v tree.Value, o *manifest.Object) {
	reasons, first := readUnhealthy(v), r.initial[o.Ref()]
	switch {
	case len(reasons) == 0:
	case first == nil || o.Kind == "CronJob":
		v.Fail("is for pods that are there at 0s, and %s has none; remove it", o.Ref())
	case o.Kind == "DaemonSet":
		if !reasons[len(reasons)-1].Binds() {
			v.Fail("a DaemonSet's pods cannot be %s here; remove that count", reasons[len(reasons)-1])
		}
	case len(reasons) > first.Workload.Replicas:
		v.Fail("counts %d pods, and %s has %d replicas; lower it", len(reasons), o.Ref(), first.Workload.Replicas)
	}
}
