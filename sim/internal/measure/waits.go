package measure

import (
	"cmp"
	"slices"
	"time"

	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/sim/result"
)

// waits gives each moment at which a pool has outdated nodes to one cause.
type waits struct {
	pools  []*rollout
	states []nodeState // by node ID
	spent  map[cluster.Block]time.Duration
	during map[cluster.Block]map[string]time.Duration // the part of spent under each fault
	faults *disturbances
	// recording keeps each pool's spans.
	recording bool
}

// nodeState is where a node stands in its pool's rollout.
type nodeState struct {
	stage stage
	block cluster.Block
}

type stage uint8

const (
	current     stage = iota // not outdated, or gone
	undetected               // outdated, and Karpenter does not know yet
	queued                   // drifted, and not yet chosen
	replacing                // chosen, and waiting for its replacement
	draining                 // its pods are leaving
	terminating              // only the instance is left
	stages
)

type rollout struct {
	ref         string
	nodes       [stages]int
	drainBlocks []cluster.Block // one for each node that has one
	tainted     []*cluster.Node // Ready, and held back by a startup taint
	hold        []cluster.Block
	openHold    []cluster.Block // the last hold in which no window was shut
	cause       cluster.Block
	since       time.Duration
	spans       waitSpans
	launches
}

func attachWaits(c *cluster.Cluster) *waits {
	w := &waits{spent: map[cluster.Block]time.Duration{}, during: map[cluster.Block]map[string]time.Duration{}}
	w.faults = attachDisturbances(c, w.bookAll)
	c.On(w.followLaunch, cluster.LaunchFailed, cluster.Launched, cluster.NodeCreated, cluster.ClaimDeleting)
	c.On(func(e cluster.Event) {
		r := w.pool(e.Hold.Pool)
		r.hold = e.Hold.Blocks
		if !slices.ContainsFunc(r.hold, isWindow) {
			// A replacement's boot is over by the time that a run is stuck.
			r.openHold = slices.DeleteFunc(slices.Clone(r.hold), func(b cluster.Block) bool {
				return b.Cause == cluster.ByReplacement
			})
		}
		w.reckon(e.At)
	}, cluster.PoolBlocked)
	c.On(func(e cluster.Event) {
		w.move(e.Node)
		w.reckon(e.At)
	}, cluster.OutdatedChanged, cluster.DriftedChanged, cluster.DisruptionChanged, cluster.ClaimDeleting,
		cluster.DrainBlocked, cluster.Drained, cluster.ClaimGone)
	c.On(func(e cluster.Event) {
		r := w.pool(e.Node.Pool)
		r.tainted = slices.DeleteFunc(r.tainted, func(n *cluster.Node) bool { return n == e.Node })
		if e.Node.Reached(cluster.NodeReady) && e.Node.Present() && startupTaint(e.Node) != "" {
			r.tainted = append(r.tainted, e.Node)
		}
		w.reckon(e.At)
	}, cluster.NodeReady, cluster.TaintRemoved, cluster.NodeGone)
	return w
}

func isWindow(b cluster.Block) bool {
	return b.Cause == cluster.BySchedule || b.Cause == cluster.ByInterval
}

func startupTaint(n *cluster.Node) string {
	if i := slices.IndexFunc(n.StartupTaints, n.Taints.Has); i >= 0 {
		return n.StartupTaints[i].Key
	}
	return ""
}

// find is nil for a pool in which nothing has happened.
func (w *waits) find(name string) *rollout {
	for _, r := range w.pools {
		if r.ref[len("nodepool/"):] == name {
			return r
		}
	}
	return nil
}

func (w *waits) pool(name string) *rollout {
	if r := w.find(name); r != nil {
		return r
	}
	w.pools = append(w.pools, &rollout{ref: "nodepool/" + name,
		launches: launches{unjoined: map[*cluster.Node]time.Duration{}}})
	return w.pools[len(w.pools)-1]
}

func (w *waits) move(n *cluster.Node) {
	var next nodeState
	switch {
	case !n.Outdated || n.Reached(cluster.ClaimGone):
	case n.Reached(cluster.Drained):
		next.stage = terminating
	case n.Reached(cluster.ClaimDeleting):
		next = nodeState{draining, n.DrainBlock}
	case n.Disruption != "":
		next.stage = replacing
	case n.Drifted != "":
		next.stage = queued
	default:
		next.stage = undetected
	}
	w.states = cluster.Grown(w.states, n.ID)
	r, last := w.pool(n.Pool), w.states[n.ID]
	w.states[n.ID] = next
	r.nodes[last.stage]--
	r.nodes[next.stage]++
	if i := slices.Index(r.drainBlocks, last.block); i >= 0 {
		r.drainBlocks = slices.Delete(r.drainBlocks, i, i+1)
	}
	if next.block.Cause != "" {
		r.drainBlocks = append(r.drainBlocks, next.block)
	}
}

