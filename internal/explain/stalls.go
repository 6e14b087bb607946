package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	clocktesting "k8s.io/utils/clock/testing"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/karpenterlog"
	"github.com/driftsim/driftsim/sim/result"
)

const (
	shortestStall = 10 * time.Minute
	// reach is how far before and after itself a piece of evidence speaks. Karpenter repeats an Event every few
	// minutes, but Kubernetes' client lets one through only every five once an object has had many.
	reach        = 15 * time.Minute
	mostEvidence = 400 // characters
	drain        = "drain"
)

// gap is a time without progress in one NodePool.
type gap struct {
	pool     string
	from, to time.Time
	ongoing  bool
	left     []*node // the outdated nodes that were there throughout
}

func (g gap) length() time.Duration { return g.to.Sub(g.from) }

func (r *Rollout) findStalls(pool string) {
	nodes := lo.Filter(r.outdated, func(n *node, _ int) bool { return n.pool == pool })
	progress := []time.Time{lo.EarliestBy(nodes, (*node).outdatedSince).outdatedSince()}
	for _, n := range nodes {
		progress = append(progress, n.draining, n.gone)
		if n.attempts == 1 || !n.draining.IsZero() {
			progress = append(progress, n.disrupted)
		}
	}
	unfinished := !lo.EveryBy(nodes, (*node).isGone)
	if unfinished {
		progress = append(progress, r.now)
	}
	progress = slices.DeleteFunc(progress, time.Time.IsZero)
	slices.SortFunc(progress, time.Time.Compare)
	for i, to := range progress[1:] {
		g := gap{pool: pool, from: progress[i], to: to, ongoing: unfinished && i == len(progress)-2}
		if g.length() < shortestStall {
			continue
		}
		g.left = lo.Filter(nodes, func(n *node, _ int) bool { return !n.goneBy(g.from) })
		why := r.causeOf(g)
		r.Stalls = append(r.Stalls, result.Stall{
			StartSeconds: r.seconds(g.from), Seconds: toMillisecond(g.length().Seconds()), Ongoing: g.ongoing, NodePool: pool,
			Cause: why.Cause, Object: cmp.Or(why.Object, "nodepool/"+pool), Evidence: brief(why.Said),
		})
	}
}

func brief(said string) string { return lo.Ellipsis(strings.TrimSuffix(said, "."), mostEvidence) }

// causeOf looks first at a drain whose end was the next progress, then at the budgets, and then at what else
// Karpenter ran into.
func (r *Rollout) causeOf(g gap) karpenterlog.Trouble {
	draining := lo.Filter(g.left, func(n *node, _ int) bool { return reached(n.draining, g.from) })
	awaited := lo.Filter(draining, func(n *node, _ int) bool { return g.ongoing || n.goneBy(g.to) })
	if len(awaited) > 0 {
		return r.causeOfDrain(g, awaited)
	}
	if why, closed := r.closedBudget(g); closed {
		return why
	}
	seen := lo.Filter(r.troubles, func(t karpenterlog.Trouble, _ int) bool { return g.overlaps(t) && r.holdsPool(g, t) })
	if why, found := g.bestOf(seen); found {
		return why
	}
	if len(draining) > 0 {
		return r.causeOfDrain(g, draining)
	}
	why := karpenterlog.Trouble{Cause: result.Unexplained, Said: "nothing in the evidence says why"}
	if len(seen) > 0 {
		why.Said = fmt.Sprintf("this was seen at %s, but too briefly to account for it: %s",
			seen[0].Last.Format(time.RFC3339), seen[0].Said)
	}
	return why
}

func (r *Rollout) causeOfDrain(g gap, nodes []*node) karpenterlog.Trouble {
	seen := lo.Filter(r.troubles, func(t karpenterlog.Trouble, _ int) bool {
		holds := t.Cause == karpenterlog.PDB || t.Cause == karpenterlog.DoNotDisrupt || t.Cause == karpenterlog.Volumes
		return holds && g.overlaps(t) && slices.Contains(nodes, r.nodeOf(t))
	})
	if why, found := g.bestOf(seen); found {
		return why
	}
	return karpenterlog.Trouble{
		Cause: drain, Object: "node/" + cmp.Or(nodes[0].name, nodes[0].claim),
		Said: "the node was draining or terminating throughout, and nothing says what held it",
	}
}

