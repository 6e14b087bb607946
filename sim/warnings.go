package sim

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/sim/internal/measure"
	"github.com/driftsim/driftsim/sim/result"
)

// startWarnings are those that only the starting cluster reveals.
func (t *trial) startWarnings(w *world) (warnings []string) {
	noRoom := "no NodePool can make a node for the rest. Compare its selectors, tolerations and requests with the pools' requirements, taints and limits"
	if !t.scenario.HasKarpenter() {
		noRoom = "no node group can add a node for the rest. Compare its selectors, tolerations and requests with the groups' labels, taints, instance types and max"
		if t.engine.name == realKarpenter.name {
			warnings = append(warnings, "Karpenter's real controllers did not run, since there is no NodePool. Node groups and the Cluster Autoscaler are modelled on both engines.")
		}
	}
	for _, workload := range w.homeless() {
		if workload.Daemon() {
			warnings = append(warnings, fmt.Sprintf("%s has no room on some starting nodes, and cannot make any by preemption. Give it a higher priority, or larger nodes.", workload.Ref()))
		} else {
			warnings = append(warnings, fmt.Sprintf("%s starts with %d of its %d pods running: %s.", workload.Ref(), workload.Ready, workload.Wanted, noRoom))
		}
	}
	for _, pool := range w.fleet.Pools {
		if short := w.overLimits(pool, false); short != "" {
			warnings = append(warnings, fmt.Sprintf("NodePool %s starts with no room for a replacement: %s.", pool.Name, short))
		}
		if t.engine.name == fastKarpenter.name && pool.Consolidates() && pool.Object.Spec.Disruption.ConsolidationPolicy.IsBalanced() {
			warnings = append(warnings, fmt.Sprintf("Under the Balanced policy of NodePool %s, the fast engine estimates the disruption cost of nodes that are not candidates, so a close decision can differ from --engine karpenter.", pool.Name))
		}
	}
	if ties := mapOrderTies(t.scenario); t.engine.name == realKarpenter.name && t.scenario.HasKarpenter() && len(ties) > 0 {
		warnings = append(warnings, "This run may not replay exactly: Karpenter breaks ties in Go's map order under "+strings.Join(ties, " and ")+".")
	}
	return warnings
}

// mapOrderTies names the features in use whose ties nothing outside Karpenter can order.
func mapOrderTies(s *spec.Scenario) (ties []string) {
	note := func(applies bool, feature string) {
		if applies {
			ties = appendNew(ties, []string{feature})
		}
	}
	all := []*spec.Objects{&s.Objects}
	for _, e := range s.Events {
		all = append(all, e.Applied())
	}
	consolidating := map[string]bool{}
	for i, objects := range all {
		for _, m := range objects.Workloads {
			for _, c := range m.Template.Spec.TopologySpreadConstraints {
				note(c.TopologyKey != corev1.LabelHostname, "topology spread")
			}
			for _, a := range cluster.AffinitiesOf(&corev1.Pod{Spec: m.Template.Spec}) {
				note(!a.Anti && a.TopologyKey != corev1.LabelHostname, "pod affinity")
			}
		}
		for _, pool := range objects.NodePools {
			if (&karpenter.Pool{Object: pool}).Consolidates() {
				consolidating[pool.Name] = true
			}
			note(len(consolidating) > 1, "consolidation of several NodePools")
			note(i > 0 && pool.Spec.Replicas != nil, "a change of a static NodePool")
		}
	}
	return ties
}

// endWarnings are those that only the run reveals.
func endWarnings(w *world, run *result.Run, meter *measure.Meter) (warnings []string) {
	warnings = append(w.warnings, crashLoopWarnings(w, run)...)
	if run.Summary.Triggered && run.Summary.NodesReplaced+run.Summary.NodesOutdated == 0 {
		warnings = append(warnings, "The rollout replaced nothing: no node was left outdated by the events.")
	}
	for _, n := range w.Nodes {
		if w.stray(n) {
			warnings = appendNew(warnings, []string{fmt.Sprintf(
				"Deleting a Node of node group %s does not end its instance, which is still billed and counted, so the group launches no replacement.", n.Pool)})
		}
	}
	if meter.Expired() > 0 {
		warnings = append(warnings, "Some nodes reached their expireAfter during the run. Expiry ignores budgets and intervals, and launches no replacement first.")
	}
	for _, workload := range w.homeless() {
		if workload.Daemon() && run.Outcome == result.Settled {
			warnings = append(warnings, fmt.Sprintf("%s ends with no room on some nodes, and cannot make any by preemption. Give it a higher priority, or replace the nodes.", workload.Ref()))
		}
	}
	return warnings
}
