package upstream

import (
	"math"
	"time"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/controllers/node/termination"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/karpenter"
)

// Exhausted reports whether Karpenter will do nothing more unless the world changes.
func (h *Host) Exhausted() bool { return h.idle.Exhausted() }

// nextDeadline is the first moment after t at which one of the polling
// controllers would act on the clock alone.
func (h *Host) nextDeadline(t time.Duration) time.Duration {
	next := engine.Never
	consider := func(edge time.Duration) {
		if edge > t {
			next = min(next, edge)
		}
	}
	for _, command := range h.disrupter.commands.GetCommands() {
		consider(h.loop.Virtual(command.CreationTimestamp) + h.disrupter.commands.GetMaxRetryDuration())
	}
	for _, object := range h.store.claims.sorted {
		claim := object.(*karpv1.NodeClaim)
		consider(h.consolidatableAt(claim))
		if claim.DeletionTimestamp == nil {
			continue
		}
		if drained, ok := condition(claim, karpv1.ConditionTypeDrained); ok {
			consider(h.loop.Virtual(drained.LastTransitionTime.Time) + termination.MinDrainTime)
		}
		n := h.nodes[claim.Name]
		consider(n.DetachedAt)
		end, err := time.Parse(time.RFC3339, claim.Annotations[karpv1.NodeClaimTerminationTimestampAnnotationKey])
		limited := err == nil
		if limited && n.DetachedAt > t {
			consider(h.loop.Virtual(end))
		}
		for _, p := range n.Pods {
			if p.Terminating {
				consider(p.DeleteBy + karpenter.StuckAfter)
			}
			if limited {
				consider(h.loop.Virtual(end) - p.Workload.Grace)
			}
		}
	}
	return next
}

// consolidatableAt is when a claim's consolidateAfter runs out, or Never.
func (h *Host) consolidatableAt(claim *karpv1.NodeClaim) time.Duration {
	after := h.fleet.Pool(claim.Labels[karpv1.NodePoolLabelKey]).Object.Spec.Disruption.ConsolidateAfter.Duration
	if since := h.idleSince(claim); after != nil && since != engine.Never {
		return since + *after
	}
	return engine.Never
}

// idleSince is what consolidateAfter counts from, or Never for a claim that is not initialized.
func (h *Host) idleSince(claim *karpv1.NodeClaim) time.Duration {
	initialized, ok := condition(claim, karpv1.ConditionTypeInitialized)
	switch {
	case !ok || !initialized.IsTrue():
		return engine.Never
	case claim.Status.LastPodEventTime.IsZero():
		return h.loop.Virtual(initialized.LastTransitionTime.Time)
	}
	return h.loop.Virtual(claim.Status.LastPodEventTime.Time)
}

// untilConsolidatable keeps a lengthened recheck from sleeping past consolidateAfter.
func (h *Host) untilConsolidatable(name string) time.Duration {
	if claim, ok := h.store.claims.objects[name].(*karpv1.NodeClaim); ok {
		if at := h.consolidatableAt(claim); at > h.loop.Now() && at != engine.Never {
			return at - h.loop.Now()
		}
	}
	return math.MaxInt64
}
