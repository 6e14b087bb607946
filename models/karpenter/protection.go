package karpenter

import (
	"time"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/kube/eviction"
)

// Protection is how long karpenter.sh/do-not-disrupt shields a workload's pods
// from their start: 0 for not at all, Never for as long as they run.
func (f *Fleet) Protection(w *cluster.Workload) time.Duration {
	value, ok := w.Admitted.Annotations[karpv1.DoNotDisruptAnnotationKey]
	if !ok {
		return 0
	}
	if value == "true" {
		return engine.Never
	}
	if f.Behavior.IgnoresDoNotDisruptDurations {
		return 0
	}
	d, _ := time.ParseDuration(value) // Karpenter ignores any other value
	return max(d, 0)
}

// Protected reports whether do-not-disrupt shields a bound pod now.
func (f *Fleet) Protected(p *cluster.Pod) bool {
	protection := f.Protection(p.Workload)
	return protection > 0 && f.Cluster.Now()-p.BoundAt < protection
}

// NextProtectionEnd is the first time after t at which a pod's do-not-disrupt duration runs out.
func (f *Fleet) NextProtectionEnd(t time.Duration) time.Duration {
	next := engine.Never
	for _, w := range f.protectedForAWhile() {
		protection := f.Protection(w)
		for _, p := range w.Pods {
			if p.Node != nil && p.BoundAt+protection > t {
				next = min(next, p.BoundAt+protection)
			}
		}
	}
	return next
}

// timedProtections are the workloads whose do-not-disrupt is a duration, among the first so many of the cluster's.
type timedProtections struct {
	workloads []*cluster.Workload
	among     int
}

func (f *Fleet) protectedForAWhile() []*cluster.Workload {
	timed := &f.timedProtections
	for _, w := range f.Cluster.Workloads[timed.among:] {
		if protection := f.Protection(w); protection > 0 && protection != engine.Never {
			timed.workloads = append(timed.workloads, w)
		}
	}
	timed.among = len(f.Cluster.Workloads)
	return timed.workloads
}

// StaysThroughDrain reports whether Karpenter leaves a workload's pods on a
// draining node, since they tolerate its taint and would only come back.
func StaysThroughDrain(w *cluster.Workload) bool { return w.Tolerates(karpv1.DisruptedNoScheduleTaint) }

// Critical reports whether Karpenter evicts a workload's pods only after the other pods of their node.
func Critical(w *cluster.Workload) bool {
	class := w.Admitted.Spec.PriorityClassName
	return class == "system-cluster-critical" || class == "system-node-critical"
}

// NeedsRoom reports whether Karpenter plans a new place for a bound pod when its
// node is to go. A StatefulSet's terminating pod stands for the successor that cannot exist yet.
func NeedsRoom(p *cluster.Pod) bool {
	return !p.Workload.Daemon() && (!p.Terminating || p.Slot != nil)
}

// DrainBlock says what keeps pods on a draining node now, if anything does.
func (f *Fleet) DrainBlock(n *cluster.Node) cluster.Block {
	var blocks []cluster.Block
	for _, p := range n.Pods {
		switch {
		case p.Terminating:
		case eviction.Judge(p) != eviction.Granted && !StaysThroughDrain(p.Workload):
			blocks = append(blocks, cluster.Block{Cause: cluster.ByPDB, Object: p.Workload.PDBs[0].Ref()})
		case f.Protected(p) && !StaysThroughDrain(p.Workload):
			blocks = append(blocks, cluster.Block{Cause: cluster.ByDoNotDisrupt, Object: p.Workload.Ref()})
		}
	}
	if len(blocks) == 0 {
		return cluster.Block{}
	}
	return cluster.RankBlocks(blocks)[0]
}

// TieBreak orders candidates that Karpenter ranks alike. Upstream leaves them in
// map order, which is new at each pass; this order is new after each round of
// disruptions, so that it does not depend on how many idle passes were run.
func TieBreak(node cluster.UID, round int) uint64 {
	stream := engine.Seed(node).Stream(round)
	return stream.Uint64()
}
