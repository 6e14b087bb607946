package karpenter

import (
	"time"

	"github.com/driftsim/driftsim/engine"
)

// Batch is the provisioner's window. It closes when nothing new has triggered
// it for BatchIdle, or BatchMax after it opened.
type Batch struct {
	fleet    *Fleet
	timer    *engine.Timer
	open     bool
	openedAt time.Duration
	windows  int // how many have opened
}

// BatchMember is something that triggers a Batch, such as a pod or a node.
type BatchMember struct {
	window int // the last that it triggered, counted from 1
}

// NewBatch calls closed at the end of each window.
func NewBatch(f *Fleet, closed func()) *Batch {
	b := &Batch{fleet: f}
	b.timer = f.Cluster.Loop.NewTimer(func() {
		b.open = false
		closed()
	})
	b.timer.Poll = true // pending pods and draining nodes trigger it for as long as they last
	return b
}

// Trigger opens the window or, for a member that is new to it, keeps it open.
func (b *Batch) Trigger(m *BatchMember) {
	now := b.fleet.Cluster.Now()
	if !b.open {
		b.open, b.openedAt = true, now
		b.windows++
	}
	if m.window == b.windows && !b.fleet.Behavior.RepeatsExtendBatch {
		return
	}
	m.window = b.windows
	b.timer.Set(min(now+b.fleet.BatchIdle, b.openedAt+b.fleet.BatchMax))
}

// OnlyLastCounts reports whether, of the members that trigger the open window from now on and do so once a period,
// only the last has any effect. That is so if none of them can trigger it twice.
func (b *Batch) OnlyLastCounts(period time.Duration) bool {
	return b.open && b.fleet.Cluster.Now() > b.openedAt && b.fleet.BatchMax <= period
}
