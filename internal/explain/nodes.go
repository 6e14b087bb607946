package explain

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/awslabs/operatorpkg/status"
	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/karpenterlog"
)

// longestHandover is the pause after which the drift of another NodePool is another rollout.
const longestHandover = 2 * time.Hour

// node is one NodeClaim and its Node. A time that is not known is zero.
type node struct {
	claim, name, pool                          string
	created, launched, registered, initialized time.Time
	drifted, firstTried                        time.Time // marked drifted, and first disrupted for that
	disrupted                                  time.Time // the last attempt, unless it was given up
	draining, gone                             time.Time
	lastHeard                                  time.Time
	attempts                                   int
	inCluster                                  *karpv1.NodeClaim
}

func (n *node) isGone() bool             { return !n.gone.IsZero() }
func (n *node) goneBy(at time.Time) bool { return reached(n.gone, at) }
func (n *node) outdatedSince() time.Time {
	if reached(n.firstTried, n.drifted) {
		return n.firstTried
	}
	return cmp.Or(n.drifted, n.firstTried)
}

// reached reports whether a step had been taken by some time.
func reached(step, by time.Time) bool { return !step.IsZero() && !step.After(by) }

// add keeps the first time of most steps, since Karpenter repeats a line when it retries a write.
func (n *node) add(e karpenterlog.Entry) {
	n.claim, n.name, n.pool = cmp.Or(n.claim, e.Claim), cmp.Or(n.name, e.Node), cmp.Or(n.pool, e.Pool)
	n.lastHeard = e.At
	switch e.Step {
	case karpenterlog.Created:
		n.created = cmp.Or(n.created, e.At)
	case karpenterlog.Launched:
		n.launched = cmp.Or(n.launched, e.At)
	case karpenterlog.Registered:
		n.registered = cmp.Or(n.registered, e.At)
	case karpenterlog.Initialized:
		n.initialized = cmp.Or(n.initialized, e.At)
	case karpenterlog.Drifted:
		n.drifted = cmp.Or(n.drifted, e.At)
	case karpenterlog.Undrifted:
		if n.disrupted.IsZero() {
			n.drifted, n.firstTried = time.Time{}, time.Time{}
		}
	case karpenterlog.Disrupted:
		n.disrupted = e.At
		n.attempts++
		if e.Drift {
			n.firstTried = cmp.Or(n.firstTried, e.At)
		}
	case karpenterlog.Abandoned:
		n.disrupted = time.Time{}
	case karpenterlog.Draining:
		n.draining = cmp.Or(n.draining, e.At)
	case karpenterlog.Gone, karpenterlog.ClaimGone:
		n.gone = cmp.Or(n.gone, e.At)
	}
}

func (r *Rollout) gatherNodes() {
	r.named = map[string]*node{}
	for _, history := range karpenterlog.Histories(r.evidence.Entries) {
		n := &node{}
		for _, e := range history {
			n.add(e)
		}
		r.all = append(r.all, n)
		r.named[n.claim], r.named[n.name] = n, n
	}
	delete(r.named, "")
	if r.evidence.Cluster != nil {
		r.addClaims()
	}
	for _, n := range r.all {
		n.pool = cmp.Or(n.pool, poolOfClaim(n.claim))
	}
	// An old log names a leaving node but not its claim.
	pools := lo.Compact(lo.Uniq(lo.Map(r.all, func(n *node, _ int) string { return n.pool })))
	for _, n := range r.all {
		n.pool = cmp.Or(n.pool, lo.Ternary(len(pools) == 1, lo.FirstOrEmpty(pools), "unknown"))
	}
}

// poolOfClaim goes by Karpenter's way of naming a NodeClaim: its pool's name, a dash and a random ending.
func poolOfClaim(claim string) string { return claim[:max(0, strings.LastIndex(claim, "-"))] }

