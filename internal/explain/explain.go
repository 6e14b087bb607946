// Package explain tells what happened in a real drift rollout, from Karpenter's log and, where given, its Events
// and the cluster's objects.
//
// A rollout runs from the first node that is marked drifted, or else disrupted for drift, until the last is gone.
// A NodePool makes progress when one of those nodes is disrupted for good, starts to drain, or goes. Ten minutes
// without progress are a stall. A cause is named only on evidence that spans half of the stall or, in one that has
// not ended, is still in force.
package explain

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/internal/dump"
	"github.com/driftsim/driftsim/internal/karpenterlog"
	"github.com/driftsim/driftsim/sim/result"
)

// Evidence is what a cluster recorded. Only the log is needed.
type Evidence struct {
	karpenterlog.Log
	Cluster *dump.Cluster
	// NodePools are those of the manifests. They stand in for the cluster's.
	NodePools []*karpv1.NodePool
}

// Rollout is an explanation, with what it takes to simulate the same rollout.
type Rollout struct {
	*result.Explanation
	evidence *Evidence
	all      []*node
	outdated []*node
	troubles []karpenterlog.Trouble
	pools    map[string]*karpv1.NodePool
	named    map[string]*node // by the names of claims and nodes
	readAt   time.Time        // when the cluster was as it is given
	now, end time.Time        // the last evidence; and that or the rollout's end
}

// Explain tells the rollout that is still going, or else the largest.
func (e *Evidence) Explain() (*Rollout, error) {
	r := &Rollout{evidence: e, now: e.End, Explanation: &result.Explanation{
		APIVersion: result.APIVersion, Stalls: []result.Stall{}, Findings: []result.Finding{},
		Notes: append([]string{}, e.Notes...),
	}}
	r.gatherNodes()
	rollouts := splitRollouts(r.all)
	if len(rollouts) == 0 {
		return nil, cmp.Or(e.CheckNotSilent(), errors.New("the log shows no rollout: no node is marked drifted or "+
			"disrupted for drift; give a log that covers it, or the cluster with --context or --dump if it has not begun to move"))
	}
	r.choose(rollouts)
	r.gatherTroubles()
	r.summarize()
	for _, pool := range r.poolNames() {
		r.findStalls(pool)
	}
	slices.SortStableFunc(r.Stalls, func(a, b result.Stall) int { return cmp.Compare(a.StartSeconds, b.StartSeconds) })
	r.addFindings()
	r.noteLimits()
	return r, nil
}

func (r *Rollout) choose(rollouts [][]*node) {
	slices.Reverse(rollouts)
	r.outdated = rollouts[0]
	finished := lo.EveryBy(r.outdated, (*node).isGone)
	if finished {
		r.outdated = slices.MaxFunc(rollouts, func(a, b []*node) int { return len(a) - len(b) })
	}
	if len(rollouts) > 1 {
		r.note("The log has %d rollouts, and the %s is shown. For another, cut the log to it.",
			len(rollouts), lo.Ternary(finished, "largest", "unfinished one"))
	}
	r.Start, r.end = r.outdated[0].outdatedSince(), r.now
	if finished {
		r.end = lo.LatestBy(r.outdated, func(n *node) time.Time { return n.gone }).gone
		r.Summary.RolloutSeconds = r.secondsAt(r.end)
	}
	r.ObservedSeconds = r.seconds(r.end)
}

func (r *Rollout) summarize() {
	never := r.now.Add(time.Hour)
	slices.SortStableFunc(r.outdated, func(a, b *node) int {
		return cmp.Or(a.disrupted, a.draining, a.gone, never).Compare(cmp.Or(b.disrupted, b.draining, b.gone, never))
	})
	for i, n := range r.outdated {
		r.Timeline = append(r.Timeline, result.RealNode{
			Name: cmp.Or(n.claim, n.name), NodePool: n.pool, DisruptedSeconds: r.secondsAt(n.disrupted),
			DrainingSeconds: r.secondsAt(n.draining), GoneSeconds: r.secondsAt(n.gone),
		})
		if !n.disrupted.IsZero() {
			atOnce := lo.CountBy(r.outdated[:i+1], func(other *node) bool {
				return !other.disrupted.IsZero() && !other.goneBy(n.disrupted)
			})
			r.Summary.MaxConcurrentDisruptions = max(r.Summary.MaxConcurrentDisruptions, atOnce)
		}
	}
	r.Summary.NodesReplaced = lo.CountBy(r.outdated, (*node).isGone)
	r.Summary.NodesOutdated = len(r.outdated) - r.Summary.NodesReplaced
	r.Summary.NodesLaunched = lo.CountBy(r.all, func(n *node) bool { return r.during(n.launched) })
	failures := lo.Filter(r.evidence.Troubles, func(t karpenterlog.Trouble, _ int) bool {
		return isFailedLaunch(t) && r.during(t.First)
	})
	// The log and an Event may tell of the same failure, so each NodeClaim counts once.
	r.Summary.FailedLaunches = len(lo.UniqBy(failures, func(t karpenterlog.Trouble) string {
		return cmp.Or(t.Claim, t.First.String())
	}))
}

func isFailedLaunch(t karpenterlog.Trouble) bool {
	return t.Cause == karpenterlog.Capacity || t.Cause == karpenterlog.Throttling || t.Cause == karpenterlog.Launch
}

// noteLimits says what the evidence cannot show.
func (r *Rollout) noteLimits() {
	if !lo.SomeBy(r.outdated, func(n *node) bool { return !n.drifted.IsZero() }) {
		r.note("Times count from the first disruption, and nodes that were never disrupted are not seen: " +
			"only a debug log or the cluster shows when nodes drifted.")
	}
	for _, at := range lo.Uniq(r.evidence.Starts) {
		if r.during(at) {
			r.note("Karpenter restarted or changed its leader at %s.", at.Format(time.RFC3339))
		}
	}
}

func (r *Rollout) poolNames() []string {
	return slices.Sorted(slices.Values(lo.Uniq(lo.Map(r.outdated, func(n *node, _ int) string { return n.pool }))))
}

func (r *Rollout) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

func (r *Rollout) during(at time.Time) bool { return !at.Before(r.Start) && !at.After(r.end) }

func (r *Rollout) seconds(at time.Time) float64 { return toMillisecond(at.Sub(r.Start).Seconds()) }

func toMillisecond(seconds float64) float64 { return math.Round(seconds*1000) / 1000 }

// secondsAt is nil for a time that is not known.
func (r *Rollout) secondsAt(at time.Time) *float64 {
	if at.IsZero() {
		return nil
	}
	return new(r.seconds(at))
}
