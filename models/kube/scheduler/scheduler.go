package scheduler

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

// ClientLimit is the default rate of the scheduler's API client.
var ClientLimit = engine.Bucket{Every: time.Second / 50, Burst: 100}

// Scheduler binds pods, and makes room for them by preemption.
type Scheduler struct {
	c       *cluster.Cluster
	instant bool
	limit   engine.Bucket
	timer   *engine.Timer
	queue   []queuedPod // by priority, then arrival
	arrived []queuedPod // since the last pass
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
	shapes       []*cluster.Shape // of the feasible
	mostDislikes int64            // among the feasible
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
		s.limit = ClientLimit
	}
	for _, w := range c.Workloads {
		s.lowestPriority = min(s.lowestPriority, w.Priority)
	}
	s.timer = c.Loop.NewTimer(s.scheduleQueue)
	c.On(func(e cluster.Event) {
		if !e.Pod.Unhealthy.Binds() {
			return
		}
		s.arrived = append(s.arrived, queuedPod{Pod: e.Pod})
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
	if len(s.queue)+len(s.arrived) > 0 {
		s.timer.SetBy(s.limit.Ready(s.c.Now()))
	}
}

// queueArrivals puts the new pods behind those of their priority. It moves the rest of the queue once for each
// priority, not for each pod.
func (s *Scheduler) queueArrivals() {
	slices.SortStableFunc(s.arrived, func(a, b queuedPod) int { return cmp.Compare(b.Workload.Priority, a.Workload.Priority) })
	for rest := s.arrived; len(rest) > 0; {
		priority := rest[0].Workload.Priority
		equals := firstBelow(rest, priority)
		s.queue = slices.Insert(s.queue, firstBelow(s.queue, priority), rest[:equals]...)
		rest = rest[equals:]
	}
	s.arrived = s.arrived[:0]
}

func firstBelow(pods []queuedPod, priority int32) int {
	return sort.Search(len(pods), func(i int) bool { return pods[i].Workload.Priority < priority })
}

// scheduleQueue gives each waiting pod one try.
func (s *Scheduler) scheduleQueue() {
	s.queueArrivals()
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
