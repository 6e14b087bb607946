// Package workloads is the part of kube-controller-manager that keeps pods in
// being: the ReplicaSet and DaemonSet controllers, and pod garbage collection.
// A Deployment has one ReplicaSet, since its template never changes.
//
// It is not part of driftsim's public API.
package workloads

import (
	"slices"
	"time"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
)

const (
	gcPeriod     = 20 * time.Second
	gcQuarantine = 40 * time.Second
)

// clientLimit is the default rate of one controller's API client. A managed
// control plane may allow more.
var clientLimit = engine.Bucket{Every: time.Second / 20, Burst: 30}

// Start keeps every workload at its size. Unless instant, pods are created and
// deleted no faster than the controllers' clients allow.
func Start(c *cluster.Cluster, instant bool) {
	limit, lag := clientLimit, c.APIDelay
	if instant {
		limit, lag = engine.Bucket{}, 0
	}
	// DaemonSets come first and act without lag, so that their pods get the room
	// kept for them. Real ones that lose that race mostly win it back by preemption.
	startDaemonSets(c, limit)
	startReplicaSets(c, limit, lag)

	phase := c.Seed.For("pod-gc").Phase(gcPeriod)
	c.On(func(e cluster.Event) {
		if len(e.Node.Pods) > 0 {
			c.Loop.At(engine.NextTick(c.Now(), phase, gcPeriod)+gcQuarantine, func() { collectOrphans(c, e.Node) })
		}
	}, cluster.NodeGone)
}

// collectOrphans deletes the pods of a Node that is gone. Until then a
// ReplicaSet still counts them as replicas.
func collectOrphans(c *cluster.Cluster, n *cluster.Node) {
	for _, p := range slices.Clone(n.Pods) {
		c.Delete(p, 0)
		c.RemovePod(p)
	}
}

// worklist runs a controller's steps, one API call each, as its client allows.
type worklist[T comparable] struct {
	loop   *engine.Loop
	limit  engine.Bucket
	lag    time.Duration
	timer  *engine.Timer
	items  []T
	queued map[T]bool
}

// newWorklist calls next for the item in front. It returns the call to make
// for the item, or nil when the item is as it should be.
func newWorklist[T comparable](loop *engine.Loop, limit engine.Bucket, next func(T) func()) *worklist[T] {
	l := &worklist[T]{loop: loop, limit: limit, queued: map[T]bool{}}
	l.timer = loop.NewTimer(func() {
		for len(l.items) > 0 {
			if ready := l.limit.Ready(loop.Now()); ready > loop.Now() {
				l.timer.Set(ready)
				return
			}
			item := l.items[0]
			l.items = l.items[1:]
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

func (l *worklist[T]) add(item T) {
	if !l.queued[item] {
		l.queued[item] = true
		l.items = append(l.items, item)
		l.timer.SetBy(l.limit.Ready(l.loop.Now() + l.lag))
	}
}
