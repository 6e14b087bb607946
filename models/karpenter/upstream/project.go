package upstream

import (
	"cmp"
	"slices"
	"time"

	"github.com/awslabs/operatorpkg/status"
	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/models/cluster"
)

// publish hands a controller's writes to the watches and to the world, in an
// order that does not depend on which goroutine got there first.
func (h *Host) publish() {
	changes := h.store.unpublished
	if len(changes) == 0 {
		return
	}
	h.store.unpublished = nil
	h.idle.Changed()
	slices.SortStableFunc(changes, func(a, b change) int {
		if a.table != b.table || a.table == h.store.pools {
			return cmp.Or(a.table.rank-b.table.rank, cmp.Compare(a.key, b.key))
		}
		return cluster.LaunchOrder(h.nodes[a.key], h.nodes[b.key])
	})
	for _, c := range changes {
		if c.old != nil || c.object != nil {
			c.table.notify(c.old, c.object)
		}
	}
	for _, c := range changes {
		switch c.table {
		case h.store.nodes:
			node, _ := c.table.objects[c.key].(*corev1.Node)
			h.projectNode(h.nodes[c.key], node)
		case h.store.claims:
			claim, _ := c.table.objects[c.key].(*karpv1.NodeClaim)
			h.projectClaim(h.nodes[c.key], claim)
		}
	}
}

// deleteClaim is a deletion from outside Karpenter. Deleting the Node instead
// comes to the same, one API call later.
func (h *Host) deleteClaim(n *cluster.Node, forced bool) {
	claim, exists := h.store.claims.objects[n.Name].(*karpv1.NodeClaim)
	if !exists {
		return
	}
	const deadline = karpv1.NodeClaimTerminationTimestampAnnotationKey
	if forced && claim.Annotations[deadline] == "" {
		claim = claim.DeepCopy()
		claim.Annotations = lo.Assign(claim.Annotations, map[string]string{deadline: h.clock.Now().Format(time.RFC3339)})
		h.mirror(claim)
	}
	_ = h.store.Delete(h.ctx, claim)
	h.publish()
}

// announceRemovals gives the reason for the claims that a controller has just deleted.
func (h *Host) announceRemovals(reason string) {
	for _, n := range h.c.Nodes {
		if claim := h.store.claims.objects[n.Name]; claim != nil && claim.GetDeletionTimestamp() != nil &&
			!n.Reached(cluster.ClaimDeleting) {
			h.c.RequestRemoval(n, reason)
		}
	}
}

func (h *Host) reserve(pool string) *cluster.Node {
	n := h.c.NewNode(pool)
	h.nodes[n.Name] = n
	return n
}

func (h *Host) projectNode(n *cluster.Node, node *corev1.Node) {
	if node == nil {
		h.c.Reach(n, cluster.NodeGone)
		return
	}
	h.c.SetTaints(n, node.Spec.Taints)
	if node.DeletionTimestamp != nil {
		h.c.Reach(n, cluster.NodeDeleting)
	}
}

func (h *Host) projectClaim(n *cluster.Node, claim *karpv1.NodeClaim) {
	c := h.c
	if claim == nil {
		c.Reach(n, cluster.ClaimGone)
		return
	}
	if !n.Reached(cluster.ClaimCreated) {
		c.CreateClaim(n, claim.Annotations[karpv1.NodePoolHashAnnotationKey], c.Now(), claim.Spec.ExpireAfter.Duration)
	}
	reason := func(conditionType string) string {
		if found, ok := condition(claim, conditionType); ok && found.IsTrue() {
			return found.Reason
		}
		return ""
	}
	reachIf := func(holds bool, milestone cluster.EventType) {
		if holds {
			c.Reach(n, milestone)
		}
	}
	reachIf(reason(karpv1.ConditionTypeRegistered) != "", cluster.Registered)
	reachIf(reason(karpv1.ConditionTypeInitialized) != "", cluster.Initialized)
	c.SetDrifted(n, reason(karpv1.ConditionTypeDrifted))
	c.SetConsolidatable(n, reason(karpv1.ConditionTypeConsolidatable) != "")
	c.SetDisruption(n, reason(karpv1.ConditionTypeDisruptionReason))
	reachIf(claim.DeletionTimestamp != nil, cluster.ClaimDeleting)
	if reason(karpv1.ConditionTypeInstanceTerminating) != "" {
		h.fleet.NoteTerminating(n)
	}
	reachIf(reason(karpv1.ConditionTypeDrained) != "", cluster.Drained)
}

// condition reads a stored claim, which StatusConditions would write to.
func condition(claim *karpv1.NodeClaim, conditionType string) (status.Condition, bool) {
	return lo.Find(claim.Status.Conditions, func(c status.Condition) bool { return c.Type == conditionType })
}
