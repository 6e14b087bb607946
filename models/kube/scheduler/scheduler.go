package scheduler

import (
	"math"
	"slices"
	"sort"
	"time"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

// clientLimit is the default rate of the scheduler's API client.
var clientLimit = engine.Bucket{Every: time.Second / 50, Burst: 100}

// Scheduler binds pods, and makes room for them by preemption.
type Scheduler struct {
	c       *cluster.Cluster
	instant bool
	limit   engine.Bucket
	timer   *engine.Timer
	queue   []queuedPod // by priority, then arrival
	passes  int         // over the queue

	// changes counts the events that may make room. A search that failed is not
	// made again until it has moved on.
	changes  int
	failedAt map[likePods]*failures
	rules    []*rules

	preempts       bool
	lowestPriority int32 // of any workload
	nominees       map[*cluster.Node][]*cluster.Pod
	victims        map[*cluster.Pod]bool // until they are gone

	room         *roomIndex
	nextNode     int // where the search for feasible nodes resumes
	feasible     []*cluster.Node
	mostDislikes int64 // among the feasible
	totals       []int64
	raw          []int64
	crowding     []float64
	around       []int
}

// likePods are those for which a search of the nodes has the same result.
type likePods struct {
	workload *cluster.Workload
	zone     string
}

// failures is what is known of the searches for like pods.
type failures struct {
	room, victims int // the count of changes when each search last found nothing
	pass          int // the last over the queue in which both were in vain
}

type queuedPod struct {
	*cluster.Pod
	// failsWith is set once the pod is marked unschedulable, if it is bound to fare as its like do.
	failsWith *failures
}

// Start binds the pods that are created from now on. Unless instant, it binds
// no faster than the scheduler's client allows. If instant, it preempts only
// after StartPreempting, and its victims get no grace.
func Start(c *cluster.Cluster, instant bool) *Scheduler {
	s := &Scheduler{
		c: c, instant: instant, changes: 1, failedAt: map[likePods]*failures{},
		room: newRoomIndex(c), preempts: !instant, lowestPriority: math.MaxInt32,
		nominees: map[*cluster.Node][]*cluster.Pod{}, victims: map[*cluster.Pod]bool{},
	}
	if !instant {
		s.limit = clientLimit
	}
	for _, w := range c.Workloads {
		s.lowestPriority = min(s.lowestPriority, w.Priority)
	}
	s.timer = c.Loop.NewTimer(s.scheduleQueue)
	c.On(func(e cluster.Event) {
		if !e.Pod.Unhealthy.Binds() {
			return
		}
		behind := sort.Search(len(s.queue), func(i int) bool { return s.queue[i].Workload.Priority < e.Workload.Priority })
		s.queue = slices.Insert(s.queue, behind, queuedPod{Pod: e.Pod})
		s.wake()
	}, cluster.PodCreated)
	c.On(func(cluster.Event) { s.changed() }, cluster.NodeCreated, cluster.NodeGone, cluster.TaintAdded, cluster.TaintRemoved,
		cluster.PodNominated, cluster.PodBound, cluster.PodEvicted, cluster.PodDeleted, cluster.PodGone)
	c.On(func(e cluster.Event) {
		delete(s.victims, e.Pod)
		s.release(e.Pod)
	}, cluster.PodGone)
	c.On(func(e cluster.Event) {
		s.rules, s.lowestPriority = nil, min(s.lowestPriority, e.Workload.Priority)
	}, cluster.WorkloadAdded)
	return s
}

// StartPreempting lets an instant scheduler preempt.
func (s *Scheduler) StartPreempting() {
	s.preempts = true
	s.changed()
}

func (s *Scheduler) changed() {
	s.changes++
	s.wake()
}

func (s *Scheduler) wake() {
	if len(s.queue) > 0 {
		s.timer.SetBy(s.limit.Ready(s.c.Now()))
	}
}

// scheduleQueue gives each waiting pod one try.
func (s *Scheduler) scheduleQueue() {
	now, round := s.c.Now(), s.changes
	waiting := s.queue[:0]
	ready := s.limit.Ready(now)
	s.passes++
	for i, queued := range s.queue {
		if ready <= now && queued.failsWith != nil && queued.failsWith.pass == s.passes {
			waiting = append(waiting, queued)
			continue
		}
		p := queued.Pod
		if p.Terminating || p.Node != nil {
			continue
		}
		if ready > now {
			waiting = append(waiting, s.queue[i:]...)
			s.timer.Set(ready)
			break
		}
		failed, alike := s.failuresOf(p), p.Target == nil && p.Nominated == nil
		if n := s.try(p, failed, round); n != nil {
			s.limit.Take(now)
			ready = s.limit.Ready(now)
			s.release(p)
			s.c.Bind(p, n, now)
			continue
		}
		// The nomination is there first, so that no autoscaler takes the pod for one that needs a node.
		s.c.MarkUnschedulable(p)
		queued.failsWith = nil
		if alike && p.Nominated == nil && !p.Workload.HasZonalVolumes() {
			queued.failsWith, failed.pass = failed, s.passes
		}
		waiting = append(waiting, queued)
	}
	s.queue = waiting
}

func (s *Scheduler) failuresOf(p *cluster.Pod) *failures {
	like := likePods{p.Workload, p.Zone()}
	failed := s.failedAt[like]
	if failed == nil {
		failed = &failures{}
		s.failedAt[like] = failed
	}
	return failed
}

// try returns a node for the pod, or else preempts for it if it can.
func (s *Scheduler) try(p *cluster.Pod, failed *failures, round int) *cluster.Node {
	for _, n := range [...]*cluster.Node{p.Target, p.Nominated} {
		if n != nil && n.Present() && p.Workload.Requests.Fits(&n.Free) && s.fits(p, s.counted(p.Workload), n) {
			return n
		}
	}
	if p.Target == nil && failed.room < round {
		if n := s.choose(p); n != nil {
			return n
		}
		failed.room = s.changes
	}
	// A failed search says nothing about the siblings of a pod that is tied to one node.
	alike := p.Target == nil && p.Nominated == nil
	if !s.mayPreempt(p) || alike && failed.victims >= round {
		return nil
	}
	preempted := s.preempt(p)
	if !preempted && alike {
		failed.victims = s.changes
	}
	return nil
}

// counted returns a workload's rules, ready for filtering.
func (s *Scheduler) counted(w *cluster.Workload) *rules {
	s.rules = cluster.Grown(s.rules, w.ID)
	if s.rules[w.ID] == nil {
		s.rules[w.ID] = newRules(s.c, w)
	}
	s.rules[w.ID].countForFilters()
	return s.rules[w.ID]
}

// fits applies the filters to a node that has the resources free.
func (s *Scheduler) fits(p *cluster.Pod, r *rules, n *cluster.Node) bool {
	return n.Admits(r.w) && s.fitsAmongPods(p, r, n)
}

// fitsAmongPods applies the filters that involve other pods, nominees included.
func (s *Scheduler) fitsAmongPods(p *cluster.Pod, r *rules, n *cluster.Node) bool {
	if len(s.nominees) == 0 || s.nominees[n] == nil {
		return r.allowsAmongPods(n)
	}
	trial := s.beginTrial(p, r, n)
	defer trial.end()
	return trial.fits()
}

// findFeasible goes round the nodes from where the last search ended, until it has enough that pass the filters.
// It starts their totals with the scores for resources.
func (s *Scheduler) findFeasible(p *cluster.Pod, r *rules) {
	w, zone, joined := p.Workload, p.Zone(), s.c.Joined
	s.feasible, s.totals, s.mostDislikes = s.feasible[:0], s.totals[:0], 0
	if len(joined) == 0 {
		return
	}
	if s.nextNode == 0 || s.nextNode > len(joined) {
		s.nextNode = len(joined) // where a whole round from the first node ends
	}
	nodes, enough := s.room.nodesFor(w), nodesToScore(len(joined))
	first := firstFrom(nodes, joined[s.nextNode%len(joined)])
	// Most nodes have the same taints as the one before.
	var taints *cluster.Taints
	var verdict cluster.TaintVerdict
	for _, part := range [...][]nodeWithRoom{nodes[first:], nodes[:first]} {
		for i := range part {
			n := &part[i]
			if n.Taints != taints {
				taints, verdict = n.Taints, w.OnTaints(n.Taints)
			}
			if !verdict.Tolerated || !w.Volumes.AllowNode(zone, n.Node) || !s.fitsAmongPods(p, r, n.Node) {
				continue
			}
			s.mostDislikes = max(s.mostDislikes, verdict.Dislikes)
			if n.score == unscored {
				n.score = leastAllocated(w, n.Node) + balancedAllocation(w, n.Node)
			}
			s.feasible, s.totals = append(s.feasible, n.Node), append(s.totals, n.score)
			if len(s.feasible) == enough {
				s.nextNode = sort.Search(len(joined), func(i int) bool { return joined[i].JoinOrder > n.JoinOrder })
				return
			}
		}
	}
}

func (s *Scheduler) choose(p *cluster.Pod) *cluster.Node {
	r := s.counted(p.Workload)
	s.findFeasible(p, r)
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
