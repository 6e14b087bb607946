// Package scheduler is kube-scheduler with its default profile. It binds pods
// by its own filters and scores and knows nothing of an autoscaler's plans.
//
// A failed pod is retried as soon as something changes, without back-off, as
// from Kubernetes 1.33 when the scheduler has nothing else to do. Preemption,
// limits on volumes per node and the ImageLocality score are not modelled.
//
// It is not part of driftsim's public API.
package scheduler

import (
	"slices"
	"sort"
	"time"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

// clientLimit is the default rate of the scheduler's API client.
var clientLimit = engine.Bucket{Every: time.Second / 50, Burst: 100}

type scheduler struct {
	c     *cluster.Cluster
	limit engine.Bucket
	timer *engine.Timer
	queue []*cluster.Pod // by priority, then arrival

	// changes counts the events that may make room. A workload that failed is
	// not tried again until it has moved on: its pods are all alike, but for
	// those that are tied to a node or zone.
	changes  int
	failedAt []int // by workload ID
	rules    []*rules

	nextNode int // where the search for feasible nodes resumes
	feasible []*cluster.Node
	totals   []int64
	raw      []int64
}

// Start binds the pods that are created from now on. Unless instant, it binds
// no faster than the scheduler's client allows.
func Start(c *cluster.Cluster, instant bool) {
	s := &scheduler{c: c, changes: 1}
	if !instant {
		s.limit = clientLimit
	}
	s.timer = c.Loop.NewTimer(s.drain)
	c.On(func(e cluster.Event) {
		behind := sort.Search(len(s.queue), func(i int) bool { return s.queue[i].Workload.Priority < e.Workload.Priority })
		s.queue = slices.Insert(s.queue, behind, e.Pod)
		s.wake()
	}, cluster.PodCreated)
	c.On(func(cluster.Event) {
		s.changes++
		s.wake()
	}, cluster.NodeCreated, cluster.NodeGone, cluster.TaintAdded, cluster.TaintRemoved, cluster.PodBound, cluster.PodEvicted, cluster.PodDeleted, cluster.PodGone)
	c.On(func(cluster.Event) { s.rules = nil }, cluster.WorkloadAdded)
}

func (s *scheduler) wake() {
	if len(s.queue) > 0 {
		s.timer.SetBy(s.limit.Ready(s.c.Now()))
	}
}

// drain gives each waiting pod one try.
func (s *scheduler) drain() {
	s.failedAt = cluster.Grown(s.failedAt, len(s.c.Workloads))
	now, round := s.c.Now(), s.changes
	waiting := s.queue[:0]
	for i, p := range s.queue {
		if p.Terminating {
			continue
		}
		if ready := s.limit.Ready(now); ready > now {
			waiting = append(waiting, s.queue[i:]...)
			s.timer.Set(ready)
			break
		}
		var n *cluster.Node
		if w := p.Workload; p.Target != nil || s.failedAt[w.ID] < round {
			if n = s.choose(p); n == nil && p.Zone() == "" {
				s.failedAt[w.ID] = s.changes
			}
		}
		if n == nil {
			s.c.MarkUnschedulable(p)
			waiting = append(waiting, p)
			continue
		}
		s.limit.Take(now)
		s.c.Bind(p, n, now)
	}
	s.queue = waiting
}

func (s *scheduler) choose(p *cluster.Pod) *cluster.Node {
	w := p.Workload
	s.rules = cluster.Grown(s.rules, w.ID)
	if s.rules[w.ID] == nil {
		s.rules[w.ID] = newRules(s.c, w)
	}
	r := s.rules[w.ID]
	r.countForFilters()
	if n := p.Target; n != nil {
		if n.Present() && w.Requests.Fits(&n.Free) && r.allows(n) {
			return n
		}
		return nil
	}

	nodes, zone := s.c.Joined, p.Zone()
	enough, i := nodesToScore(len(nodes)), s.nextNode
	s.feasible = s.feasible[:0]
	for range nodes {
		if i >= len(nodes) {
			i = 0
		}
		n := nodes[i]
		i++
		if w.Requests.Fits(&n.Free) && (zone == "" || zone == n.Zone) && r.allows(n) {
			if s.feasible = append(s.feasible, n); len(s.feasible) == enough {
				break
			}
		}
	}
	s.nextNode = i
	switch len(s.feasible) {
	case 0:
		return nil
	case 1:
		return s.feasible[0]
	}
	return s.best(p, r)
}

// nodesToScore is how many feasible nodes the scheduler looks for before it stops.
func nodesToScore(nodes int) int {
	return max(100, nodes*max(5, 50-nodes/125)/100)
}
