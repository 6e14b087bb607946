package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/sim/result"
)

// Unhealthy lists the workloads that have unhealthy pods, those with the most first.
func Unhealthy(s *spec.Scenario) (all []result.Unhealthy) {
	for _, m := range s.Objects.Workloads {
		if len(m.Unhealthy) > 0 {
			all = append(all, CountUnhealthy(m))
		}
	}
	slices.SortStableFunc(all, func(a, b result.Unhealthy) int { return cmp.Compare(b.Pods, a.Pods) })
	return all
}

// CountUnhealthy sums up the pods that a workload has unhealthy from the start.
func CountUnhealthy(m *cluster.Manifest) result.Unhealthy {
	u := result.Unhealthy{Workload: m.Ref(), Pods: len(m.Unhealthy)}
	for _, reason := range slices.Compact(slices.Clone(m.Unhealthy)) {
		u.Reasons = append(u.Reasons, string(reason))
	}
	return u
}

// unhealthyRemedy is for a PDB that its unhealthy pods alone keep from allowing an eviction. For any other it is empty.
func unhealthyRemedy(pdb *cluster.PDB) string {
	var causes []string
	replicas, attainable := 0, 0
	for _, w := range pdb.Workloads {
		if w != w.Latest {
			continue
		}
		all, lost := w.Wanted, w.Wanted-w.Attainable()
		if w.Daemon() || w.Kind == cluster.Job {
			all = w.Active
		}
		replicas, attainable = replicas+all, attainable+all-lost
		if lost > 0 {
			causes = append(causes, CountUnhealthy(w.Manifest).String())
		}
	}
	if len(causes) == 0 || pdb.Forbids || attainable > pdb.Desired || replicas <= pdb.Desired {
		return ""
	}
	return fmt.Sprintf("PDB %s allows no eviction because %s. "+
		"It allows one only with %d of its %d pods Ready, so mend that first.",
		strings.TrimPrefix(pdb.Ref(), "pdb/"), strings.Join(causes, " and "), pdb.Desired+1, replicas)
}

// explainWaitingOrdinals names the StatefulSets that have lost pods for good behind an unhealthy one.
func (d *diagnosis) explainWaitingOrdinals() {
	for _, set := range d.Workloads {
		unhealthy := len(set.UnhealthyPods())
		if set.Kind == cluster.StatefulSet && !set.Stateful.Parallel && unhealthy > 0 &&
			len(set.Pods)-unhealthy < set.Attainable() {
			d.advise("%s, and under podManagementPolicy OrderedReady "+
				"an evicted pod with a higher ordinal does not come back. Get its pods Ready first.",
				CountUnhealthy(set.Manifest))
		}
	}
}