func (g gap) overlaps(t karpenterlog.Trouble) bool {
	return !t.Last.Before(g.from) && !t.First.After(g.to)
}

// holdsPool reports whether a trouble can have kept a pool from starting its next node.
func (r *Rollout) holdsPool(g gap, t karpenterlog.Trouble) bool {
	switch t.Cause {
	case karpenterlog.Pending, karpenterlog.GracePeriod, karpenterlog.Volumes:
		return false
	case karpenterlog.Controller:
		return true
	case karpenterlog.PDB, karpenterlog.DoNotDisrupt:
		n := r.nodeOf(t)
		// With a terminationGracePeriod, pods hold back only consolidation, for which the same Event is sent.
		if n != nil && !strings.HasPrefix(t.Object, "node") && r.hasGracePeriod(n) {
			return false
		}
		return g.waitedFor(n)
	case karpenterlog.Unschedulable:
		if t.Object != "" {
			return g.waitedFor(r.nodeOf(t))
		}
	}
	return t.Pool == g.pool || t.Pool == "" && isFailedLaunch(t)
}

// waitedFor is false for a node that stayed put when the pool moved on: whatever held it did not hold the others.
func (g gap) waitedFor(n *node) bool {
	return slices.Contains(g.left, n) && (g.ongoing || reached(cmp.Or(n.disrupted, n.draining, n.gone), g.to.Add(reach)))
}

func (r *Rollout) hasGracePeriod(n *node) bool {
	return n.inCluster != nil && n.inCluster.Spec.TerminationGracePeriod != nil
}

// bestOf picks the cause and object whose evidence spans most of the gap, and of equals the one that is seen most.
// The troubles are in order of time.
func (g gap) bestOf(troubles []karpenterlog.Trouble) (best karpenterlog.Trouble, found bool) {
	var most time.Duration
	var mostSeen int
	for _, group := range lo.PartitionBy(troubles, causeAndObject) {
		var covered time.Duration
		until := g.from
		for _, t := range group {
			from, to := lo.Latest(until, t.First.Add(-reach)), lo.Earliest(g.to, t.Last.Add(reach))
			if to.After(from) {
				covered, until = covered+to.Sub(from), to
			}
		}
		// What is still in force counts for more than anything that has passed.
		if g.ongoing && until.Equal(g.to) {
			covered += g.length()
		}
		if covered >= g.length()/2 && cmp.Or(cmp.Compare(covered, most), len(group)-mostSeen) > 0 {
			best, found, most, mostSeen = group[len(group)-1], true, covered, len(group)
		}
	}
	return best, found
}

func causeAndObject(t karpenterlog.Trouble) [2]string { return [2]string{t.Cause, t.Object} }

// closedBudget finds a budget of zero for drift. One without a schedule explains only a stall that has not ended,
// since the pool could not have moved on under it.
func (r *Rollout) closedBudget(g gap) (why karpenterlog.Trouble, closed bool) {
	const samples = 100
	pool := r.pools[g.pool]
	if pool == nil {
		return why, false
	}
	closedAt := func(at time.Time) (karpv1.Budget, bool) {
		return lo.Find(pool.Spec.Disruption.Budgets, func(b karpv1.Budget) bool {
			allowed, err := b.GetAllowedDisruptions(clocktesting.NewFakeClock(at), len(g.left))
			forDrift := len(b.Reasons) == 0 || slices.Contains(b.Reasons, karpv1.DisruptionReasonDrifted)
			return err == nil && allowed == 0 && forDrift && (g.ongoing || b.Schedule != nil)
		})
	}
	var budget karpv1.Budget
	count := 0
	for i := range samples {
		if b, found := closedAt(g.from.Add(g.length() / samples * time.Duration(i))); found {
			budget, count = b, count+1
		}
	}
	// A stall that goes on after a window has opened has another cause.
	_, closedNow := closedAt(g.to)
	if count < samples/2 || g.ongoing && !closedNow {
		return why, false
	}
	if budget.Schedule == nil {
		return karpenterlog.Trouble{Cause: karpenterlog.Budget, Said: "a budget allows no node to be disrupted for drift"}, true
	}
	said := fmt.Sprintf("a budget of %s with the schedule %q, for %s, covers %d%% of that time",
		budget.Nodes, *budget.Schedule, lo.FromPtr(budget.Duration).Duration, count*100/samples)
	return karpenterlog.Trouble{Cause: karpenterlog.Schedule, Said: said}, true
}
