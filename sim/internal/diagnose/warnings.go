package diagnose

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/internal/spec"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/models/kube/kubelet"
	"github.com/driftsim/driftsim/models/kube/workloads"
	"github.com/driftsim/driftsim/sim/internal/measure"
	"github.com/driftsim/driftsim/sim/internal/world"
	"github.com/driftsim/driftsim/sim/result"
)

// warnOfEach warns of each of a few workloads. Of many it warns of the first, and says that the others do the same.
func (d *diagnosis) warnOfEach(affected []*cluster.Workload, same string, warnOf func(*cluster.Workload)) {
	const few = 3
	if len(affected) <= few {
		for _, w := range affected {
			warnOf(w)
		}
		return
	}
	warnOf(affected[0])
	others := lo.Uniq(lo.Map(affected[1:], func(w *cluster.Workload, _ int) string { return w.Ref() }))
	d.warn("Other workloads %s too: %s.", same, aFewOf(others))
}

func (d *diagnosis) warnOfStart() {
	if !d.Scenario.HasKarpenter() && d.Engine.Name == world.Real.Name {
		d.warn("Karpenter's real controllers did not run, since there is no NodePool. " +
			"Node groups and the Cluster Autoscaler are modelled on both engines.")
	}
	pending := d.pendingPods()
	daemons, short := lo.FilterReject(d.Unschedulable(), func(w *cluster.Workload, _ int) bool { return w.Daemon() })
	d.warnOfEach(short, "start short of pods", func(w *cluster.Workload) {
		d.warn("%s starts with %d of its %d pods running. %s", w.Ref(), w.Ready, w.Wanted,
			cmp.Or(whyPending(pending, w), "The starting nodes have no place for the rest."))
	})
	d.warnOfEach(daemons, "have no room on some starting nodes", func(w *cluster.Workload) {
		d.warn("%s has no room on some starting nodes, and cannot make any by preemption. "+
			"Give it a higher priority, or larger nodes.", w.Ref())
	})
	for _, pool := range d.Fleet.Pools {
		if short := d.overLimits(pool, false); short != "" {
			d.warn("NodePool %s starts with no room for a replacement: %s.", pool.Name, short)
		}
	}
	if ties := MapOrderTies(d.Scenario); d.Engine.Name == world.Real.Name && d.Scenario.HasKarpenter() && len(ties) > 0 {
		d.warn("This run may not replay exactly: Karpenter breaks ties in Go's map order under %s.",
			strings.Join(ties, " and "))
	}
}

// MapOrderTies names the features in use whose ties nothing outside Karpenter can order.
func MapOrderTies(s *spec.Scenario) (ties []string) {
	note := func(applies bool, feature string) {
		if applies {
			ties = append(ties, feature)
		}
	}
	consolidating := map[string]bool{}
	for i, objects := range s.AllObjects() {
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
	return lo.Uniq(ties)
}

// warnOfTaintLoops names the starting pods that their nodes' own taints will delete again and again.
func (d *diagnosis) warnOfTaintLoops() {
	looping := lo.Filter(d.Workloads, func(w *cluster.Workload, _ int) bool { return taintLoop(w) != "" })
	d.warnOfEach(looping, "tolerate a NoExecute taint of their nodes only for a time", func(w *cluster.Workload) {
		d.warn("%s starts on nodes with the NoExecute taint %s, and tolerates it only for a time, "+
			"so its pods are deleted again and again, past any PDB. "+
			"Remove the tolerationSeconds, or make the taint NoSchedule.", w.Ref(), taintLoop(w))
	})
}

func (d *diagnosis) warnOfEnd(meter *measure.Meter) {
	for _, workload := range d.Workloads {
		if workload.Runs.Overflowed {
			d.warn("The Jobs of %s reached the limit of %d unfinished Jobs or pods, and those beyond it were skipped.",
				workload.Ref(), workloads.MaxBacklog)
		}
	}
	for _, text := range d.Warnings {
		d.warn("%s", text)
	}
	d.warnOfListPrices()
	if d.run.Outcome == result.Stuck {
		d.warnOfLastingHarm()
	}
	for _, r := range d.Requests {
		for _, job := range d.SuspendedJobs(r) {
			d.warn("%s never started, since ProvisioningRequest %s was not Provisioned.", job.Ref(), r.Key())
		}
	}
	d.warnOfCrashLoops()
	if d.run.Summary.Triggered && d.run.Summary.NodesReplaced+d.run.Summary.NodesOutdated == 0 {
		d.warn("The rollout replaced nothing: no node was left outdated by the events.")
	}
	for _, n := range d.Nodes {
		if d.LostItsNode(n) {
			d.warnOnce("Deleting a Node of node group %s does not end its instance, "+
				"which is still billed and counted, so the group launches no replacement.", n.Pool)
		}
	}
	if meter.Expired() > 0 {
		d.warn("Some nodes reached their expireAfter during the run. " +
			"Expiry ignores budgets and intervals, and launches no replacement first.")
	}
	for _, workload := range d.Unschedulable() {
		if workload.Daemon() && d.run.Outcome == result.Settled {
			d.warn("%s ends with no room on some nodes, and cannot make any by preemption. "+
				"Give it a higher priority, or replace the nodes.", workload.Ref())
		}
	}
}

// warnOfListPrices keeps a bill that mixes two price lists from passing for the user's own.
func (d *diagnosis) warnOfListPrices() {
	unpriced := lo.Without(slices.Sorted(maps.Keys(d.run.Usage.ByInstanceType)), d.Scenario.Priced...)
	if len(d.Scenario.Priced) > 0 && len(unpriced) > 0 {
		d.warn("These instance types were used, and have no price in cloud.prices, so they keep their default: %s.",
			strings.Join(unpriced, ", "))
	}
}

// warnOfLastingHarm keeps the seconds until a run was found to be stuck from passing for the length of an outage.
func (d *diagnosis) warnOfLastingHarm() {
	short := lo.Filter(d.Workloads, func(w *cluster.Workload, _ int) bool {
		return w == w.Latest && !w.Daemon() && w.Kind != cluster.Job && w.Warm < w.Wanted
	})
	d.warnOfEach(short, "are left short of pods", func(w *cluster.Workload) {
		d.warn("%s is left with %d of its %d pods serving. "+
			"Its time in outage, below target or Pending counts only until the run was found to be stuck.",
			w.Ref(), w.Warm, w.Wanted)
	})
}

// warnOfCrashLoops names the probe behind each workload's restarts. The warnings hold
// no count, so that a sweep gives each once.
func (d *diagnosis) warnOfCrashLoops() {
	killed := lo.Filter(d.Workloads, func(w *cluster.Workload, _ int) bool {
		return d.run.Workloads[w.Key()].Restarts > 0 && kubelet.KillerOf(&w.Template.Spec) != nil
	})
	d.warnOfEach(killed, "have a probe that kills them as they start", func(w *cluster.Workload) {
		killer := kubelet.KillerOf(&w.Template.Spec)
		remedy := "Add a startupProbe that outlasts the slowest start."
		if killer.Name == "startup" {
			remedy = "Raise its failureThreshold until it outlasts the slowest start."
		}
		d.warnOnce("Crash loop in %s: the %s probe of container %s kills it %v to %v after it starts, "+
			"before the application answers. %s",
			w.Ref(), killer.Name, killer.Container, killer.From, killer.To, remedy)
	})
}
