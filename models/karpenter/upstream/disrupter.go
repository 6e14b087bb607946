package upstream

import (
	"cmp"
	"time"

	"sigs.k8s.io/karpenter/pkg/controllers/disruption"
	"sigs.k8s.io/karpenter/pkg/state/cost"

	"github.com/driftsim/driftsim/engine"
	"github.com/driftsim/driftsim/models/cluster"
	"github.com/driftsim/driftsim/models/karpenter"
)

// disrupter runs the disruption controller's loop, charges it for the time it
// takes, and skips the passes that would repeat the last.
type disrupter struct {
	h          *Host
	controller *disruption.Controller
	commands   *disruption.Queue
	methods    []*method
	rounds     int // passes that chose something

	timer *engine.Timer
	next  func()

	pass pass // the one under way, or else the last that really ran
	// thorough is the last epoch in which consolidation had a look past its cache.
	thorough int
	cacheKey time.Time
}

type pass struct {
	think       karpenter.Think
	epoch       int         // in which it began; -1 if it is no guide to the next
	nominated   cluster.UID // the nominated nodes, summed
	current     *method
	simulations int
	drifting    time.Duration // spent on drift candidates, while the world moved on

	triedDrift bool
	blocks     map[string][]cluster.Block // by pool
	chosen     []string                   // the first claim of each command
	asked      []*method                  // the consolidation methods that had candidates
}

func (d *disrupter) start(clusterCost *cost.ClusterCost) {
	h := d.h
	if h.ProvisionOnly {
		return
	}
	var wrapped []disruption.Method
	for _, real := range disruption.NewMethods(h.clock, h.state, h.store, h.provisioner.Provisioner, h.provider, d, d.commands) {
		m := &method{Method: real, d: d}
		d.methods, wrapped = append(d.methods, m), append(wrapped, m)
	}
	d.controller = disruption.NewController(
		h.clock, h.store, h.provisioner.Provisioner, h.provider, d, h.state, d.commands, clusterCost, disruption.WithMethods(wrapped...))
	d.timer = h.loop.NewTimer(func() { d.next() })
	d.timer.Poll = true
	d.after(h.fleet.FirstPoll()-h.loop.Now(), d.wake)
}

func (d *disrupter) after(delay time.Duration, next func()) {
	d.next = next
	d.timer.Set(d.h.loop.Now() + delay)
}

// wake repeats the controller's first check, which comes before any thinking.
func (d *disrupter) wake() {
	if !d.h.state.Synced(d.h.ctx) {
		d.after(time.Second, d.wake)
		return
	}
	d.after(d.h.fleet.Think().BeforeDrift, func() {
		if d.wouldRepeat() {
			d.after(d.pass.drifting, d.finishSkipped)
		} else {
			d.h.loop.Go(d.run)
		}
	})
}

func (d *disrupter) run() {
	h, began := d.h, d.h.loop.Now()
	d.pass = pass{think: h.fleet.Think(), epoch: h.quiet.epoch, nominated: d.nominatedNow(), blocks: map[string][]cluster.Block{}}
	answer, err := d.controller.Reconcile(h.ctx)
	h.publish()
	p := &d.pass
	p.current = nil
	for _, name := range p.chosen {
		h.queues[disruptionQueue].Add(request("", name))
	}
	if p.triedDrift {
		d.reportBlocks()
	}
	delay := cmp.Or(answer.RequeueAfter, time.Second)
	if err == nil && delay == karpenter.Defaults().PollInterval {
		delay = h.fleet.PollInterval + p.think.AfterDrift
		h.patience.Fruitless(began)
	} else {
		p.epoch = -1
	}
	if h.loop.Now() != began+p.drifting { // it waited to validate a command
		p.epoch = -1
	}
	for _, m := range p.asked {
		if !m.cached {
			delay += m.took
		}
	}
	d.after(delay, d.wake)
}

func (d *disrupter) nominatedNow() (sum cluster.UID) {
	for node := range d.h.state.Nodes() {
		if node.Nominated(d.h.clock) {
			sum += d.h.nodes[node.Name()].UID
		}
	}
	return sum
}

// wouldRepeat reports whether a pass would find just what the last one did. Two
// things move without a write: nominations lapse, and consolidation forgets
// every five minutes that it found nothing.
func (d *disrupter) wouldRepeat() bool {
	h, p := d.h, &d.pass
	if !h.unchangedSince(p.epoch) {
		return false
	}
	if d.nominatedNow() != p.nominated {
		d.thorough = -1
		return false
	}
	end := h.loop.Now() + p.drifting
	if p.drifting > 0 && min(h.quiet.edge, h.loop.NextWork()) <= end {
		return false
	}
	forgets := h.loop.Calendar(end).Sub(d.cacheKey) >= karpenter.ConsolidationMemory
	return len(p.asked) == 0 || !forgets || d.thorough == h.quiet.epoch
}

// finishSkipped leaves behind what the pass would have.
func (d *disrupter) finishSkipped() {
	delay := d.h.fleet.PollInterval + d.pass.think.AfterDrift
	for _, m := range d.pass.asked {
		d.cacheKey = d.h.state.ConsolidationState() // asking is what restarts the five minutes
		if !m.fruitlessAt.Equal(d.cacheKey) {
			delay += m.took
		}
		if m.conclusive {
			m.fruitlessAt = d.cacheKey
		}
	}
	d.after(delay, d.wake)
}
