package clusterautoscaler

import (
	"slices"
	"time"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/kube/eviction"
)

const (
	evictionRetry = 10 * time.Second
	// A drain looks for the evicted pods this often, and waits this much longer than the longest grace period.
	exitPoll, exitHeadroom = 5 * time.Second, 30 * time.Second
)

// removal is a node on its way out.
type removal struct {
	candidate
	pods      []*cluster.Pod // those that it waits for
	began     time.Duration  // the evictions
	evictedAt time.Duration  // the last of them, or Never
	timer     *engine.Timer
}

func (a *Autoscaler) startScaleDown() {
	a.scaleDown = scaleDown{unremovable: map[*cluster.Node]*refusedRemoval{}, scaledDownAt: longAgo}
	a.c.On(func(e cluster.Event) {
		for _, r := range a.removals {
			if r.node == e.Node && r.evictedAt != engine.Never {
				r.timer.SetBy(engine.NextTick(e.At, r.evictedAt, exitPoll))
			}
		}
	}, cluster.PodGone)
}

// leaving lists the pods that are yet to be evicted, whose replacements will need room.
func (a *Autoscaler) leaving() (pods []*cluster.Pod) {
	for _, r := range a.removals {
		for _, p := range r.node.Pods {
			if !p.Terminating && !r.empty {
				pods = append(pods, p)
			}
		}
	}
	return pods
}

func (a *Autoscaler) remove(c candidate) {
	r := &removal{candidate: c, began: a.c.Now() + a.NodeDeleteDelayAfterTaint, evictedAt: engine.Never}
	reason := "Underutilized"
	if !c.node.Ready() {
		reason = "Unready"
	} else if c.empty {
		reason = "Empty"
	}
	r.timer = a.c.Loop.At(r.began, func() { a.drain(r) })
	a.removals, a.scaledDownAt = append(a.removals, r), a.c.Now()
	a.c.SetDisruption(c.node, reason)
	a.c.Taint(c.node, deletionTaint)
	a.scanSoon()
}

// drain evicts all of a node's pods at once, tries again those that are refused, and waits for them to go.
func (a *Autoscaler) drain(r *removal) {
	now := a.c.Now()
	if now == r.began && r.evictedAt == engine.Never {
		for _, p := range slices.Clone(r.node.Pods) {
			switch {
			case a.expendable(p) || a.overdue(p): // these die with the instance
			case !p.Workload.Daemon():
				r.pods = append(r.pods, p)
			case !r.empty && p.Workload.Template.Annotations[prefix+"enable-ds-eviction"] != "false":
				a.evict(p)
			}
		}
	}
	var block cluster.Block
	for _, p := range r.pods {
		if !a.evict(p) {
			block = cluster.Block{Cause: cluster.ByPDB, Object: p.Workload.PDBs[0].Ref()}
		}
	}
	a.c.BlockDrain(r.node, block)
	if block.Cause == "" {
		r.evictedAt = min(r.evictedAt, now)
	}
	switch {
	case r.node.Reached(cluster.ClaimDeleting):
		a.finish(r, "")
	case block.Cause != "" && now+evictionRetry < r.began+a.MaxPodEvictionTime:
		r.timer.Set(now + evictionRetry)
	case block.Cause != "":
		a.finish(r, block.Object+" refused an eviction for all of maxPodEvictionTime")
	case !slices.ContainsFunc(r.pods, func(p *cluster.Pod) bool { return !p.Gone }):
		a.groupOf(r.node).Terminate(r.node)
		a.finish(r, "")
	case now < r.evictedAt+a.MaxGracefulTermination+exitHeadroom:
		r.timer.Set(r.evictedAt + a.MaxGracefulTermination + exitHeadroom)
	default:
		a.finish(r, "pods remained after their grace period")
	}
}

func (a *Autoscaler) evict(p *cluster.Pod) bool {
	if p.Gone {
		return true
	}
	granted := eviction.Evict(a.c, p) == eviction.Granted
	if granted {
		a.c.Delete(p, a.MaxGracefulTermination)
	}
	return granted
}

// finish ends a removal, and gives the node back if it failed.
func (a *Autoscaler) finish(r *removal, failure string) {
	r.timer.Cancel()
	a.removals = slices.DeleteFunc(a.removals, func(other *removal) bool { return other == r })
	a.c.BlockDrain(r.node, cluster.Block{})
	if failure != "" {
		a.note("Node", r.node.Name, "scale-down-failed", failure)
		a.c.SetDisruption(r.node, "")
		a.c.Untaint(r.node, deletionTaint)
	}
	a.changed()
}
