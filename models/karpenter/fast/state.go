package fast

import (
	"time"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
)

// clusterState follows when Karpenter's cluster state reads each NodeClaim, Node and pod. That decides what a node
// that is no candidate adds to its pool's disruption cost under the Balanced policy. Reading a NodeClaim loses the
// costs of the node's pods. Reading a pod brings its own back, and reading the Node brings back all.
type clusterState struct {
	c       *cluster.Cluster
	pods    [][]*resync // by workload ID and ordinal
	pending []*resync   // of the objects that were written since the last catchUp
	writes  int
}

// resync is when one object is read: just after each write, and then every karpenter.StateResync.
type resync struct {
	first time.Duration
	order int // among the reads of one instant; 0 until the first write
}

func (e *Engine) startClusterState() {
	s := &e.state
	s.c = e.c
	for n := range e.fleet.Claims {
		s.written(&e.claims[n.ID].claimReads)
		s.written(&e.claims[n.ID].nodeReads)
		for _, p := range n.Pods {
			s.podWritten(p)
		}
	}
	e.fleet.OnOwn(func(ev cluster.Event) { s.written(&e.claims[ev.Node.ID].nodeReads) },
		cluster.NodeCreated, cluster.Registered, cluster.NodeReady, cluster.Initialized, cluster.NodeDeleting,
		cluster.ConditionChanged, cluster.TaintAdded, cluster.TaintRemoved)
	e.fleet.OnOwn(func(ev cluster.Event) { s.written(&e.claims[ev.Node.ID].claimReads) },
		cluster.Registered, cluster.Initialized, cluster.ClaimDeleting, cluster.Drained, cluster.InstanceTerminating,
		cluster.DriftedChanged, cluster.ConsolidatableChanged, cluster.DisruptionChanged)
	e.c.On(func(ev cluster.Event) { s.podWritten(ev.Pod) },
		cluster.PodCreated, cluster.PodUnschedulable, cluster.PodNominated, cluster.PodBound, cluster.PodRunning,
		cluster.PodReady, cluster.PodNotReady, cluster.PodEvicted, cluster.PodDeleted, cluster.PodGraceCut)
	e.c.On(func(ev cluster.Event) { *s.readsOf(ev.Pod) = nil }, cluster.PodGone)
	if !e.ProvisionOnly {
		e.fleet.SpreadResyncs(
			func(n *cluster.Node) { s.written(&e.claims[n.ID].claimReads) },
			func(n *cluster.Node) { s.written(&e.claims[n.ID].nodeReads) },
			s.podWritten)
	}
	e.planner.CostKnown = func(p *cluster.Pod) bool {
		c := e.claims[p.Node.ID]
		return s.readAfter(&c.nodeReads, &c.claimReads) || s.readAfter(*s.readsOf(p), &c.claimReads)
	}
}

func (s *clusterState) podWritten(p *cluster.Pod) {
	if p.Workload.Daemon() {
		return
	}
	reads := s.readsOf(p)
	if *reads == nil {
		*reads = &resync{}
	}
	s.written(*reads)
}

// readsOf returns a pod's entry in pods.
func (s *clusterState) readsOf(p *cluster.Pod) **resync {
	id := p.Workload.ID
	if id >= len(s.pods) || p.Ordinal >= len(s.pods[id]) {
		s.pods = cluster.Grown(s.pods, id)
		s.pods[id] = cluster.Grown(s.pods[id], p.Ordinal)
	}
	return &s.pods[id][p.Ordinal]
}

// written asks for a read, unless one is about to come anyway.
func (s *clusterState) written(r *resync) {
	now := s.c.Now()
	if r.order > 0 && engine.NextTick(now+1, r.first, karpenter.StateResync) <= now+s.c.APIDelay {
		r.first = engine.NextTick(now+1, r.first, karpenter.StateResync)
	} else {
		s.writes++
		r.first, r.order = now+s.c.APIDelay, s.writes
	}
	s.pending = append(s.pending, r)
}

// catchUp does the reads that writes have asked for, since a decision is made from a state that has seen them.
func (s *clusterState) catchUp() {
	for _, r := range s.pending {
		if r.first > s.c.Now() {
			s.writes++
			r.first, r.order = s.c.Now(), s.writes
		}
	}
	s.pending = s.pending[:0]
}

// readAfter reports whether the last read of one object came after the last read of another.
func (s *clusterState) readAfter(a, b *resync) bool {
	age := func(r *resync) time.Duration { return (s.c.Now() - r.first) % karpenter.StateResync }
	if age(a) != age(b) {
		return age(a) < age(b)
	}
	return a.order > b.order
}
