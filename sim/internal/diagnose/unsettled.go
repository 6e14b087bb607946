package diagnose

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/clusterautoscaler"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/models/kube/tainteviction"
	"github.com/driftsim/driftsim/sim/internal/measure"
	"github.com/driftsim/driftsim/sim/result"
)

// explainUnsettled reasons from what is left at the end of a run, whether or not it had a rollout.
func (d *diagnosis) explainUnsettled(meter *measure.Meter, pending []unplaced) {
	d.explainLaunches(meter)
	d.explainBrokenNodes()
	d.explainDrains()
	d.explainSkippedEmptyNodes()
	d.explainWaitingOrdinals()
	ofAutoscaler := d.autoscalerFindings()
	d.explainUnplaced(pending)
	d.explainPods(pending)
	advised := slices.ContainsFunc(d.findings, func(f Finding) bool { return f.Text != "" })
	if len(d.findings) > 0 && !advised && d.run.Outcome != result.Stuck {
		d.advise("No lasting block was found. " +
			"Give the Scenario a longer timeout or duration to see whether the rollout finishes.")
	}
	d.findings = append(d.findings, ofAutoscaler...)
	d.blameUnschedulable()
}

// explainLaunches names the pools and groups that cannot get the nodes that they want.
func (d *diagnosis) explainLaunches(meter *measure.Meter) {
	podsWait := slices.ContainsFunc(d.Unschedulable(), func(workload *cluster.Workload) bool { return !workload.Daemon() })
	for _, pool := range d.Fleet.Pools {
		if cause := meter.LaunchTrouble(pool.Name); cause != "" && (podsWait || pool.Static()) {
			d.explain(cause, "nodepool/"+pool.Name)
		}
	}
	for _, g := range d.Groups {
		if g.Failure != "" {
			d.block(cluster.ByCapacity, g.Ref(), fmt.Sprintf(
				"Node group %s lacks %d of its %d nodes: EC2 answers %s. "+
					"Give it more zones or another instance type, or raise the quota.",
				g.Name, g.Missing(), g.Target(), g.Failure))
		}
	}
}

func (d *diagnosis) explainBrokenNodes() {
	var broken, terminating int
	for _, n := range d.Joined {
		if n.Failure == "" {
			continue
		}
		remedy := ""
		if n.Grouped {
			remedy = fmt.Sprintf("Node group %s ends with broken nodes, still billed. "+
				"It replaces only an instance that is gone, so terminate them.", n.Pool)
		} else {
			broken++
		}
		d.block(cluster.ByUnhealthy, n.PoolRef(), remedy)
		for _, p := range n.Pods {
			if p.Terminating && !n.Grouped {
				terminating++
			}
			if p.Terminating && p.Workload.Kind == cluster.StatefulSet {
				d.advise("%s does not replace a pod that is Terminating on a broken node. "+
					"Once the machine is known to be off, give the node the taint %s.",
					p.Workload.Ref(), corev1.TaintNodeOutOfService)
			}
		}
	}
	if broken == 0 {
		return
	}
	repair := "With the NodeRepair gate, Karpenter deletes"
	if d.Fleet.NodeRepair {
		repair = "NodeRepair is on, and deletes"
	}
	d.advise("Broken nodes at the end: %d, still billed. Pods left Terminating on them: %d. "+
		"They stay until the node recovers or is deleted. "+
		"%s a node after %.0fm, but only while at most %d%% of its pool, rounded up, is unhealthy.",
		broken, terminating, repair, karpenter.RepairAfter.Minutes(), karpenter.RepairablePercent)
}

func (d *diagnosis) explainDrains() {
	if d.Drains == nil {
		return
	}
	for _, n := range d.Drains.Nodes() {
		if n.DrainBlock.Cause == "" {
			d.explain(cluster.ByDrain, "node/"+n.Name)
		} else {
			d.explain(n.DrainBlock.Cause, n.DrainBlock.Object)
		}
	}
}

