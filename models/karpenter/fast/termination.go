package fast

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
	"github.com/driftsim/driftsim/models/kube/eviction"
)

const (
	drainPoll     = time.Second
	shortestDrain = 5 * time.Second

	firstRetry   = 100 * time.Millisecond
	longestRetry = 10 * time.Second
	// parkAfter is the number of refusals, some ten minutes' worth, after which an
	// eviction waits for its PDB to change. Sooner would be as exact, but for which
	// of two events in one instant comes first.
	parkAfter = 64
)

// drain is the termination controller's part of a claim.
type drain struct {
	step     *engine.Timer
	askedAt  time.Duration
	previous *claim // the drain before it, if asked for in the same instant
	began    time.Duration
	lastStep time.Duration // the poll's phase, too
	steps    int
	holding  bool           // it has pods that are not yet terminating
	ending   bool           // it has asked for the instance's end
	forcedAt *time.Duration // by a repair or a failed status check
}

func (e *Engine) startTermination() {
	e.fleet.OnOwn(func(ev cluster.Event) {
		if ev.Node != nil {
			e.stepAtNextPoll(e.claims[ev.Node.ID], ev.At)
		}
	}, cluster.PodGone, cluster.PodEvicted, cluster.PodDeleted, cluster.PodGraceCut, cluster.InstanceGone)
	// Any change to the Node has the controller look, and begins its poll anew.
	e.fleet.OnOwn(func(ev cluster.Event) {
		if c := e.claims[ev.Node.ID]; c.steps > 0 && c.Present() {
			e.stepAtNextPoll(c, ev.At)
			e.soon(c.step)
		}
	}, cluster.TaintAdded, cluster.TaintRemoved, cluster.ConditionChanged, cluster.NodeReady)
	e.fleet.OnOwn(func(ev cluster.Event) {
		c := e.claims[ev.Node.ID]
		c.step.Cancel()
		e.draining = slices.DeleteFunc(e.draining, func(other *claim) bool { return other == c })
	}, cluster.NodeGone)
	e.c.On(func(ev cluster.Event) {
		for _, c := range e.draining {
			if c.holding {
				e.stepAtNextPoll(c, ev.At)
			}
		}
		e.unpark()
	}, cluster.PDBChanged, cluster.PDBDeleted)
	e.c.On(func(cluster.Event) { e.unpark() }, cluster.PodDeleted, cluster.PodEvicted, cluster.PodNotReady)
}

func (e *Engine) beginDrain(c *claim) {
	e.c.Reach(c.Node.Node, cluster.NodeDeleting)
	if c.Spec.Spec.TerminationGracePeriod != nil {
		e.state.written(&c.claimReads) // an annotation gives the deadline
	}
	c.askedAt = e.loop.Now()
	if len(e.draining) > 0 && e.draining[len(e.draining)-1].askedAt == c.askedAt {
		c.previous = e.draining[len(e.draining)-1]
	}
	e.draining = append(e.draining, c)
	c.step = e.loop.After(e.c.APIDelay, func() { e.stepInTurn(c) })
	e.wake(c) // as any write to the Node does
}

// stepInTurn keeps drains that poll in one instant in their order, whichever woke first.
func (e *Engine) stepInTurn(c *claim) {
	for previous := c.previous; previous != nil; previous = previous.previous {
		if previous.step.Due() == e.loop.Now() {
			previous.step.Cancel()
			e.stepInTurn(previous)
			break
		}
	}
	e.stepDrain(c)
}

// stepAtNextPoll has the controller look at its first poll from time t on.
func (e *Engine) stepAtNextPoll(c *claim, t time.Duration) {
	if c.steps == 0 || !c.Present() || t == engine.Never {
		return
	}
	period := drainPoll
	if c.ending {
		period = instancePoll
	}
	c.step.SetBy(engine.NextTick(max(t, c.lastStep+1), c.lastStep, period))
}

func (e *Engine) stepDrain(c *claim) {
	n, now := c.Node.Node, e.loop.Now()
	if !n.Ready() && n.Reached(cluster.InstanceGone) { // nothing is left to drain
		e.c.Reach(n, cluster.NodeGone)
		return
	}
	c.lastStep = now
	if c.steps == 0 {
		c.began = cluster.Second(now)
		e.c.Taint(n, karpv1.DisruptedNoScheduleTaint)
		e.state.written(&c.nodeReads)  // a label takes it out of load balancers
		e.state.written(&c.claimReads) // the Drained condition appears
	}
	c.steps++
	if !n.Reached(cluster.Drained) {
		waiting, lookAt := e.evictWave(c)
		e.c.BlockDrain(n, e.fleet.DrainBlock(n))
		if !waiting {
			lookAt = c.began + lo.Ternary(e.fleet.Behavior.NoMinimumDrain, 0, shortestDrain)
		}
		if c.steps == 1 { // labelling the node makes it look again at once
			e.soon(c.step)
		}
		if waiting || now < lookAt {
			e.stepAtNextPoll(c, lookAt)
			return
		}
	}
	if until := c.volumesHoldUntil(); now < until && !c.ending {
		e.c.Reach(n, cluster.Drained)
		e.stepAtNextPoll(c, until)
		return
	}
	c.ending = true
	if !e.fleet.Behavior.BudgetHeldUntilInstanceGone {
		e.fleet.NoteTerminating(n)
	}
	if e.fleet.Cloud.Terminate(n) {
		e.c.Reach(n, cluster.NodeGone)
	}
	e.c.Reach(n, cluster.Drained)
}

