package workloads

import (
	"slices"
	"time"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

// ClientLimit is the default rate of one controller's API client. A managed
// control plane may allow more.
var ClientLimit = engine.Bucket{Every: time.Second / 20, Burst: 30}

// Start keeps every workload at its size. Unless instant, pods are created and
// deleted no faster than the controllers' clients allow. If instant, StatefulSets
// keep no order and Jobs do no work.
func Start(c *cluster.Cluster, instant bool) {
	limit, lag := ClientLimit, c.APIDelay
	if instant {
		limit, lag = engine.Bucket{}, 0
	}
	// DaemonSets come first and act without lag, so that their pods get the room
	// kept for them. One that loses that race can win it back only by preemption.
	startDaemonSets(c, limit)
	startReplicaSets(c, limit, lag)
	startDeployments(c, lag)
	startStatefulSets(c, limit, lag, instant)
	startJobs(c, limit, lag, instant)
}

// watch calls sync for each workload of a kind: now, when one is added or scaled, and after the given events.
func watch(c *cluster.Cluster, kind cluster.Kind, sync func(*cluster.Workload), events ...cluster.EventType) {
	c.On(func(e cluster.Event) {
		if e.Workload.Kind == kind {
			sync(e.Workload)
		}
	}, append(events, cluster.WorkloadAdded, cluster.WorkloadScaled)...)
	for _, w := range c.Workloads {
		if w.Kind == kind {
			sync(w)
		}
	}
}

// available reports whether a pod has been Ready for its minReadySeconds.
func available(p *cluster.Pod, now time.Duration) bool {
	return p.Ready && p.ReadyAt+p.Workload.Latest.MinReady <= now
}

// nextAvailable is when the next Ready pod becomes available, or Never.
func nextAvailable(w *cluster.Workload, now time.Duration) time.Duration {
	next := engine.Never
	if w.Latest.MinReady <= 0 {
		return next
	}
	for _, p := range w.Pods {
		if p.Ready && !available(p, now) {
			next = min(next, p.ReadyAt+w.Latest.MinReady)
		}
	}
	return next
}

// worklist runs a controller's steps, one API call each, as its client allows.
type worklist[T comparable] struct {
	loop   *engine.Loop
	limit  engine.Bucket
	lag    time.Duration
	timer  *engine.Timer
	items  []T // those from front on are waiting
	front  int
	queued map[T]bool
	alarms map[T]*engine.Timer
}

// newWorklist calls next for the item in front. It returns the call to make
// for the item, or nil when the item is as it should be.
func newWorklist[T comparable](loop *engine.Loop, limit engine.Bucket, next func(T) func()) *worklist[T] {
	l := &worklist[T]{loop: loop, limit: limit, queued: map[T]bool{}, alarms: map[T]*engine.Timer{}}
	l.timer = loop.NewTimer(func() {
		for l.front < len(l.items) {
			if ready := l.limit.Ready(loop.Now()); ready > loop.Now() {
				l.timer.Set(ready)
				return
			}
			item := l.take()
			if call := next(item); call != nil {
				l.limit.Take(loop.Now())
				l.items = append(l.items, item) // the controller's workers take turns
				call()
			} else {
				delete(l.queued, item)
			}
		}
	})
	return l
}

// take removes the item in front. Once half of the list is spent, the rest moves up, so that its memory is reused.
func (l *worklist[T]) take() T {
	item := l.items[l.front]
	l.front++
	if 2*l.front >= len(l.items) {
		l.items, l.front = slices.Delete(l.items, 0, l.front), 0
	}
	return item
}

// addAt adds an item at a later time, in place of any other such time. Never is allowed.
func (l *worklist[T]) addAt(item T, at time.Duration) {
	l.alarms[item].Cancel()
	delete(l.alarms, item)
	if at != engine.Never {
		l.alarms[item] = l.loop.At(at, func() { l.add(item) })
	}
}

func (l *worklist[T]) add(item T) {
	if !l.queued[item] {
		l.queued[item] = true
		l.items = append(l.items, item)
		l.timer.SetBy(l.limit.Ready(l.loop.Now() + l.lag))
	}
}