func (d *diagnosis) explainSkippedEmptyNodes() {
	if !d.Fleet.Behavior.DriftSkipsEmptyNodes || d.run.Outcome != result.Stuck {
		return
	}
	skipped := func(n *cluster.Node) bool {
		return n.Drifted != "" && n.Disruption == "" && !slices.ContainsFunc(n.Pods, karpenter.NeedsRoom)
	}
	if slices.ContainsFunc(d.Joined, skipped) {
		d.advise("In Karpenter %s drift skips empty nodes, and some are left. Upgrade to 1.5.4, 1.6.3 or later, "+
			"or give their pool a consolidateAfter and a budget for Empty.", d.Scenario.KarpenterVersion())
	}
}

// blames reports whether a finding has one of the causes.
func (d *diagnosis) blames(causes ...cluster.Cause) bool {
	return slices.ContainsFunc(d.findings, func(f Finding) bool { return slices.Contains(causes, f.Cause) })
}

// explainPods is about the pods that wait although an autoscaler sees a place for them, or that do not stay.
func (d *diagnosis) explainPods(pending []unplaced) {
	advice := "has pods that no node takes, though the autoscaler sees a place for them. " +
		"Either kube-scheduler refuses that place, or a node for it has yet to come."
	if d.blames(cluster.ByCapacity, cluster.ByThrottling, cluster.ByRegistration, cluster.ByStartupTaint) {
		advice = "has pods that wait for a node. Get new nodes into service first, and run again."
	}
	halted := d.Autoscaler != nil && d.Autoscaler.Halted()
	for _, workload := range d.Workloads {
		if !halted && !workload.Daemon() && d.waitedTooLong(workload) && whyPending(pending, workload) == "" {
			d.advise("%s %s", workload.Ref(), advice)
		}
		if key := taintLoop(workload); key != "" {
			d.advise("The pods of %s tolerate the NoExecute taint %s only for a time, "+
				"so they are deleted and land on its nodes again. Remove the taint or the tolerationSeconds.",
				workload.Ref(), key)
		}
	}
}

// waitedTooLong reports whether a workload has a pod that has waited longer than any node takes to come.
func (d *diagnosis) waitedTooLong(workload *cluster.Workload) bool {
	return slices.ContainsFunc(workload.Pods, func(p *cluster.Pod) bool {
		return p.Unschedulable && (d.run.Outcome == result.Stuck || d.Now()-p.CreatedAt > karpenter.RegistrationTimeout)
	})
}

// blameUnschedulable spares the pods that may merely be waiting for a node that is on its way.
func (d *diagnosis) blameUnschedulable() {
	booting := slices.ContainsFunc(d.Nodes, func(n *cluster.Node) bool { return !n.Reached(cluster.Initialized) })
	for _, workload := range d.Unschedulable() {
		if !booting || slices.ContainsFunc(workload.Revisions, func(r *cluster.Workload) bool { return d.waitedTooLong(r) }) {
			d.block(cluster.ByUnschedulable, workload.Ref(), "")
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

// autoscalerFindings give the Cluster Autoscaler's own reasons why it has stopped, or why requests still wait.
func (d *diagnosis) autoscalerFindings() []Finding {
	if d.Autoscaler == nil {
		return nil
	}
	if d.Autoscaler.Halted() {
		return []Finding{{Text: "So many nodes are not Ready that the Cluster Autoscaler has stopped. " +
			"Mend or delete them, or raise okTotalUnreadyCount or maxTotalUnreadyPercentage."}}
	}
	var own diagnosis
	for _, r := range d.Requests {
		if r.Attempts > 0 && r.Open() && !r.Is(clusterautoscaler.Provisioned) {
			own.advise("ProvisioningRequest %s is not Provisioned: %s.", r.Key(), r.Conditions[len(r.Conditions)-1].Message)
		}
	}
	return own.findings
}
