package plan

import (
	"cmp"
	"slices"
	"time"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/models/cluster"
)

// blockers follows what can change a node's blocker without an event on the node.
type blockers struct {
	exhausted   map[*cluster.PDB]bool // whether each allowed nothing, when last looked at
	changedPDBs []*cluster.PDB        // those for which that may have changed
}

func (ix *nodeIndex) followBlockers() {
	ix.exhausted = map[*cluster.PDB]bool{}
	for _, b := range ix.c.PDBs {
		ix.exhausted[b] = b.Allowed == 0
	}
	ix.c.On(func(e cluster.Event) {
		was, known := ix.exhausted[e.PDB]
		switch {
		case !known: // an edit makes a new one
			ix.exhausted[e.PDB], ix.allStale = e.PDB.Allowed == 0, true
		case was != (e.PDB.Allowed == 0) && !slices.Contains(ix.changedPDBs, e.PDB):
			ix.changedPDBs = append(ix.changedPDBs, e.PDB)
		}
	}, cluster.PDBChanged)
	ix.c.On(func(cluster.Event) { ix.allStale = true }, cluster.PDBDeleted)
	ix.c.On(func(e cluster.Event) {
		if slices.ContainsFunc(e.Workload.PDBs, (*cluster.PDB).AlwaysEvictsUnready) { // no other asks who is Ready
			ix.forgetBlocker(e.Pod)
		}
	}, cluster.PodReady, cluster.PodNotReady)
}

func (ix *nodeIndex) forgetBlocker(pod *cluster.Pod) {
	if pod.Node != nil {
		ix.byID[pod.Node.ID].blockKnown = false
	}
}

// refreshBlockers forgets the blockers of the nodes with a pod whose PDB has run out, or no longer has.
func (ix *nodeIndex) refreshBlockers() {
	for _, b := range ix.changedPDBs {
		if ix.exhausted[b] == (b.Allowed == 0) {
			continue
		}
		ix.exhausted[b] = b.Allowed == 0
		for _, w := range b.Workloads {
			for _, pod := range w.Pods {
				ix.forgetBlocker(pod)
			}
		}
	}
	ix.changedPDBs = ix.changedPDBs[:0]
}

// blockOf is blocker for one method, or nil. It is cached, so call refresh and refreshBlockers first.
func (ix *nodeIndex) blockOf(n *Node, drifts bool) *cluster.Block {
	if !n.blockKnown {
		n.block, _ = ix.blocker(n, true)
		// The clock alone can end a do-not-disrupt, but never begins one.
		n.blockKnown = n.block.Cause != cluster.ByDoNotDisrupt
	}
	if n.block.Cause == "" {
		return nil
	}
	// A terminationGracePeriod puts an end to any pod's objection, so drift need not ask.
	if drifts && n.Spec.Spec.TerminationGracePeriod != nil {
		if _, blocked := ix.blocker(n, false); !blocked {
			return nil
		}
	}
	return &n.block
}

func (k *podClass) protects(pod *cluster.Pod, now time.Duration) bool {
	return k.protection > 0 && now-pod.BoundAt < k.protection
}

// guardedPod is a pod that do-not-disrupt or a PDB may, at times, keep on its node.
type guardedPod struct {
	pod    *cluster.Pod
	class  *podClass
	onlyBy *cluster.PDB // set if nothing but this one PDB can
}

// guard adds a pod to a node's guarded ones, if it is such.
func (n *Node) guard(pod *cluster.Pod, k *podClass) {
	switch {
	case pod.Terminating:
	case k.protection > 0 || k.evictable && len(k.PDBs) > 1:
		n.guarded = append(n.guarded, guardedPod{pod, k, nil})
	case k.evictable && len(k.PDBs) == 1:
		n.guarded = append(n.guarded, guardedPod{pod, k, k.PDBs[0]})
	}
}

// blocker finds what keeps a node from being a candidate: do-not-disrupt first, then a PDB. Of several workloads it
// reports the first by name. Call refresh first.
func (ix *nodeIndex) blocker(n *Node, askPods bool) (cluster.Block, bool) {
	if n.DoNotDisrupt || len(n.Spec.Annotations) > 0 && n.Spec.Annotations[karpv1.DoNotDisruptAnnotationKey] == "true" {
		return cluster.Block{Cause: cluster.ByDoNotDisrupt, Object: n.pool.Pool.Ref()}, true
	}
	if !askPods {
		return cluster.Block{}, false
	}
	var protected, budgeted *podClass
	first := func(a, b *podClass) *podClass {
		if a != nil && (a == b || cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name)) <= 0) {
			return a
		}
		return b
	}
	for _, guarded := range n.guarded {
		switch pod, k := guarded.pod, guarded.class; {
		case guarded.onlyBy != nil && guarded.onlyBy.Allowed > 0:
		case k.protects(pod, ix.c.Now()):
			protected = first(protected, k)
		case !k.evictable || len(k.PDBs) == 0:
		case ix.heldByPDBs(pod, func(b *cluster.PDB) bool { return b.Allowed == 0 }):
			budgeted = first(budgeted, k)
		}
	}
	switch {
	case protected != nil:
		return cluster.Block{Cause: cluster.ByDoNotDisrupt, Object: protected.Ref()}, true
	case budgeted != nil:
		return cluster.Block{Cause: cluster.ByPDB, Object: budgeted.PDBs[0].Ref()}, true
	}
	return cluster.Block{}, false
}

// heldByPDBs reports whether Karpenter takes a pod's PDBs to keep it in place, given a test for one that refuses.
func (cat *catalog) heldByPDBs(pod *cluster.Pod, refuses func(*cluster.PDB) bool) bool {
	if len(pod.Workload.PDBs) > 1 && !cat.fleet.Behavior.ChoosesNodesWithTwoPDBs {
		return true
	}
	for _, b := range pod.Workload.PDBs {
		if !pod.Ready && b.AlwaysEvictsUnready() {
			return false
		}
		if refuses(b) {
			return true
		}
	}
	return false
}