func (w *waits) reckon(now time.Duration) {
	for _, r := range w.pools {
		if cause := r.blame(); cause != r.cause {
			w.book(r, now)
			r.cause = cause
		}
	}
}

func (w *waits) book(r *rollout, now time.Duration) {
	passed := now - r.since
	r.since = now
	if r.cause.Cause == "" {
		return
	}
	w.spent[r.cause] += passed
	if w.recording {
		r.spans.add(waitSpan{r.cause, now - passed, now})
	}
	if r.cause == (cluster.Block{Cause: cluster.ByReplacement, Object: r.ref}) {
		r.awaited += passed
	}
	for action := range w.faults.inForce {
		w.under(r.cause)[action] += passed
	}
}

func (w *waits) bookAll(now time.Duration) {
	for _, r := range w.pools {
		w.book(r, now)
	}
}

func (w *waits) under(b cluster.Block) map[string]time.Duration {
	if w.during[b] == nil {
		w.during[b] = map[string]time.Duration{}
	}
	return w.during[b]
}

// transfer books time to another cause. Of the time under each fault, it moves only what no longer fits.
func (w *waits) transfer(spent time.Duration, from, to cluster.Block) {
	w.spent[from] -= spent
	w.spent[to] += spent
	for action, under := range w.during[from] {
		excess := max(0, under-w.spent[from])
		w.during[from][action] -= excess
		w.under(to)[action] += excess
	}
}

// blame is the precedence: nodes on their way out come before what keeps the next from starting.
func (r *rollout) blame() cluster.Block {
	block := cluster.Block{Object: r.ref}
	switch {
	case len(r.drainBlocks) > 0:
		return r.drainBlocks[0]
	case r.nodes[replacing] > 0 && len(r.hold) > 0 && r.hold[0].Cause == cluster.ByLimits: // the replacement was refused
		return r.hold[0]
	case r.nodes[replacing] > 0:
		block.Cause = cluster.ByReplacement
	case r.nodes[draining] > 0:
		block.Cause = cluster.ByDrain
	case r.nodes[queued] > 0 && len(r.hold) > 0:
		block = r.hold[0]
	case r.nodes[queued] > 0:
		block.Cause = cluster.ByController
	case r.nodes[undetected] > 0:
		block.Cause = cluster.ByDetection
	case r.nodes[terminating] > 0:
		block.Cause = cluster.ByDrain
	default:
		return cluster.Block{}
	}
	return r.sharpen(block)
}

// sharpen names what is wrong with the pool's launches, or the startup taint that a replacement
// waits for. Events do not say which node replaces which, so only the pool's own nodes are suspected.
func (r *rollout) sharpen(block cluster.Block) cluster.Block {
	switch {
	case block.Cause == cluster.ByReplacement && len(r.tainted) > 0:
		return taintBlock(r.tainted[0])
	case (block.Cause == cluster.ByReplacement || block.Cause == cluster.ByController) && r.trouble != "":
		return cluster.Block{Cause: r.trouble, Object: r.ref}
	}
	return block
}

func taintBlock(n *cluster.Node) cluster.Block {
	return cluster.Block{Cause: cluster.ByStartupTaint, Object: "taint/" + startupTaint(n)}
}

func (w *waits) totals(now time.Duration) []result.Wait {
	w.bookAll(now)
	totals := []result.Wait{}
	for block, spent := range w.spent {
		wait := result.Wait{Cause: string(block.Cause), Object: block.Object, Seconds: seconds(spent)}
		for action, under := range w.during[block] {
			if seconds(under) == 0 {
				continue
			}
			if wait.During == nil {
				wait.During = map[string]float64{}
			}
			wait.During[action] = seconds(under)
		}
		if wait.Seconds > 0 {
			totals = append(totals, wait)
		}
	}
	slices.SortFunc(totals, func(a, b result.Wait) int {
		return cmp.Or(cmp.Compare(b.Seconds, a.Seconds), cmp.Compare(a.Cause, b.Cause), cmp.Compare(a.Object, b.Object))
	})
	return totals
}

// blockers are the causes in force now. A stuck run may end while a window is shut,
// and Karpenter then looks no further; so it also gets what held it when the window was open.
func (w *waits) blockers(stuck bool) (blockers []result.Blocker) {
	var blocks []cluster.Block
	for _, r := range w.pools {
		if r.cause.Cause != "" {
			blocks = append(append(blocks, r.cause), r.drainBlocks...)
		}
		hold := r.hold
		if stuck {
			hold = slices.Concat(hold, r.openHold)
			for _, n := range r.tainted {
				blocks = append(blocks, taintBlock(n))
			}
		}
		if r.nodes[queued] > 0 {
			for _, b := range hold {
				blocks = append(blocks, r.sharpen(b))
			}
		}
	}
	for _, b := range cluster.RankBlocks(blocks) {
		blockers = append(blockers, result.Blocker{Cause: string(b.Cause), Object: b.Object})
	}
	return blockers
}