// volumesHoldUntil is when Karpenter stops waiting for a drained node's volumes to detach.
func (c *claim) volumesHoldUntil() time.Duration {
	if deadline := c.deadline(); deadline < c.DetachedAt {
		return deadline + 1
	}
	return c.DetachedAt
}

// evictWave deletes the pods whose time is up and evicts the first wave that has
// any. It reports whether pods remain, and when the clock alone will change that.
func (e *Engine) evictWave(c *claim) (waiting bool, lookAt time.Duration) {
	now := e.loop.Now()
	pods := slices.DeleteFunc(slices.Clone(c.Pods), func(p *cluster.Pod) bool {
		return karpenter.StaysThroughDrain(p.Workload) || p.Terminating && now > p.DeleteBy+karpenter.StuckAfter
	})
	first, lookAt := 4, engine.Never
	for _, p := range pods {
		holdsBackLaterWaves := !e.fleet.Behavior.DrainWavesOverlap || !p.Terminating && !e.fleet.Protected(p)
		if holdsBackLaterWaves {
			first = min(first, wave(p.Workload))
		}
	}
	deadline := c.deadline()
	due := func(p *cluster.Pod) bool { return !p.Terminating && wave(p.Workload) == first && e.evictions[p] == nil }
	if deadline != engine.Never || slices.ContainsFunc(pods, due) {
		slices.SortFunc(pods, func(a, b *cluster.Pod) int {
			if a.Workload.Namespace != b.Workload.Namespace {
				return strings.Compare(a.Workload.Namespace, b.Workload.Namespace)
			}
			return strings.Compare(a.Name(), b.Name())
		})
	}
	c.holding = false
	for _, p := range pods {
		if deadline != engine.Never {
			// Early enough for the pod to have its whole grace period before the node's ends.
			switch {
			case p.Terminating && (p.DeleteBy <= deadline || e.fleet.Behavior.TerminatingPodsKeepGrace):
			case now > deadline-p.Workload.Grace:
				e.c.Force(p, max((deadline-now).Truncate(time.Second), time.Second))
			default:
				lookAt = min(lookAt, deadline-p.Workload.Grace+1)
			}
		}
		if p.Terminating {
			lookAt = min(lookAt, p.DeleteBy+karpenter.StuckAfter+1)
		}
		c.holding = c.holding || !p.Terminating
		if protection := e.fleet.Protection(p.Workload); e.fleet.Protected(p) {
			if protection != engine.Never {
				lookAt = min(lookAt, p.BoundAt+protection)
			}
		} else if due(p) {
			e.evictionsBegun++
			retry := &evictionRetry{pod: p, serial: e.evictionsBegun}
			retry.timer = e.loop.At(e.whenWorkerLooks("evictions", now+e.c.APIDelay), func() { e.evict(retry) })
			e.evictions[p] = retry
		}
	}
	return len(pods) > 0, lookAt
}

// wave orders a drain: ordinary pods, their DaemonSets, critical pods, and theirs.
func wave(w *cluster.Workload) (n int) {
	if karpenter.Critical(w) {
		n = 2
	}
	if w.Daemon() {
		n++
	}
	return n
}

type evictionRetry struct {
	pod      *cluster.Pod
	timer    *engine.Timer
	serial   int
	refusals int
	lastTry  time.Duration
}

func (e *Engine) evict(r *evictionRetry) {
	if r.pod.Gone || eviction.Evict(e.c, r.pod) == eviction.Granted {
		delete(e.evictions, r.pod)
		return
	}
	r.lastTry, r.timer.Poll = e.loop.Now(), true
	r.refusals++
	if r.refusals > parkAfter && !e.EveryPoll {
		e.parked = append(e.parked, r)
		return
	}
	r.timer.Set(e.whenWorkerLooks("evictions", r.lastTry+karpenter.Backoff(r.refusals, firstRetry, e.longestRetry())))
}

func (e *Engine) longestRetry() time.Duration {
	if e.fleet.Behavior.EvictionsNeverBackOff {
		return firstRetry
	}
	return longestRetry
}

// unpark resumes the parked retries. Of those due in one instant the oldest goes first, as if none had stopped.
func (e *Engine) unpark() {
	if len(e.parked) == 0 {
		return
	}
	resumed := map[time.Duration]bool{}
	for _, r := range e.parked {
		r.timer.Set(engine.NextTick(max(e.loop.Now(), r.lastTry+1), r.lastTry, e.longestRetry()))
		resumed[r.timer.Due()] = true
	}
	e.parked = e.parked[:0]
	oldestFirst := func(a, b *evictionRetry) int { return a.serial - b.serial }
	for _, r := range slices.SortedFunc(maps.Values(e.evictions), oldestFirst) {
		if due := r.timer.Due(); resumed[due] {
			r.timer.Set(due)
		}
	}
}
