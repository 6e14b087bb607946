package sim

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/models/kube/tainteviction"
	"github.com/driftsim/driftsim/sim/internal/measure"
	"github.com/driftsim/driftsim/sim/result"
)

// These explain an unsettled run from what is left at its end, whether or not it had a rollout.

// block adds a blocker and its remedy, if any, unless the run has them.
func block(run *result.Run, b result.Blocker, remedy string) {
	if !slices.Contains(run.Blockers, b) {
		run.Blockers = append(run.Blockers, b)
	}
	if remedy != "" {
		run.Remedies = appendNew(run.Remedies, []string{remedy})
	}
}

// explainLaunches names the pools and groups that cannot get the nodes that they want.
func (w *world) explainLaunches(run *result.Run, meter *measure.Meter) {
	podsWait := slices.ContainsFunc(w.homeless(), func(workload *cluster.Workload) bool { return !workload.Daemon() })
	for _, pool := range w.fleet.Pools {
		if cause := meter.LaunchTrouble(pool.Name); cause != "" && (podsWait || pool.Static()) {
			b := result.Blocker{Cause: string(cause), Object: "nodepool/" + pool.Name}
			block(run, b, w.remedy(b, run))
		}
	}
	for _, g := range w.groups {
		if g.Failure != "" {
			block(run, result.Blocker{Cause: string(cluster.ByCapacity), Object: g.Ref()}, fmt.Sprintf(
				"Node group %s lacks %d of its %d nodes: EC2 answers %s. Give it more zones or another instance type, or raise the quota.",
				g.Name, g.Missing(), g.Target(), g.Failure))
		}
	}
}

func (w *world) explainBrokenNodes(run *result.Run) {
	var broken, terminating int
	for _, n := range w.Joined {
		if n.Failure == "" {
			continue
		}
		remedy := ""
		if n.Grouped {
			remedy = fmt.Sprintf("Node group %s ends with broken nodes, still billed. It replaces only an instance that is gone, so terminate them.", n.Pool)
		} else {
			broken++
		}
		block(run, result.Blocker{Cause: string(cluster.ByUnhealthy), Object: n.PoolRef()}, remedy)
		for _, p := range n.Pods {
			if p.Terminating && !n.Grouped {
				terminating++
			}
			if p.Terminating && p.Workload.Kind == cluster.StatefulSet {
				run.Remedies = appendNew(run.Remedies, []string{fmt.Sprintf("%s does not replace a pod that is Terminating on a broken node. "+
					"Once the machine is known to be off, give the node the taint %s.", p.Workload.Ref(), corev1.TaintNodeOutOfService)})
			}
		}
	}
	if broken == 0 {
		return
	}
	repair := "With the NodeRepair gate, Karpenter deletes"
	if w.fleet.NodeRepair {
		repair = "NodeRepair is on, and deletes"
	}
	run.Remedies = append(run.Remedies, fmt.Sprintf("Broken nodes at the end: %d, still billed. Pods left Terminating on them: %d. "+
		"They stay until the node recovers or is deleted. %s a node after %.0fm, but only while at most %d%% of its pool, rounded up, is unhealthy.",
		broken, terminating, repair, karpenter.RepairAfter.Minutes(), karpenter.RepairablePercent))
}

func (w *world) explainDrains(run *result.Run) {
	if w.drains == nil {
		return
	}
	for _, n := range w.drains.Nodes() {
		b := result.Blocker{Cause: string(n.DrainBlock.Cause), Object: n.DrainBlock.Object}
		if b.Cause == "" {
			b = result.Blocker{Cause: string(cluster.ByDrain), Object: "node/" + n.Name}
		}
		block(run, b, w.remedy(b, run))
	}
}

