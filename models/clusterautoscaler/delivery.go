package clusterautoscaler

import (
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/kube/scheduler"
)

// Delivery is what became of a Provisioned request's capacity, which upstream does not follow.
// A group's new nodes are taken to go to those who wait for them in order of asking.
type Delivery struct {
	// NodesAsked are those that were added for this request, and NodesReady those of them that came.
	NodesAsked, NodesReady int
	// ReadyAt is when the last node that it counts on became Ready, or Never.
	ReadyAt time.Duration
	// Short says that the autoscaler gave up on some of those nodes.
	Short bool

	waits     []*wait
	booked    float64 // in nodes
	held      float64 // the part of it that is Ready
	consumers int     // that are bound
	unused    float64 // node-hours until countedAt
	countedAt time.Duration
}

// wait is a request's place in the line for one group's upcoming nodes.
type wait struct {
	group      *group
	ahead, own int
	share      float64 // what it has booked of those ahead, in nodes
}

func newDelivery() Delivery { return Delivery{ReadyAt: engine.Never} }

func (d *Delivery) waitFor(g *group) *wait {
	if i := slices.IndexFunc(d.waits, func(w *wait) bool { return w.group == g }); i >= 0 {
		return d.waits[i]
	}
	d.waits = append(d.waits, &wait{group: g})
	return d.waits[len(d.waits)-1]
}

// countOn records that a pod fits on a node that is there or was asked for earlier.
func (a *Autoscaler) countOn(d *Delivery, pod scheduler.PodInfo, node *scheduler.NodeInfo) {
	share := 0.0
	for r, amount := range pod.Workload.Requests {
		share = max(share, float64(amount)/float64(max(1, node.Allocatable[r])))
	}
	d.booked += share
	for _, g := range a.groups {
		if i := slices.Index(g.placeholders, node); i >= 0 {
			w := d.waitFor(g)
			w.ahead, w.share = max(w.ahead, i+1), w.share+share
			return
		}
	}
	d.held += share
}

func (a *Autoscaler) await(d *Delivery, added map[*group]int) {
	for _, g := range a.groups {
		if added[g] > 0 {
			w := d.waitFor(g)
			w.ahead, w.own = len(g.placeholders), added[g]
			d.NodesAsked += added[g]
			d.booked += float64(added[g])
		}
	}
}

// follow starts to measure a request that is about to turn Provisioned.
func (a *Autoscaler) follow(r *Request) {
	for _, w := range a.c.Workloads {
		if Consumed(w.Manifest) == r.Key() {
			r.consumers += lo.CountBy(w.Pods, func(p *cluster.Pod) bool { return p.Node != nil })
		}
	}
	r.settle(a.c.Now())
}

func (d *Delivery) settle(now time.Duration) {
	d.waits = slices.DeleteFunc(d.waits, func(w *wait) bool { return w.ahead+w.own == 0 })
	if len(d.waits) == 0 && !d.Short {
		d.ReadyAt = min(d.ReadyAt, now)
	}
}

// eachWait lets fn change the waits for a group.
func (a *Autoscaler) eachWait(g *group, fn func(*Request, *wait)) {
	for _, r := range a.all {
		if i := slices.IndexFunc(r.waits, func(w *wait) bool { return w.group == g }); i >= 0 {
			r.account(a.c.Now())
			fn(r, r.waits[i])
			r.settle(a.c.Now())
		}
	}
}

func (a *Autoscaler) delivered(g *group) {
	a.eachWait(g, func(r *Request, w *wait) {
		if w.ahead > 0 {
			part := w.share / float64(w.ahead)
			r.held, w.share, w.ahead = r.held+part, w.share-part, w.ahead-1
		} else {
			r.held, r.NodesReady, w.own = r.held+1, r.NodesReady+1, w.own-1
		}
	})
}

// gaveUp cuts the line for a group to the nodes that are still upcoming.
func (a *Autoscaler) gaveUp(g *group) {
	left := a.upcoming(g)
	a.eachWait(g, func(r *Request, w *wait) {
		if w.ahead+w.own > left {
			r.Short, w.ahead, w.own = true, min(w.ahead, left), max(0, left-w.ahead)
		}
	})
}

func (a *Autoscaler) startRequests() {
	a.templates = map[string]*cluster.Workload{}
	a.c.On(func(e cluster.Event) {
		for _, r := range a.open {
			if e.Node != nil && r.Is(Provisioned) && Consumed(e.Workload.Manifest) == r.Key() {
				r.account(e.At)
				if e.Type == cluster.PodBound {
					r.consumers++
				} else {
					r.consumers--
				}
			}
		}
	}, cluster.PodBound, cluster.PodGone)
}

// UnusedNodeHours is the Ready capacity that the booking has held so far, less the part that consumers ran on.
func (r *Request) UnusedNodeHours(now time.Duration) float64 {
	if !r.Is(Provisioned) || !r.Open() {
		return r.unused
	}
	return r.unused + max(0, r.held-r.booked*float64(r.consumers)/float64(r.Pods()))*(now-r.countedAt).Hours()
}

func (r *Request) account(now time.Duration) { r.unused, r.countedAt = r.UnusedNodeHours(now), now }
