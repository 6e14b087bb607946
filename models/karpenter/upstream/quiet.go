package upstream

import (
	"math"
	"time"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/controllers/node/termination"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/karpenter"
)

// quiet tracks spans in which no reconcile can answer differently from last
// time. Polls within one are skipped but keep their rhythm; running them all
// would cost minutes of CPU for each idle day. A span, an epoch, ends at any
// change, and at the next edge: a moment when a rule that reads the clock flips.
type quiet struct {
	epoch     int
	since     time.Duration
	edge      time.Duration
	edgeKnown bool
}

func (h *Host) changed() {
	h.quiet = quiet{epoch: h.quiet.epoch + 1, since: h.loop.Now()}
	h.patience.Restart()
}

func (h *Host) unchangedSince(epoch int) bool {
	q := &h.quiet
	if h.EveryPoll || epoch != q.epoch {
		return false
	}
	if !q.edgeKnown {
		// Some rules flip just after their edge, so one at the epoch's very start counts.
		q.edge, q.edgeKnown = min(h.nextDeadline(q.since-1), h.fleet.NextWindowEdge(q.since)), true
	}
	if now := h.loop.Now(); now >= q.edge {
		q.epoch, q.since, q.edgeKnown = q.epoch+1, now, false
		return false
	}
	return true
}

// Exhausted reports whether Karpenter will do nothing more before the horizon
// unless the world changes.
func (h *Host) Exhausted(horizon time.Duration) bool {
	return h.patience.RunOut(horizon) && h.nextDeadline(h.patience.LookedAt()) >= horizon
}

// nextDeadline is the first edge after t other than a budget window's.
// Nominations and consolidation's cache are the disrupter's to watch.
func (h *Host) nextDeadline(t time.Duration) time.Duration {
	next := min(karpenter.NextProtectionEnd(h.c, t), h.fleet.NextCooldownEnd(t))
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
		for _, p := range h.nodes[claim.Name].Pods {
			if p.Terminating {
				consider(p.DeleteBy + time.Minute) // it counts as stuck, and the drain goes on without it
			}
			if grace := claim.Spec.TerminationGracePeriod; grace != nil {
				consider(h.loop.Virtual(claim.DeletionTimestamp.Time) + grace.Duration - p.Workload.Grace)
			}
		}
	}
	return next
}

// consolidatableAt is when a claim's consolidateAfter runs out, or Never.
func (h *Host) consolidatableAt(claim *karpv1.NodeClaim) time.Duration {
	after := h.fleet.Pool(claim.Labels[karpv1.NodePoolLabelKey]).Object.Spec.Disruption.ConsolidateAfter.Duration
	initialized, ok := condition(claim, karpv1.ConditionTypeInitialized)
	if after == nil || !ok || !initialized.IsTrue() {
		return engine.Never
	}
	if last := claim.Status.LastPodEventTime; !last.IsZero() {
		return h.loop.Virtual(last.Time) + *after
	}
	return h.loop.Virtual(initialized.LastTransitionTime.Time) + *after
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