// explainPods comes last, so as not to blame a pod's selectors for a node that could not be had.
func (w *world) explainPods(run *result.Run) {
	compare := compareWithPools
	if !w.scenario.HasKarpenter() {
		compare = "Compare the pods' selectors, tolerations and requests with the node groups' labels, taints, instance types and max."
	}
	advice := " has pods that no node takes. " + compare
	noNewNodes := []cluster.Cause{cluster.ByCapacity, cluster.ByThrottling, cluster.ByRegistration, cluster.ByStartupTaint}
	if slices.ContainsFunc(run.Blockers, func(b result.Blocker) bool { return slices.Contains(noNewNodes, cluster.Cause(b.Cause)) }) {
		advice = " has pods that wait for a node. Get new nodes into service first, and run again."
	}
	explained := w.autoscaling.scaler != nil && len(w.autoscalerRemedies()) > 0 // the Cluster Autoscaler gives its own reasons
	for _, workload := range w.Workloads {
		if !explained && !workload.Daemon() && w.stranded(workload, run) {
			run.Remedies = appendNew(run.Remedies, []string{workload.Ref() + advice})
		}
		if key := taintLoop(workload); key != "" {
			run.Remedies = appendNew(run.Remedies, []string{fmt.Sprintf("The pods of %s tolerate the NoExecute taint %s only for a time, "+
				"so they are deleted and land on its nodes again. Remove the taint or the tolerationSeconds.", workload.Ref(), key)})
		}
	}
}

// stranded reports whether a workload has a pod that has waited longer than any node takes to come.
func (w *world) stranded(workload *cluster.Workload, run *result.Run) bool {
	return slices.ContainsFunc(workload.Pods, func(p *cluster.Pod) bool {
		return p.Unschedulable && (run.Outcome == result.Stuck || w.Now()-p.CreatedAt > karpenter.RegistrationTimeout)
	})
}

// blameHomeless spares the pods that may merely be waiting for a node that is on its way.
func (w *world) blameHomeless(run *result.Run) {
	booting := slices.ContainsFunc(w.Nodes, func(n *cluster.Node) bool { return !n.Reached(cluster.Initialized) })
	for _, workload := range w.homeless() {
		if !booting || slices.ContainsFunc(workload.Revisions, func(r *cluster.Workload) bool { return w.stranded(r, run) }) {
			block(run, result.Blocker{Cause: string(cluster.ByUnschedulable), Object: workload.Ref()}, "")
		}
	}
}

// taintLoop finds a NoExecute taint that no controller will lift, and that lets a workload's pods on only to delete them.
func taintLoop(workload *cluster.Workload) (key string) {
	for _, p := range workload.Pods {
		if p.Node != nil && p.Node.Ready() {
			if key := limitedBy(workload, p.Node.Taints.List); key != "" {
				return key
			}
		}
	}
	return ""
}

// limitedBy finds a NoExecute taint that a workload tolerates only for a time.
func limitedBy(workload *cluster.Workload, taints []corev1.Taint) (key string) {
	for i := range taints {
		if stay, tolerated := tainteviction.Stay(workload, taints[i:i+1]); tolerated && stay != engine.Never {
			return taints[i].Key
		}
	}
	return ""
}

// taintLoopWarnings are of the starting pods that their nodes' own taints will delete again and again.
func (w *world) taintLoopWarnings() (warnings []string) {
	for _, workload := range w.Workloads {
		if key := taintLoop(workload); key != "" {
			warnings = append(warnings, fmt.Sprintf("%s starts on nodes with the NoExecute taint %s, and tolerates it only for a time, "+
				"so its pods are deleted again and again, past any PDB. Remove the tolerationSeconds, or make the taint NoSchedule.", workload.Ref(), key))
		}
	}
	return warnings
}

// warnOfLastingHarm keeps the seconds until a run was found to be stuck from passing for the length of an outage.
func (w *world) warnOfLastingHarm() {
	for _, workload := range w.Workloads {
		if workload == workload.Latest && !workload.Daemon() && workload.Kind != cluster.Job && workload.Warm < workload.Wanted {
			w.warnings = append(w.warnings, fmt.Sprintf("%s is left with %d of its %d pods serving. "+
				"Its time in outage, below target or Pending counts only until the run was found to be stuck.", workload.Ref(), workload.Warm, workload.Wanted))
		}
	}
}