// addClaims adds what the cluster knows of nodes and the log does not.
func (r *Rollout) addClaims() {
	cluster := r.evidence.Cluster
	r.now = lo.Latest(r.now, cluster.Latest)
	for _, claim := range cluster.Claims {
		n := r.named[claim.Name]
		namesake := r.named[claim.Status.NodeName]
		if n == nil && namesake != nil && !namesake.goneBy(claim.CreationTimestamp.Time) {
			n = namesake
		}
		if n == nil {
			n = &node{}
			r.all = append(r.all, n)
		}
		n.claim, n.name, n.inCluster = claim.Name, cmp.Or(n.name, claim.Status.NodeName), claim
		n.pool = cmp.Or(claim.Labels[karpv1.NodePoolLabelKey], n.pool)
		r.named[n.claim], r.named[n.name] = n, n
		since := map[string]time.Time{}
		for _, condition := range claim.Status.Conditions {
			if condition.IsTrue() {
				since[condition.Type] = condition.LastTransitionTime.UTC()
			}
		}
		n.drifted = cmp.Or(n.drifted, since[karpv1.ConditionTypeDrifted])
		n.launched = cmp.Or(n.launched, since[karpv1.ConditionTypeLaunched])
		n.registered = cmp.Or(n.registered, since[karpv1.ConditionTypeRegistered])
		n.initialized = cmp.Or(n.initialized, since[karpv1.ConditionTypeInitialized])
		if claim.DeletionTimestamp != nil {
			n.draining = cmp.Or(n.draining, claim.DeletionTimestamp.UTC())
			r.now = lo.Latest(r.now, n.draining)
		}
	}
	delete(r.named, "")
	r.dateCluster()
	missing := lo.Filter(r.all, func(n *node, _ int) bool {
		return len(cluster.Claims) > 0 && n.inCluster == nil && !n.isGone() && reached(n.outdatedSince(), cluster.Latest) &&
			n.lastHeard.Before(cluster.Latest)
	})
	for _, n := range missing {
		n.gone = n.lastHeard
	}
	if len(missing) > 0 {
		r.note("Outdated nodes that the cluster no longer has, and whose removal is not in the log, count as gone "+
			"at their last line, which is too early: %d.", len(missing))
	}
}

// dateCluster works out when the cluster was read, which its objects do not say. That is no earlier than the removal
// of a node that it lacks. If none of its outdated nodes has moved since, it stands for the present.
func (r *Rollout) dateCluster() {
	cluster := r.evidence.Cluster
	r.readAt = cluster.Latest
	for _, n := range r.all {
		switch {
		case n.inCluster != nil && n.inCluster.DeletionTimestamp != nil:
			r.readAt = lo.Latest(r.readAt, n.draining)
		case n.inCluster == nil && len(cluster.Claims) > 0 && reached(n.outdatedSince(), cluster.Latest):
			r.readAt = lo.Latest(r.readAt, n.gone)
		}
	}
	outOfDate := lo.SomeBy(r.all, func(n *node) bool { return n.inCluster != nil && n.lastHeard.After(r.readAt) })
	if !outOfDate && lo.SomeBy(r.all, (*node).driftedInCluster) {
		r.readAt = r.now
	}
}

func (n *node) driftedInCluster() bool {
	return n.inCluster != nil && slices.ContainsFunc(n.inCluster.Status.Conditions, func(c status.Condition) bool {
		return c.Type == karpv1.ConditionTypeDrifted && c.IsTrue()
	})
}

// splitRollouts puts the outdated nodes in order, and cuts where all earlier ones are gone and the next is known
// to have drifted later. A pause alone is no cut, however long: it may be a stall.
func splitRollouts(all []*node) (rollouts [][]*node) {
	outdated := lo.Filter(all, func(n *node, _ int) bool { return !n.outdatedSince().IsZero() })
	slices.SortStableFunc(outdated, func(a, b *node) int { return a.outdatedSince().Compare(b.outdatedSince()) })
	var start, lastGone time.Time
	var pools map[string]bool
	allGone := true
	for i, n := range outdated {
		pause := n.outdatedSince().Sub(lastGone)
		driftedLater := !n.drifted.IsZero() || n.created.After(start) || !pools[n.pool] && pause > longestHandover
		if i == 0 || allGone && pause > shortestStall && driftedLater {
			rollouts, start, pools = append(rollouts, nil), n.outdatedSince(), map[string]bool{}
		}
		rollouts[len(rollouts)-1] = append(rollouts[len(rollouts)-1], n)
		pools[n.pool], allGone, lastGone = true, allGone && n.isGone(), lo.Latest(lastGone, n.gone)
	}
	return rollouts
}
